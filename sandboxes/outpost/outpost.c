#include "sandboxes/outpost/outpost.h"

#include "base/files.h"
#include "sandboxes/backends/native/cgroups.h"
#include "sandboxes/backends/native/keeper/mounts.h"
#include "sandboxes/backends/native/keeper/spawner.h"
#include "sandboxes/warden/privileges.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RELAY_SIZE = 64 << 10 };

static struct cgroups run_cgroups;
static struct sandbox_cgroups own_cgroups;
static bool stream_is_ours; /* and not still the caller's, as it is until a pause ends */

static struct limits_met count_limits(void)
{
    return sandbox_cgroups_limits_met(&own_cgroups);
}

/* Copies in a child, until either end closes. */
static pid_t relay(int from, int to)
{
    static char bytes[RELAY_SIZE];
    pid_t child = fork();
    if (child != 0)
        return child;
    descriptors_close_others(&(struct descriptors){ { from, to }, 2 });
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(from, bytes, sizeof bytes))) > 0;)
        if (fd_write_all(to, (struct span){ bytes, (size_t)got }) < 0)
            break;
    shutdown(to, SHUT_WR);
    _exit(0);
}

/* Returns the one descriptor that the warden wants. `*sender` ends once all that the warden wrote is out. */
static int join_stream(const struct outpost *outpost, pid_t *sender)
{
    int pair[2];
    if (outpost->in == outpost->out)
        return fcntl(outpost->in, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    scoped(fd) int near_end = pair[0], far_end = pair[1];
    return relay(outpost->in, near_end) < 0 || (*sender = relay(near_end, outpost->out)) < 0 ? -1 : fd_move(&far_end);
}

static int set_limits(const struct outpost *outpost, struct error *err)
{
    const struct sandbox_plan plan = { .memory = outpost->memory,
                                       .processes = outpost->processes,
                                       .cpus = outpost->cpus };
    const int64_t limits[CONTROLLER_COUNT] = {
        [CONTROLLER_MEMORY] = plan.memory, [CONTROLLER_PIDS] = plan.processes, [CONTROLLER_CPU] = plan.cpus
    };
    for (enum controller controller = 0; controller < CONTROLLER_COUNT; controller++)
        if (limits[controller] && !cgroups_home_of(&run_cgroups, controller))
            return error_set(err, ENOTSUP, "there is no %s cgroup to set the limit on", controller_names[controller]);
    return sandbox_cgroups_limit(&own_cgroups, &plan, err);
}

static int make_cgroups(const struct outpost *outpost, struct descriptors *entrances, struct error *err)
{
    if (cgroups_open(&run_cgroups, true, err) < 0 ||
        sandbox_cgroups_create(&run_cgroups, &(struct sandbox_plan){ 0 }, &own_cgroups, entrances, err) < 0)
        return error_status(err);
    return set_limits(outpost, err);
}

/* The warden's side of a pause. `err` has the code 0 if its root stands. */
static int await_disk(int gate, struct error *err)
{
    int64_t disk;
    if (send(gate, err, sizeof *err, MSG_NOSIGNAL) < 0 || err->code || read(gate, &disk, sizeof disk) != sizeof disk)
        _exit(1);
    return mounts_resize_writable_layer(disk, err);
}

static int take_pause(struct outpost outpost, int gate, struct error *err)
{
    if (read(gate, err, sizeof *err) != sizeof *err)
        return error_set(err, EPIPE, "the warden ended before its root stood");
    if (err->code || outpost.pause(&outpost, err) < 0)
        return error_status(err);
    stream_is_ours = true;
    if (set_limits(&outpost, err) < 0)
        return error_status(err);
    return send(gate, &outpost.disk, sizeof outpost.disk, MSG_NOSIGNAL) < 0 ? error_errno(err, "release the warden")
                                                                            : 0;
}

static _Noreturn void become_warden(const struct outpost *outpost, int gate, struct warden_setup *setup)
{
    char ids_are_mapped;
    if (read(gate, &ids_are_mapped, 1) != 1)
        _exit(1);
    int null = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(null, standard);
    if (null > STDERR_FILENO)
        close(null);
    struct stage stage = { .owners = { .count = outpost->ids.count } };
    struct error err;
    int status = spawner_set_stage(&stage, outpost->root, &err);
    const struct spawn_request request = { .disk = outpost->disk, .layered = outpost->layered };
    if (status == 0)
        status = spawner_enter_root(&stage, &request, setup, &err);
    if (status == 0)
        err = (struct error){ 0 };
    if (outpost->pause)
        status = await_disk(gate, &err);
    close(gate);
    if (status < 0)
        warden_give_up(setup->stream, &err);
    warden_run(setup);
}

static int host_warden(const struct outpost *outpost, struct warden_setup *setup, struct error *err)
{
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) < 0)
        return error_errno(err, "connect to the warden");
    pid_t warden = privileges_fork(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID, NULL);
    if (warden == 0) {
        close(gate[1]);
        become_warden(outpost, gate[0], setup);
    }
    scoped(fd) int near_end = gate[1];
    fd_drop(&gate[0]);
    if (warden < 0)
        return error_errno(err, "create a user namespace");
    scoped(heap) char *process = must_format("/proc/%d", warden);
    if (privileges_map_ids(process, 0, outpost->ids.user, outpost->ids.group, outpost->ids.count, err) < 0)
        return error_wrap(err, "map the sandbox's ids");
    if (send(near_end, "", 1, MSG_NOSIGNAL) < 0)
        return error_errno(err, "release the warden");
    if (outpost->pause && take_pause(*outpost, near_end, err) < 0)
        return error_status(err);
    TEMP_FAILURE_RETRY(waitpid(warden, NULL, 0));
    return 0;
}

int outpost_run(const struct outpost *outpost)
{
    keeper_restore_signals();
    stream_is_ours = !outpost->pause;
    pid_t sender = -1;
    struct warden_setup setup = { .limits_met = count_limits };
    struct error err;
    /* Before any child: under version 2, a cgroup can be divided only by the one process in it. */
    int status = make_cgroups(outpost, &setup.cgroups, &err);
    if ((setup.stream = join_stream(outpost, &sender)) < 0)
        return 1;
    if (status == 0)
        status = host_warden(outpost, &setup, &err);
    if (status < 0 && !stream_is_ours)
        dprintf(STDERR_FILENO, "picket: %s\n", err.text);
    pid_t messenger = status < 0 && stream_is_ours ? fork() : -1;
    if (messenger == 0)
        warden_give_up(setup.stream, &err);
    close(setup.stream);
    if (messenger > 0)
        TEMP_FAILURE_RETRY(waitpid(messenger, NULL, 0));
    if (sender > 0)
        TEMP_FAILURE_RETRY(waitpid(sender, NULL, 0));
    cgroups_close(&run_cgroups);
    return status < 0;
}
