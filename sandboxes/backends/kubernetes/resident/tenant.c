#include "sandboxes/backends/kubernetes/resident/tenant.h"

#include "base/files.h"
#include "sandboxes/backends/kubernetes/resident/cutoff.h"
#include "sandboxes/backends/kubernetes/resident/parcel.h"
#include "sandboxes/backends/kubernetes/resident/shelf.h"
#include "sandboxes/backends/native/keeper/mounting.h"
#include "sandboxes/outpost/outpost.h"
#include "sandboxes/protocol/descriptors.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define UNIFIED_CGROUP "/sys/fs/cgroup"

enum { FILE_LIMIT = 1 << 20, LAST_WORDS_S = 1 };

static int plant(struct error *err)
{
    if (mkfifo(POD_VOLUME "/" POD_PIPE, 0600) < 0 || kill(1, SIGTERM) < 0)
        return error_errno(err, "make a pipe in " POD_VOLUME);
    return 0;
}

static void stop_waiting(int number)
{
    (void)number;
}

/* What is left out is the container runtime's, and not the image's. */
static int give(const char *program, const char *user, const char *group, struct error *err)
{
    scoped(heap) char *volume = path_parent(program), *path = must_format("%s/" POD_PIPE, volume);
    const char *const left_out[] = { volume + 1,        "dev",          "proc", "sys", "etc/hosts",
                                     "etc/resolv.conf", "etc/hostname", NULL };
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = stop_waiting }, NULL); /* a first process has no default */
    alarm(2 * POD_SILENCE_S);
    scoped(fd) int pipe = open(path, O_WRONLY | O_CLOEXEC);
    scoped(fd) int root = open("/", O_PATH | O_CLOEXEC);
    alarm(0);
    if (pipe < 0 || root < 0)
        return error_errno(err, "wait for the carrier");
    return parcel_pack(&(struct packing){ root, pipe, OWNERS_OF_IMAGE, (uid_t)strtoul(user, NULL, 10),
                                          (gid_t)strtoul(group, NULL, 10), left_out },
                       err);
}

/* Under version 2, only a process that is alone in a cgroup can divide it, and the Pod's first is in ours. */
static void move_others_aside(void)
{
    struct error ignored; /* it shows as controllers that are missing */
    scoped(buffer) struct buffer members = { 0 };
    mkdir(UNIFIED_CGROUP "/idle", 0755);
    file_read(AT_FDCWD, UNIFIED_CGROUP "/cgroup.procs", FILE_LIMIT, &members, &ignored);
    for (char *rest = members.data, *pid; (pid = strsep(&rest, "\n")) && *pid;)
        if (strtol(pid, NULL, 10) != getpid())
            file_set_value(AT_FDCWD, UNIFIED_CGROUP "/idle/cgroup.procs", pid, &ignored);
}

static void survey_cgroups(struct pod_greeting *greeting)
{
    greeting->cgroup_version = carrier_remount_cgroups();
    if (greeting->cgroup_version == 2)
        move_others_aside();
    struct cgroup_homes homes;
    cgroup_homes_find(true, &homes);
    for (size_t i = 0; i < homes.count; i++)
        for (size_t controller = 0; controller < CONTROLLER_COUNT; controller++)
            greeting->controls[controller] |= homes.items[i].controls[controller];
    cgroup_homes_drop(&homes);
}

static void copy_map(const char *path, char *out, size_t size)
{
    scoped(buffer) struct buffer text = { 0 };
    struct error ignored; /* the runner then finds no ids */
    file_read(AT_FDCWD, path, size - 1, &text, &ignored);
    snprintf(out, size, "%s", buffer_text(&text));
}

/* The runtime masks parts of /proc, and a user namespace may mount its own only with one in full view. */
static int settle_in(struct pod_greeting *greeting, struct error *err)
{
    scoped(heap) char *pid = must_format("%d\n", getpid());
    if (file_write(AT_FDCWD, POD_PID_FILE, span_of(pid), 0644, err) < 0)
        return error_status(err);
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return error_errno(err, "the Pod lacks SYS_ADMIN, or a profile confines it: create a mount namespace");
    if (mount_at("proc", "/proc", "proc", MOUNT_PLAIN | MS_NOEXEC, NULL, err) < 0)
        return error_status(err);
    struct utsname system;
    uname(&system);
    snprintf(greeting->kernel, sizeof greeting->kernel, "%s", system.release);
    copy_map("/proc/self/uid_map", greeting->user_map, sizeof greeting->user_map);
    copy_map("/proc/self/gid_map", greeting->group_map, sizeof greeting->group_map);
    survey_cgroups(greeting);
    return 0;
}

/* In a child that is outside the task's limits, so that no agent can make its node seem lost. */
static int start_pulse(struct error *err)
{
    const pid_t child = fork();
    if (child != 0)
        return child < 0 ? error_errno(err, "start the pulse") : 0;
    descriptors_close_others(&(struct descriptors){ { STDERR_FILENO }, 1 });
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (write(STDERR_FILENO, "", 1) == 1)
        sleep(POD_PULSE_S);
    _exit(0);
}

static int prove_and_tell(struct outpost *outpost, struct error *err)
{
    (void)outpost;
    if (cutoff_prove(err) < 0)
        return error_wrap(err, "it cannot be shown that the sandbox is cut off");
    if (start_pulse(err) < 0)
        return error_status(err);
    return tenant_say(TENANT_READY) ? 0 : error_errno(err, "answer the runner");
}

static int serve(struct error *err)
{
    struct pod_greeting greeting = { 0 };
    struct pod_orders orders;
    if (settle_in(&greeting, err) < 0)
        return error_status(err);
    alarm(POD_SILENCE_S);
    if (fd_write_all(STDOUT_FILENO, (struct span){ (const char *)&greeting, sizeof greeting }) < 0 ||
        !carrier_read_exactly(&orders, sizeof orders))
        return 1;
    scoped(heap) struct pod_layer *layers = must_calloc(orders.layer_count, sizeof *layers);
    scoped(heap) char *root = must_calloc(orders.root_length, 1);
    if (!carrier_read_exactly(layers, orders.layer_count * sizeof *layers) ||
        !carrier_read_exactly(root, orders.root_length))
        return 1;
    alarm(0);
    if (shelf_stock(&orders, layers, err) < 0)
        return error_status(err);
    return outpost_run(&(struct outpost){ .in = STDIN_FILENO,
                                          .out = STDOUT_FILENO,
                                          .root = { root, orders.root_length },
                                          .ids = orders.ids,
                                          .memory = orders.memory,
                                          .processes = orders.processes,
                                          .cpus = orders.cpus,
                                          .disk = orders.disk,
                                          .pause = prove_and_tell });
}

/* After a moment, since a runtime may drop the last output of a container that has ended. */
static void end_pod(void)
{
    if (fork() != 0)
        return;
    descriptors_close_others(&(struct descriptors){ 0 });
    sleep(LAST_WORDS_S);
    kill(1, SIGTERM);
    _exit(0);
}

int tenant_main(char **arguments)
{
    struct error err;
    int status = 2;
    if (text_equal(arguments[1], TENANT_PLANT)) {
        status = plant(&err);
    } else if (text_equal(arguments[1], TENANT_GIVE) && arguments[2] && arguments[3]) {
        status = give(arguments[0], arguments[2], arguments[3], &err);
    } else if (text_equal(arguments[1], TENANT_SERVE) && text_equal(arguments[0], POD_VOLUME "/" TENANT_NAME)) {
        (void)signal(SIGPIPE, SIG_IGN);
        status = serve(&err);
        end_pod();
    }
    if (status < 0)
        dprintf(STDERR_FILENO, "%s\n", err.text);
    return status < 0 ? 1 : status;
}
