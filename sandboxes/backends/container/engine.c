#include "sandboxes/backends/container/engine.h"

#include "base/files.h"
#include "sandboxes/planning.h"
#include "sandboxes/root.h"

#include <unistd.h>

/* For the carrier and the warden, which are outside the task's own limits. */
enum { SPARE_MEMORY = 256 << 20, SPARE_PROCESSES = 16 };

static void container_close(struct engine *opaque)
{
    struct container_engine *engine = container_engine_of(opaque);
    fleet_close(&engine->fleet);
    for (size_t i = 0; i < engine->root_count; i++) {
        unpacked_drop(engine->roots[i]);
        free(engine->roots[i]);
    }
    free(engine->roots);
    pthread_mutex_destroy(&engine->lock);
    host_image_drop(&engine->host);
    survey_drop(&engine->survey);
    free(engine->product);
    location_drop(&engine->location);
    free(engine);
}

/* Podman also serves as a Docker engine, and only this shows it. */
static enum brand brand_of(const json_t *versions)
{
    const char *name = json_get_string(json_array_get(json_object_get(versions, "Components"), 0), "Name");
    return name && text_starts_with(name, "Podman") ? BRAND_PODMAN : BRAND_DOCKER;
}

static int greet(struct container_engine *engine, enum brand wanted, struct error *err)
{
    const struct surroundings around = { (const char *const *)environ, geteuid(), "" };
    if (engine_locate(wanted, &around, &engine->location, err) < 0)
        return error_status(err);
    struct api *api = &engine->fleet.api;
    api->socket = engine->location.socket;
    scoped(json) json_t *versions = NULL;
    if (api_call(api, (struct api_call){ API_GET, .reply = &versions }, err, "/version") < 0 ||
        api_agree(api, versions, err) < 0)
        return error_status(err);
    engine->fleet.brand = brand_of(versions);
    if (wanted == BRAND_PODMAN && engine->fleet.brand != BRAND_PODMAN)
        return error_set(err, ENOTSUP, "the engine at %s is not Podman; use --sandbox docker", api->socket);
    scoped(buffer) struct buffer product = { 0 };
    buffer_puts(&product, engine->fleet.brand == BRAND_PODMAN ? "Podman " : "Docker ");
    api_quote(&product, json_get_span(versions, "Version"));
    engine->product = buffer_release(&product);
    return 0;
}

static int prepare(struct container_engine *engine, enum brand brand, const struct host_options *options,
                   struct error *err)
{
    if (greet(engine, brand, err) < 0)
        return error_status(err);
    if (ids_find_range(&engine->ids, err) < 0)
        return error_wrap(err, "it takes root or a range of user ids");
    if (host_image_build(options->hidden, options->hidden_count, &engine->host, err) < 0 ||
        fleet_open(&engine->fleet, err) < 0 || survey_take(&engine->fleet, "/usr", &engine->survey, err) < 0)
        return error_status(err);
    if (!survey_translate(&engine->survey, engine->ids, &engine->ids_within))
        return error_set(err, ENOTSUP,
                         "the engine's containers lack this user's %u ids from %u; run picket as the engine's user",
                         engine->ids.count, engine->ids.user);
    return 0;
}

static int open_brand(enum brand brand, const struct host_options *options, struct engine **out, struct error *err)
{
    struct container_engine *engine = must_calloc(1, sizeof *engine);
    engine->progress = options->progress;
    pthread_mutex_init(&engine->lock, NULL);
    if (prepare(engine, brand, options, err) == 0) {
        *out = (struct engine *)engine;
        return 0;
    }
    container_close((struct engine *)engine);
    if (err->code == ECANCELED)
        return error_status(err);
    err->code = ENOTSUP;
    return error_wrap(err, "this machine cannot run %s sandboxes", brand == BRAND_DOCKER ? "docker" : "podman");
}

static int docker_open(const struct host_options *options, struct image_cache *cache, struct engine **out,
                       struct error *err)
{
    (void)cache;
    return open_brand(BRAND_DOCKER, options, out, err);
}

static int podman_open(const struct host_options *options, struct image_cache *cache, struct engine **out,
                       struct error *err)
{
    (void)cache;
    return open_brand(BRAND_PODMAN, options, out, err);
}

/* The layers are bound first, and then any /usr. */
static void write_orders(const struct container_engine *engine, const struct sandbox_plan *plan, struct buffer *out)
{
    const struct unpacked *layers = plan->root;
    scoped(heap) char **names = must_calloc(layers->count + 1, sizeof *names);
    for (size_t i = 0; i <= layers->count; i++)
        names[i] = must_format(CARRIER_FOLDER, i);
    scoped(buffer) struct buffer root = { 0 };
    root_describe(&(struct root_parts){ .image = plan->image,
                                        .host = plan_shares_usr(plan) ? &engine->host : NULL,
                                        .usr = names[layers->count],
                                        .folders = (const char *const *)names,
                                        .folder_count = layers->count },
                  &root);
    for (size_t i = 0; i <= layers->count; i++)
        free(names[i]);

    const bool *controls = engine->survey.controls;
    const struct carrier_orders orders = { .ids = engine->ids_within,
                                           .memory = controls[CONTROLLER_MEMORY] ? plan->memory : 0,
                                           .processes = controls[CONTROLLER_PIDS] ? plan->processes : 0,
                                           .cpus = plan->cpus,
                                           .disk = plan->disk,
                                           .root_length = root.length };
    buffer_append(out, &orders, sizeof orders);
    buffer_append(out, root.data, root.length);
}

static int launch(struct container_engine *engine, const struct sandbox_plan *plan, struct carrier *out,
                  struct error *err)
{
    const struct unpacked *layers = plan->root;
    scoped(heap) const char **folders = must_calloc(layers->count + 1, sizeof *folders);
    for (size_t i = 0; i < layers->count; i++)
        folders[i] = layers->folders[i];
    folders[layers->count] = "/usr";
    const bool *controls = engine->survey.controls;
    /* Files that the warden places are charged to it, and not to the task's cgroup. */
    const struct carrier_spec spec = {
        .task = CARRIER_SERVE,
        .folders = folders,
        .folder_count = layers->count + plan_shares_usr(plan),
        .memory = controls[CONTROLLER_MEMORY] && plan->memory ? plan->memory + plan->disk + SPARE_MEMORY : 0,
        .processes = controls[CONTROLLER_PIDS] && plan->processes ? plan->processes + SPARE_PROCESSES : 0,
    };
    return carrier_start(&engine->fleet, &spec, out, err);
}

static void container_stop(struct box *box)
{
    carrier_stop((struct carrier *)box);
    free(box);
}

static int container_start(struct engine *opaque, const struct sandbox_plan *plan, struct box **out, struct error *err)
{
    struct container_engine *engine = container_engine_of(opaque);
    scoped(buffer) struct buffer orders = { 0 };
    write_orders(engine, plan, &orders);
    scoped(heap) struct carrier *carrier = must_calloc(1, sizeof *carrier);
    if (launch(engine, plan, carrier, err) < 0)
        return error_status(err);
    int stream = carrier_send(carrier, span_of_buffer(&orders), err);
    if (stream == 0 && (stream = fcntl(carrier->stream, F_DUPFD_CLOEXEC, 0)) < 0)
        error_describe_errno(err, "connect to a warden");
    if (stream < 0) {
        carrier_stop(carrier);
        return error_status(err);
    }
    *out = (struct box *)MOVE(carrier);
    return stream;
}

/* Only the runner's own limits: those of the engine are out of our sight. */
static size_t container_capacity(struct engine *engine, const char **cause)
{
    (void)engine;
    return plan_capacity(&(struct cgroups){ 0 }, 1, cause);
}

static bool container_shares_inotify(void)
{
    return true;
}

const struct backend docker_backend = {
    .name = "docker",
    .replaces_filter = true,
    .open = docker_open,
    .close = container_close,
    .examine = docker_examine,
    .plan = container_plan,
    .capacity = container_capacity,
    .shares_inotify = container_shares_inotify,
    .start = container_start,
    .stop = container_stop,
};

const struct backend podman_backend = {
    .name = "podman",
    .replaces_filter = true,
    .open = podman_open,
    .close = container_close,
    .examine = podman_examine,
    .plan = container_plan,
    .capacity = container_capacity,
    .shares_inotify = container_shares_inotify,
    .start = container_start,
    .stop = container_stop,
};
