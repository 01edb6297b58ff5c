#include "sandboxes/backends/native/keeper/keeper.h"

#include "base/files.h"
#include "sandboxes/backends/native/cgroup_removal.h"
#include "sandboxes/protocol/descriptors.h"
#include "sandboxes/warden/privileges.h"

#include <sched.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void keeper_fail(int runner, const struct error *err)
{
    const struct keeper_reply reply = { .error = *err };
    descriptors_send(runner, &reply, sizeof reply, NULL);
    _exit(1);
}

static int run_map_helper(const char *program, pid_t pid, unsigned first, unsigned count, struct error *err)
{
    scoped(fd) int messages = descriptor_of_bytes("messages", span_of(""));
    pid_t helper = messages < 0 ? -1 : fork();
    if (helper == 0) {
        dup2(messages, STDERR_FILENO);
        execlp(program, program, must_format("%d", pid), "0", must_format("%u", first), must_format("%u", count), NULL);
        _exit(127);
    }
    int status;
    if (helper < 0 || waitpid(helper, &status, 0) < 0)
        return error_errno(err, "run %s", program);
    if (status == 0)
        return 0;
    scoped(buffer) struct buffer text = { 0 };
    if (lseek(messages, 0, SEEK_SET) < 0 || fd_read_all(messages, 512, &text) < 0 || text.length == 0)
        return error_set(err, ENOENT, "%s could not be run", program);
    struct span line = span_last_line(span_of_buffer(&text));
    return error_set(err, EPERM, "%.*s", (int)line.length, line.data);
}

int keeper_map_ids(pid_t spawner, const struct id_range *ids, struct error *err)
{
    scoped(heap) char *process = must_format("/proc/%d", spawner);
    if (!ids->by_helpers)
        return privileges_map_ids(process, 0, ids->user, ids->group, ids->count, err);
    if (run_map_helper("newuidmap", spawner, ids->user, ids->count, err) < 0)
        return error_status(err);
    return run_map_helper("newgidmap", spawner, ids->group, ids->count, err);
}

/* The kernel rations instances by user, and counts those made in a user namespace against its owner. So one that is
 * made out here, under one of the sandboxes' own ids, takes neither from root's other programs nor from other
 * sandboxes. */
static void supply_inotify(int spawner, const struct id_range *ids)
{
    char request;
    for (unsigned made = 0; TEMP_FAILURE_RETRY(read(spawner, &request, 1)) == 1; made++) {
        const uid_t own = geteuid();
        scoped(fd) int inotify =
            seteuid(ids->user + made % ids->count) < 0 ? -1 : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        if (seteuid(own) < 0 ||
            descriptors_send(spawner, "", 1, &(struct descriptors){ { inotify }, inotify >= 0 }) < 0)
            return;
    }
}

static int host_spawner(int runner, const struct id_range *ids, int image, struct error *err)
{
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) < 0)
        return error_errno(err, "connect to the spawner");
    pid_t spawner = privileges_fork(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID, NULL);
    if (spawner == 0)
        spawner_run(runner, gate[1], ids, image);
    if (spawner < 0)
        return error_errno(err, "create a user namespace");
    close(gate[1]);
    int status = keeper_map_ids(spawner, ids, err) < 0 ? error_wrap(err, "map the sandboxes' ids") : 0;
    if (status == 0) {
        descriptors_send(gate[0], "", 1, NULL);
        close(runner); /* so that the runner notices if the spawner dies */
        supply_inotify(gate[0], ids);
    }
    close(gate[0]);
    TEMP_FAILURE_RETRY(waitpid(spawner, NULL, 0));
    return status;
}

/* By the bare call, since glibc leaves its own two signals ignored in what it spawns, and guards them. */
void keeper_restore_signals(void)
{
    static const uint64_t default_action[4];
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
}

int keeper_detach(const char *name)
{
    int runner = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        if (runner < 0 || dup2(null, standard) < 0)
            return -1;
    descriptors_close_others(&(struct descriptors){ { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, runner }, 4 });
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    keeper_restore_signals();
    prctl(PR_SET_NAME, name);
    return chdir("/") < 0 ? -1 : runner;
}

int keeper_main(void)
{
    struct keeper_setup setup;
    struct descriptors given;
    int runner = keeper_detach(KEEPER_NAME);
    if (runner < 0 || descriptors_receive(runner, &setup, sizeof setup, &given) != sizeof setup || given.count == 0)
        return 1;
    struct error err;
    int status = host_spawner(runner, &setup.ids, given.fds[0], &err);
    if (status < 0)
        keeper_fail(runner, &err);
    for (size_t i = 1; i < given.count; i++) {
        scoped(fd) int parent = openat(given.fds[i], "..", O_PATH | O_CLOEXEC);
        cgroup_remove(parent, setup.cgroup_name);
    }
    return 0;
}
