#include "base/files.h"
#include "sandboxes/backends/native/engine.h"
#include "sandboxes/ids.h"

#include <sys/socket.h>
#include <unistd.h>

static int engage(struct engine *engine, struct error *err)
{
    struct keeper *first;
    if (cgroups_open(&engine->cgroups, !engine->ids.by_helpers, err) < 0)
        return error_status(err);
    return keepers_find(engine, NULL, &first, err);
}

static void disengage(struct engine *engine)
{
    keepers_dismiss(engine);
    cgroups_close(&engine->cgroups);
}

static void native_close(struct engine *engine)
{
    boxes_close(&engine->boxes);
    disengage(engine);
    host_image_drop(&engine->host);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

static int native_open(const struct host_options *options, struct image_cache *cache, struct engine **out,
                       struct error *err)
{
    (void)cache;
    struct host_image image;
    if (host_image_build(options->hidden, options->hidden_count, &image, err) < 0)
        return error_status(err);
    struct engine *engine = must_calloc(1, sizeof *engine);
    engine->host = image;
    engine->progress = options->progress;
    pthread_mutex_init(&engine->lock, NULL);
    boxes_open(&engine->boxes, &engine->cgroups);

    int status = ids_find_range(&engine->ids, err) < 0 ? error_status(err) : engage(engine, err);
    if (status < 0 && geteuid() != 0) {
        disengage(engine);
        engine->why_one_id = *err;
        engine->ids = ids_own();
        status = engage(engine, err);
    }
    if (status < 0) {
        native_close(engine);
        err->code = ENOTSUP;
        return error_wrap(err, "this machine cannot run native sandboxes");
    }
    *out = engine;
    return 0;
}

/* Root's keeper makes an instance for each sandbox, under an id of its own. In a rootless container, those still count
 * against the container's owner. */
static bool native_shares_inotify(void)
{
    return geteuid() != 0 || !ids_are_the_machines();
}

static int native_start(struct engine *engine, const struct sandbox_plan *plan, struct box **out, struct error *err)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_errno(err, "connect to a warden");
    scoped(fd) int stream = pair[0];
    scoped(descriptors) struct descriptors given = { { pair[1] }, 1 };
    struct box *box = NULL;
    if (box_take(&engine->boxes, plan, &box, &given, err) < 0)
        return error_status(err);
    const struct spawn_request request = { .disk = plan->disk,
                                           .layered = plan->container != NULL,
                                           .wants_inotify = plan->watches_files && geteuid() == 0 };
    struct keeper_reply reply;
    box->warden = keeper_ask((struct keeper *)plan->root, (struct span){ (const char *)&request, sizeof request },
                             &given, &reply, err);
    if (box->warden < 0) {
        box_give_back(box);
        return error_status(err);
    }
    *out = box;
    return fd_move(&stream);
}

static struct limits_met native_limits_met(struct box *box)
{
    return sandbox_cgroups_limits_met(&box->cgroups);
}

const struct backend native_backend = {
    .name = "native",
    .open = native_open,
    .close = native_close,
    .examine = native_examine,
    .plan = native_plan,
    .capacity = native_capacity,
    .shares_inotify = native_shares_inotify,
    .start = native_start,
    .limits_met = native_limits_met,
    .stop = box_give_back,
};
