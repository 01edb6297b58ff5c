/* The calls that the tracer traps beside the runner's, to make up for what the kernel does not do or tell. */
#include "sandboxes/warden/traced/traced.h"
#include "sandboxes/warden/traced/tracer.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The cgroup refuses the fork, but keeps no count of that. */
static int64_t meet_fork(struct witness *witness, const struct trap *trap)
{
    char count[24] = "";
    (void)trap;
    if (pread(traced.process_count, count, sizeof count - 1, 0) > 0 &&
        strtoll(count, NULL, 10) >= traced.most_processes)
        record_event(&witness->record, EVENT_LIMIT, "processes", "", NULL);
    return CALL_GOES_ON;
}

/* A child with no tracer could be given one that lets its calls through. */
static int64_t meet_clone(struct witness *witness, const struct trap *trap)
{
    return trap->arguments[0] & CLONE_UNTRACED ? -EPERM : meet_fork(witness, trap);
}

/* Linux takes this limit and ignores it. */
static int64_t meet_setrlimit(struct witness *witness, const struct trap *trap)
{
    (void)witness, (void)trap;
    return 0;
}

static int64_t meet_prlimit(struct witness *witness, const struct trap *trap)
{
    (void)witness;
    return !trap->arguments[2] ? CALL_GOES_ON : trap->arguments[3] ? -EPERM : 0;
}

static int64_t meet_hangup_action(struct witness *witness, const struct trap *trap)
{
    uint64_t handler;
    (void)witness;
    if (trap_read(trap, trap->arguments[1], &handler, sizeof handler) == sizeof handler)
        traced_note_hangup(trap->pid, handler == (uint64_t)SIG_IGN);
    return CALL_GOES_ON;
}

/* It is another road to init. */
static int64_t meet_signal_choice(struct witness *witness, const struct trap *trap)
{
    (void)witness;
    return (int)trap->arguments[2] == SIGKILL ? -EINVAL : CALL_GOES_ON;
}

/* Where there are no pidfds, the signal that was to follow is never sent. */
static int64_t meet_pidfd_open(struct witness *witness, const struct trap *trap)
{
    pid_t pid = (pid_t)trap->arguments[0] + traced.init - 1;
    uint32_t last_scenery = witness->calls.last_scenery;
    if (witness->record.open && pid >= traced.init && kill(pid, 0) == 0 && traced_command_of(pid) <= last_scenery &&
        traced_command_of(trap->pid) > last_scenery)
        record_gap(&witness->record, "a pidfd was asked for on a process of the task's, and its use cannot be seen");
    return CALL_GOES_ON;
}

/* Told that there are none, a program would give up before it asked for one. */
static int64_t meet_priority_range(struct witness *witness, const struct trap *trap)
{
    enum { LOWEST = 1, HIGHEST = 99 };
    (void)witness;
    if ((int)trap->arguments[0] != SCHED_FIFO && (int)trap->arguments[0] != SCHED_RR)
        return CALL_GOES_ON;
    return trap->number == SYS_sched_get_priority_min ? LOWEST : HIGHEST;
}

static int64_t meet_foreground(struct witness *witness, const struct trap *trap)
{
    pid_t group;
    if (traced_command_of(trap->pid) == witness->record.spanning_command &&
        getsid(trap->pid) == traced_shell_of(witness->record.spanning_command) &&
        trap_read(trap, trap->arguments[2], &group, sizeof group) == sizeof group)
        traced.foreground = group;
    return CALL_GOES_ON;
}

/* A watch may follow a name here, and not its file. */
static int64_t note_link(struct witness *witness, const struct trap *trap, int folder, uint64_t address)
{
    char given[PATH_MAX], base[PATH_MAX] = ".";
    trap_read_text(trap, address, given, sizeof given);
    scoped(heap) char *link = must_format("/proc/%d/fd/%d", trap->pid, folder);
    ssize_t length = folder == AT_FDCWD ? 1 : readlink(link, base, sizeof base - 1);
    base[length > 0 ? length : 0] = '\0';
    scoped(heap) char *joined = given[0] == '/' ? must_strdup(given) : must_format("%s/%s", base, given);
    scoped(heap) char *path = trap_path(trap, joined);
    scoped(heap) char *real = realpath(path, NULL);
    const struct subjects *watched = trap->sensor->watched;
    if (witness->record.open && real &&
        (subjects_hold(&watched[WATCH_READS], real) || subjects_hold(&watched[WATCH_CHANGES], real)))
        record_gap(&witness->record, "'%s' was given a hard link, whose uses this kernel may not report", real);
    return CALL_GOES_ON;
}

static int64_t meet_linkat(struct witness *witness, const struct trap *trap)
{
    return note_link(witness, trap, (int)trap->arguments[0], trap->arguments[1]);
}

#ifdef __x86_64__
static int64_t meet_link(struct witness *witness, const struct trap *trap)
{
    return note_link(witness, trap, AT_FDCWD, trap->arguments[0]);
}
#endif

/* The kernel of 2022 refuses this flag, which `ls` and `stat` give it, and which asks for nothing here. */
static int64_t meet_stat(struct witness *witness, const struct trap *trap)
{
    struct trap plain = *trap;
    (void)witness;
    plain.arguments[trap->number == SYS_statx ? 2 : 3] &= ~(uint64_t)AT_NO_AUTOMOUNT;
    return tracer_rewrite(trap->pid, trap->number, plain.arguments);
}

/* A copy gives the caller nothing that it does not have. */
static int64_t meet_open(struct witness *witness, const struct trap *trap)
{
    static const char *const names[] = { "/dev/stdin",      "/dev/stdout",     "/dev/stderr",
                                         "/dev/fd/0",       "/dev/fd/1",       "/dev/fd/2",
                                         "/proc/self/fd/0", "/proc/self/fd/1", "/proc/self/fd/2" };
    const uint64_t *arguments = trap->arguments + (trap->number == SYS_openat);
    char path[32];
    struct stat status;
    (void)witness;
    trap_read_text(trap, arguments[0], path, sizeof path);
    int fd = (int)text_index(path, names, COUNT_OF(names)) % 3;
    scoped(heap) char *link = must_format("/proc/%d/fd/%d", trap->pid, fd);
    if (fd < 0 || stat(link, &status) < 0 || !S_ISFIFO(status.st_mode))
        return CALL_GOES_ON;
    const uint64_t copy[6] = { (uint64_t)fd, arguments[1] & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD };
    return tracer_rewrite(trap->pid, SYS_fcntl, copy);
}

const struct further_call further_calls[] = {
    { SYS_clone, .meet = meet_clone },
#ifdef __x86_64__
    { SYS_fork, .meet = meet_fork },
    { SYS_vfork, .meet = meet_fork },
    { SYS_link, .meet = meet_link },
    { SYS_open, IN_ANNEX, .meet = meet_open },
#endif
    { SYS_linkat, .meet = meet_linkat },
    { SYS_connect, .meet = meet_connect },
    { SYS_sendto, WHEN_UNEQUAL, 5, 0, meet_sendto },
    { SYS_sendmsg, .meet = meet_sendmsg },
    { SYS_sendmmsg, .meet = meet_sendmmsg },
    { SYS_setrlimit, WHEN_EQUAL, 0, TRACED_TAG, meet_setrlimit },
    { SYS_prlimit64, WHEN_EQUAL, 1, TRACED_TAG, meet_prlimit },
    { SYS_rt_sigaction, WHEN_EQUAL, 0, SIGHUP, meet_hangup_action },
    { SYS_fcntl, WHEN_EQUAL, 1, F_SETSIG, meet_signal_choice },
    { SYS_ioctl, WHEN_EQUAL, 1, TIOCSPGRP, meet_foreground },
    { SYS_pidfd_open, .meet = meet_pidfd_open },
    { SYS_sched_get_priority_min, .meet = meet_priority_range },
    { SYS_sched_get_priority_max, .meet = meet_priority_range },
    { SYS_statx, WHEN_SET, 2, AT_NO_AUTOMOUNT, meet_stat },
    { SYS_newfstatat, WHEN_SET, 3, AT_NO_AUTOMOUNT, meet_stat },
    { SYS_openat, IN_ANNEX, .meet = meet_open },
    { 0 },
};

int64_t further_call_meet(struct witness *witness, const struct trap *trap)
{
    for (const struct further_call *call = further_calls; call->meet; call++)
        if (call->number == trap->number &&
            (call->when != WHEN_EQUAL || (uint32_t)trap->arguments[call->index] == call->value))
            return call->meet(witness, trap);
    return CALL_GOES_ON;
}
