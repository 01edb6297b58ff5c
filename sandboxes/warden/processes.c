#include "sandboxes/warden/processes.h"

#include "base/clock.h"
#include "sandboxes/warden/traced/traced.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KILL_PATIENCE_MS = 5000, STATUS_LIMIT = 1 << 20, MOST_SOCKETS_EXAMINED = 4096 };

pid_t process_next(DIR *proc)
{
    for (const char *name; proc && (name = dir_next(proc));)
        if (name[0] >= '1' && name[0] <= '9')
            return (pid_t)strtol(name, NULL, 10);
    return 0;
}

bool process_status(pid_t pid, struct process_status *out)
{
    scoped(heap) char *path = must_format("/proc/%d/stat", pid);
    scoped(buffer) struct buffer line = { 0 };
    struct error ignored;
    if (file_read(AT_FDCWD, path, 4096, &line, &ignored) < 0)
        return false;
    /* "PID (NAME) STATE PARENT ...", where NAME may hold anything. */
    const char *open = strchr(buffer_text(&line), '('), *close = strrchr(buffer_text(&line), ')');
    if (!open || !close || strlen(close) < sizeof ") S 1")
        return false;
    snprintf(out->name, sizeof out->name, "%.*s", (int)(close - open - 1), open + 1);
    enum { PARENT = 4, USER_TIME = 14, SYSTEM_TIME = 15, THREADS = 20 }; /* as proc(5) numbers them */
    int64_t fields[THREADS + 1];
    char *rest = (char *)close + 3;
    for (size_t i = PARENT; i < COUNT_OF(fields); i++)
        fields[i] = strtoll(rest, &rest, 10);
    out->state = close[2];
    out->parent = (pid_t)fields[PARENT];
    out->ticks = fields[USER_TIME] + fields[SYSTEM_TIME];
    out->threads = fields[THREADS];
    out->dead = (out->state == 'Z' && out->threads <= 1) || out->state == 'X'; /* others can outlive the first thread */
    return true;
}

bool processes_exist(pid_t init)
{
    scoped(dir) DIR *proc = dir_open(AT_FDCWD, "/proc");
    struct process_status status;
    for (pid_t pid; (pid = process_next(proc));)
        if (pid != getpid() && pid != init && process_status(pid, &status) && !status.dead)
            return true;
    return false;
}

/* The last such line, since a process's name comes first, and gVisor does not escape it. */
static const char *field(const struct buffer *status, const char *name)
{
    const char *value = "";
    for (const char *found = buffer_text(status); (found = strstr(found, name)); found++)
        value = found + strlen(name);
    return value;
}

static unsigned depth_of(const char *numbers)
{
    unsigned depth = 0;
    for (; *numbers && *numbers != '\n'; numbers++)
        depth += *numbers == '\t';
    return depth;
}

/* The first number is that in the warden's namespace. */
static pid_t pid_at(const char *numbers, unsigned depth)
{
    if (depth > depth_of(numbers))
        return 0;
    for (; depth > 0; depth--)
        numbers = strchr(numbers, '\t') + 1;
    return (pid_t)strtol(numbers, NULL, 10);
}

bool identity_card_read(pid_t pid, struct identity_card *out)
{
    return identity_card_read_at(pid, 1, out);
}

bool identity_card_read_at(pid_t pid, unsigned depth, struct identity_card *out)
{
    scoped(heap) char *path = must_format("/proc/%d/status", pid);
    scoped(buffer) struct buffer status = { 0 };
    struct error ignored;
    if (file_read(AT_FDCWD, path, STATUS_LIMIT, &status, &ignored) < 0)
        return false;
    char state = *field(&status, "\nState:\t");
    uint64_t ignored_signals = strtoull(field(&status, "\nSigIgn:"), NULL, 16);
    *out = (struct identity_card){
        .user = (uid_t)strtoul(field(&status, "\nUid:"), NULL, 10),
        .pid = pid_at(field(&status, "\nNSpid:\t"), depth),
        .group = pid_at(field(&status, "\nNSpgid:\t"), depth),
        .session = pid_at(field(&status, "\nNSsid:\t"), depth),
        .depth = depth_of(field(&status, "\nNSpid:\t")),
        .capabilities = strtoull(field(&status, "\nCapEff:"), NULL, 16),
        .handled_signals = strtoull(field(&status, "\nSigCgt:"), NULL, 16) | ignored_signals |
                           strtoull(field(&status, "\nSigBlk:"), NULL, 16),
        .is_stopped = state == 'T',
        .ignores_hangup = ignored_signals >> (SIGHUP - 1) & 1,
    };
    if (traced.is_on)
        traced_complete_card(pid, out);
    return state != 'Z' && state != 'X';
}

static uint32_t command_of(pid_t pid)
{
    struct rlimit tag;
    if (traced.is_on)
        return traced_command_of(pid);
    return prlimit(pid, PROCESS_TAG, NULL, &tag) == 0 && tag.rlim_max <= UINT32_MAX ? (uint32_t)tag.rlim_max : 0;
}

struct actor process_actor(pid_t pid)
{
    struct actor actor = { .command = command_of(pid), .pid = pid };
    struct process_status status;
    if (process_status(pid, &status))
        memcpy(actor.name, status.name, sizeof actor.name);
    return actor;
}

static bool is_bound_to(int socket, int type, uint16_t port)
{
    struct sockaddr_in6 address = { 0 }; /* the port lies at the same place for both families */
    int actual = 0;
    return getsockname(socket, (struct sockaddr *)&address, &(socklen_t){ sizeof address }) == 0 &&
           (address.sin6_family == AF_INET || address.sin6_family == AF_INET6) && ntohs(address.sin6_port) == port &&
           getsockopt(socket, SOL_SOCKET, SO_TYPE, &actual, &(socklen_t){ sizeof actual }) == 0 && actual == type;
}

static bool holds_port(pid_t pid, int type, uint16_t port, int *budget)
{
    scoped(heap) char *path = must_format("/proc/%d/fd", pid);
    scoped(dir) DIR *descriptors = dir_open(AT_FDCWD, path);
    scoped(fd) int process = (int)syscall(SYS_pidfd_open, pid, 0);
    for (const char *name; descriptors && *budget > 0 && (name = dir_next(descriptors)); --*budget) {
        char target[sizeof "socket:"] = "";
        if (readlinkat(dirfd(descriptors), name, target, sizeof target - 1) < 0 || !text_equal(target, "socket:"))
            continue;
        scoped(fd) int socket = (int)syscall(SYS_pidfd_getfd, process, (int)strtol(name, NULL, 10), 0);
        if (socket >= 0 && is_bound_to(socket, type, port))
            return true;
    }
    return false;
}

struct actor process_holding_port(int type, uint16_t port)
{
    scoped(dir) DIR *proc = dir_open(AT_FDCWD, "/proc");
    int budget = MOST_SOCKETS_EXAMINED;
    for (pid_t pid; budget > 0 && (pid = process_next(proc));)
        if (command_of(pid) &&
            (traced.is_on ? traced_holds_port(pid, type, port) : holds_port(pid, type, port, &budget)))
            return process_actor(pid);
    return (struct actor){ 0 };
}

void processes_end_command(uint32_t command)
{
    int64_t deadline = clock_ms() + KILL_PATIENCE_MS;
    /* A process can fork and exit between two looks, so one empty pass is not enough. */
    for (int empty_passes = 0; empty_passes < 2 && clock_ms() < deadline;) {
        scoped(dir) DIR *proc = dir_open(AT_FDCWD, "/proc");
        empty_passes++;
        for (pid_t pid; (pid = process_next(proc));) {
            struct process_status status;
            /* A traced thread lingers until the warden is back in its loop. */
            if (command_of(pid) == command && kill(pid, SIGKILL) == 0 && process_status(pid, &status) && !status.dead &&
                !(traced.is_on && status.state == 'Z'))
                empty_passes = 0;
        }
        clock_sleep_ms(1);
    }
}

int process_shell_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}
