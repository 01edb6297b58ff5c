/* From nothing to a warden in a Pod. */
#include "base/clock.h"
#include "base/files.h"
#include "sandboxes/backends/kubernetes/engine.h"
#include "sandboxes/backends/kubernetes/resident/parcel.h"
#include "sandboxes/linux.h"
#include "sandboxes/resident/program.h"
#include "sandboxes/root.h"

#include <string.h>

/* For the tenant and the warden, which are outside the task's own limits. */
enum { SPARE_MEMORY = 256 << 20, SPARE_CPU = 1000 };
enum { PIECE_SIZE = 256 << 10, MOST_WORDS_MS = 3600 * 1000 };

#define TENANT_PATH POD_VOLUME "/" TENANT_NAME

struct voyage {
    struct kube_engine *engine;
    const struct sandbox_plan *plan;
    struct cargo *cargo;
    struct kube_box *box;
    bool pulls;
};

/* Files that the warden places are charged to it, and not to the task's cgroup. */
static struct pod_shape shape_of(const struct voyage *voyage)
{
    const struct kube_settings *settings = &voyage->engine->cluster.settings;
    const struct sandbox_plan *plan = voyage->plan;
    const struct cargo *cargo = voyage->cargo;
    const bool reserves = ((const struct berth *)plan->root)->reserves_memory;
    struct pod_shape shape = {
        .memory_request = reserves || plan->memory < settings->memory_request ? plan->memory : settings->memory_request,
        .memory_limit = plan->memory ? plan->memory + plan->disk + SPARE_MEMORY : 0,
        .cpu_request = plan->cpus ? plan->cpus : settings->cpu_request,
        .cpu_limit = plan->cpus ? plan->cpus + SPARE_CPU : 0,
        .pulled = voyage->pulls ? cargo->pulled : NULL,
        .agent = voyage->pulls ? cargo->image->agent.user : 0,
        .agent_group = voyage->pulls ? cargo->image->agent.group : 0,
    };
    for (size_t i = 0; i < cargo->parcel_count && !settings->node_cache; i++)
        shape.storage_request += cargo->parcels[i].size;
    return shape;
}

/* `head` may read ahead, so nothing more is sent until the tenant has spoken. */
static int install_tenant(struct kube_box *box, const char *container, const char *task, struct error *err)
{
    scoped(heap) char *script =
        must_format("head -c %zu >" TENANT_PATH " && chmod 555 " TENANT_PATH " && exec " TENANT_PATH " %s",
                    resident_program_size, task);
    if (pod_exec(&box->pod, container, (const char *[]){ "sh", "-c", script, NULL }, &box->exec, err) < 0)
        return error_status(err);
    return exec_send(box->exec, resident_program_bytes(), err);
}

static int reach_tenant(struct kube_box *box, const struct pod_shape *shape, struct error *err)
{
    if (pod_await(&box->pod, shape->pulled ? PLANTER_CONTAINER : CARRIER_CONTAINER, err) < 0 ||
        pod_check_admitted(box->pod.state, &box->pod.cluster->settings, shape, err) < 0)
        return error_status(err);
    if (!shape->pulled)
        return install_tenant(box, CARRIER_CONTAINER, TENANT_SERVE, err);
    if (install_tenant(box, PLANTER_CONTAINER, TENANT_PLANT, err) < 0 ||
        pod_await(&box->pod, CARRIER_CONTAINER, err) < 0)
        return error_status(err);
    exec_close(MOVE(box->exec));
    return pod_exec(&box->pod, CARRIER_CONTAINER, (const char *[]){ TENANT_PATH, TENANT_SERVE, NULL }, &box->exec, err);
}

static int take_greeting(const struct voyage *voyage, struct error *err)
{
    struct kube_box *box = voyage->box;
    struct pod_greeting *greeting = &box->greeting;
    if (exec_receive(box->exec, greeting, sizeof *greeting, err) < 0)
        return error_status(err);
    greeting->kernel[sizeof greeting->kernel - 1] = greeting->user_map[sizeof greeting->user_map - 1] =
        greeting->group_map[sizeof greeting->group_map - 1] = '\0';
    if (linux_can_remove_image_folders(voyage->engine->first.kernel) &&
        !linux_can_remove_image_folders(greeting->kernel))
        return error_set(err, ENOTSUP,
                         "its node has a Linux before 6.6, and the run was planned for a later one; choose nodes that "
                         "are alike with " KUBE_VARIABLE("NODE_SELECTOR"));
    box->ids.count = POD_ID_COUNT;
    if (ids_spare(greeting->user_map, &box->ids.user) < POD_ID_COUNT ||
        ids_spare(greeting->group_map, &box->ids.group) < POD_ID_COUNT)
        return error_set(err, ENOTSUP,
                         "its user namespace has fewer than the %d ids that a sandbox needs, besides root",
                         POD_ID_COUNT);
    return 0;
}

/* The pulled part takes the place of its own parcels. `index` counts the Pod's layers. */
static const struct parcel *parcel_at(const struct voyage *voyage, size_t index)
{
    const struct cargo *cargo = voyage->cargo;
    return !voyage->pulls ? &cargo->parcels[index] : index > 0 ? &cargo->parcels[cargo->own_count + index - 1] : NULL;
}

static size_t layer_count(const struct voyage *voyage)
{
    return voyage->cargo->parcel_count - (voyage->pulls ? voyage->cargo->own_count - 1 : 0);
}

static struct digest key_at(const struct voyage *voyage, size_t index)
{
    const struct parcel *parcel = parcel_at(voyage, index);
    const struct image *image = voyage->cargo->image;
    const struct id_range *ids = &voyage->box->ids;
    scoped(heap) char *form = parcel ? must_format("%u %u %s", ids->user, ids->group, parcel->key.hex)
                                     : must_format("%u %u pulled %s %u %u", ids->user, ids->group,
                                                   image->parts[0].hash.hex, image->agent.user, image->agent.group);
    return digest_of(span_of(form));
}

static int send_orders(const struct voyage *voyage, struct error *err)
{
    const struct sandbox_plan *plan = voyage->plan;
    const size_t count = layer_count(voyage);
    scoped(heap) struct pod_layer *layers = must_calloc(count, sizeof *layers);
    scoped(heap) char **folders = must_calloc(count, sizeof *folders);
    for (size_t i = 0; i < count; i++) {
        layers[i] = (struct pod_layer){ key_at(voyage, i), !parcel_at(voyage, i) };
        folders[i] = must_format(POD_SHELF "/%s/" POD_LAYER, layers[i].key.hex);
    }
    scoped(buffer) struct buffer root = { 0 }, all = { 0 };
    root_describe(&(struct root_parts){ .image = voyage->cargo->image,
                                        .folders = (const char *const *)folders,
                                        .folder_count = count },
                  &root);
    for (size_t i = 0; i < count; i++)
        free(folders[i]);
    struct pod_orders orders;
    memset(&orders, 0, sizeof orders); /* its padding leaves this machine too */
    orders.ids = voyage->box->ids;
    orders.memory = plan->data_rlimit ? 0 : plan->memory;
    orders.processes = plan->process_rlimit ? 0 : plan->processes;
    orders.cpus = plan->cpus;
    orders.disk = plan->disk;
    orders.layer_count = count;
    orders.root_length = root.length;
    orders.has_node_cache = voyage->engine->cluster.settings.node_cache;
    buffer_append(&all, &orders, sizeof orders);
    buffer_append(&all, layers, count * sizeof *layers);
    buffer_append(&all, root.data, root.length);
    return exec_send(voyage->box->exec, span_of_buffer(&all), err);
}

static int send_parcel(struct exec *exec, const struct parcel *parcel, struct error *err)
{
    static const struct parcel_record empty[] = { { PARCEL_FOLDER, .mode = 0755, .user = 1, .group = 1 },
                                                  { .kind = PARCEL_END } };
    if (!parcel->path)
        return exec_send(exec, (struct span){ (const char *)empty, sizeof empty }, err);
    scoped(fd) int file = open(parcel->path, O_RDONLY | O_CLOEXEC);
    scoped(heap) char *piece = must_calloc(PIECE_SIZE, 1);
    ssize_t got = -1;
    while (file >= 0 && (got = read(file, piece, PIECE_SIZE)) > 0)
        if (exec_send(exec, (struct span){ piece, (size_t)got }, err) < 0)
            return error_status(err);
    return got < 0 ? error_errno(err, "read '%s'", parcel->path) : 0;
}

static int deliver_layers(const struct voyage *voyage, struct error *err)
{
    struct exec *exec = voyage->box->exec;
    const size_t count = layer_count(voyage);
    size_t index = 0;
    for (const int64_t deadline = clock_ms() + MOST_WORDS_MS; clock_ms() < deadline;) {
        char word = 0;
        if (exec_receive(exec, &word, 1, err) < 0)
            return error_status(err);
        const struct parcel *parcel = index < count ? parcel_at(voyage, index) : NULL;
        if (word == TENANT_READY && index == count)
            return 0;
        if (word == TENANT_WANTS && parcel) {
            if (send_parcel(exec, parcel, err) < 0)
                return error_status(err);
        } else if (word == TENANT_HAS && index < count) {
            index++;
        } else if (word != TENANT_BUSY) {
            return error_set(err, EPROTO, "it spoke out of turn");
        }
    }
    return error_set(err, ETIMEDOUT, "its layers took over an hour");
}

void kube_box_explain(struct kube_box *box, struct error *err)
{
    scoped(buffer) struct buffer why = { 0 }, words = { 0 };
    pod_explain(&box->pod, &why);
    if (box->exec)
        exec_last_words(box->exec, &words);
    const struct error fault = *err;
    const char *cause = why.length > 0     ? why.data
                        : words.length > 0 ? words.data
                                           : "the cluster knows of nothing wrong";
    error_describe(err, fault.code, "%s; the Pod %s: %s", fault.text, box->pod.name, cause);
}

static int sail(const struct voyage *voyage, struct error *err)
{
    struct kube_box *box = voyage->box;
    const struct pod_shape shape = shape_of(voyage);
    if (pod_create(&voyage->engine->cluster, &shape, &box->pod, err) < 0)
        return error_wrap(err, "create a Pod");
    if (reach_tenant(box, &shape, err) == 0 && take_greeting(voyage, err) == 0 && send_orders(voyage, err) == 0 &&
        deliver_layers(voyage, err) == 0)
        return 0;
    const bool needs_a_cause =
        err->code == EPIPE || err->code == EAGAIN || err->code == ENOENT || (err->code == ETIMEDOUT && box->exec);
    if (!needs_a_cause)
        return error_wrap(err, "the Pod %s", box->pod.name);
    kube_box_explain(box, err);
    return error_status(err);
}

int kube_box_start(struct kube_engine *engine, const struct sandbox_plan *plan, struct kube_box *box, struct error *err)
{
    struct cargo *cargo = ((const struct berth *)plan->root)->cargo;
    struct voyage voyage = { engine, plan, cargo, box, cargo->pulled && cargo->own_count > 0 && !cargo->is_stuck };
    const int status = sail(&voyage, err);
    if (status != -ENOMEDIUM)
        return status;
    const struct image_progress *progress = &engine->cluster.progress;
    if (!atomic_exchange(&cargo->is_stuck, true) && progress->tell) {
        scoped(heap) char *what = must_format("streaming %s instead: %s", cargo->image->parts[0].name, err->text);
        progress->tell(progress->context, what, 1, 1);
    }
    kube_box_drop(box);
    voyage.pulls = false;
    return sail(&voyage, err);
}

void kube_box_drop(struct kube_box *box)
{
    exec_close(MOVE(box->exec));
    pod_remove(&box->pod);
}
