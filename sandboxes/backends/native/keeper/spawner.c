#include "sandboxes/backends/native/keeper/spawner.h"

#include "base/files.h"
#include "sandboxes/backends/native/keeper/mounts.h"
#include "sandboxes/warden/privileges.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { IMAGE_LIMIT = 64 << 20 };

int spawner_enter_root(const struct stage *stage, const struct spawn_request *request, struct warden_setup *setup,
                       struct error *err)
{
    setup->owners = stage->owners;
    prctl(PR_SET_NAME, "picket-warden");
    (void)signal(SIGCHLD, SIG_DFL);

    /* The slow steps are taken here, where sandboxes take them side by side. */
    if (unshare(CLONE_NEWNET) < 0)
        return error_errno(err, "create a network namespace");
    return mounts_enter_root(stage, request->disk, request->layered, &setup->layers, err);
}

/* Empty if there is none, and the warden then tries for itself. */
static struct descriptors ask_for_inotify(int keeper)
{
    struct descriptors inotify = { 0 };
    char answer;
    if (descriptors_send(keeper, "", 1, NULL) == 0)
        descriptors_receive(keeper, &answer, 1, &inotify);
    return inotify;
}

static void serve(int runner, int keeper, const struct stage *stage)
{
    struct spawn_request request;
    struct descriptors given;
    while (descriptors_receive(runner, &request, sizeof request, &given) == sizeof request && given.count > 0) {
        struct keeper_reply reply = { 0 };
        scoped(fd) int pidfd = -1;
        scoped(descriptors) struct descriptors inotify =
            request.wants_inotify ? ask_for_inotify(keeper) : (struct descriptors){ 0 };
        pid_t warden = privileges_fork(CLONE_NEWNS | CLONE_NEWPID, &pidfd);
        if (warden == 0) {
            close(runner);
            close(keeper);
            struct warden_setup setup = { .stream = given.fds[0], .inotify = inotify.fds[0] };
            for (size_t i = 1; i < given.count; i++)
                setup.cgroups.fds[setup.cgroups.count++] = given.fds[i];
            if (spawner_enter_root(stage, &request, &setup, &reply.error) < 0)
                warden_give_up(setup.stream, &reply.error);
            warden_run(&setup);
        }
        if (warden < 0)
            error_describe_errno(&reply.error, "create the outer namespaces");
        descriptors_send(runner, &reply, sizeof reply, &(struct descriptors){ { pidfd }, warden > 0 });
        descriptors_drop(&given);
    }
}

int spawner_set_stage(struct stage *stage, struct span root, struct error *err)
{
    scoped(stage_parts) struct stage_parts parts = { .usr = -1 };
    if (stage_parts_open(&parts, root, err) < 0)
        return error_status(err);
    /* Changing ids makes a process undumpable, which would keep wardens out of their own folders in /proc. */
    if ((!owners_are_one(stage->owners) && privileges_become(0) < 0) || prctl(PR_SET_DUMPABLE, 1) < 0)
        return error_errno(err, "take the sandboxes' ids");
    umask(0);
    return stage_build(stage, &parts, err);
}

static int set_stage(struct stage *stage, int root_file, struct error *err)
{
    scoped(buffer) struct buffer root = { 0 };
    if (fd_read_all(root_file, IMAGE_LIMIT, &root) < 0)
        return error_errno(err, "read the image");
    return spawner_set_stage(stage, span_of_buffer(&root), err);
}

void spawner_run(int runner, int keeper, const struct id_range *ids, int image)
{
    descriptors_close_others(
        &(struct descriptors){ { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, runner, keeper, image }, 6 });
    prctl(PR_SET_NAME, "picket-spawner");
    (void)signal(SIGCHLD, SIG_IGN);
    char ids_are_mapped;
    if (read(keeper, &ids_are_mapped, 1) != 1)
        _exit(1);
    struct stage stage = { .owners = { .count = ids->count } };
    struct error err;
    if (set_stage(&stage, image, &err) < 0)
        keeper_fail(runner, &err);
    close(image);
    const struct keeper_reply ready = { .usr_is_read_only = stage.usr_is_read_only };
    if (descriptors_send(runner, &ready, sizeof ready, NULL) == 0)
        serve(runner, keeper, &stage);
    _exit(0);
}
