#include "sandboxes/backends/kubernetes/engine.h"

#include "base/files.h"
#include "sandboxes/planning.h"

enum { FIRST_MEMORY = 32 << 20, FIRST_DISK = 1 << 20 };

static void kube_close(struct engine *opaque)
{
    struct kube_engine *engine = kube_engine_of(opaque);
    cluster_close(&engine->cluster);
    while (engine->berths) {
        scoped(heap) struct berth *berth = engine->berths;
        engine->berths = berth->next;
        if (berth->owns_cargo) {
            cargo_drop(berth->cargo);
            free(berth->cargo);
        }
    }
    host_image_drop(&engine->host);
    pthread_mutex_destroy(&engine->lock);
    free(engine->imposed_cpus);
    free(engine);
}

/* A cluster may change a Pod as it admits it, so picket believes only what a real one finds. It builds a sandbox on an
 * empty root, and sets no cgroup's limit. */
static int try_first_pod(struct kube_engine *engine, struct error *err)
{
    struct cargo cargo = { .parcels = &(struct parcel){ .path = NULL }, .parcel_count = 1 };
    const struct sandbox_plan plan = { .root = &(struct berth){ .cargo = &cargo },
                                       .memory = FIRST_MEMORY,
                                       .disk = FIRST_DISK,
                                       .data_rlimit = FIRST_MEMORY };
    scoped(kube_box) struct kube_box box = { 0 };
    const int status = kube_box_start(engine, &plan, &box, err);
    if (status == -EPERM)
        return error_wrap(err,
                          "a sandbox is built with SYS_ADMIN and without the runtime's profiles, so the namespace %s "
                          "needs the label pod-security.kubernetes.io/enforce=privileged",
                          engine->cluster.proxy.namespace);
    if (status < 0)
        return status;
    engine->first = box.greeting;
    engine->first_ids = box.ids;
    const char *cpus = pod_limit(box.pod.state, "cpu");
    if (cpus) {
        struct buffer quoted = { 0 };
        api_quote(&quoted, span_of(cpus));
        engine->imposed_cpus = buffer_release(&quoted);
    }
    return 0;
}

static int kube_open(const struct host_options *options, struct image_cache *cache, struct engine **out,
                     struct error *err)
{
    scoped(kube_settings) struct kube_settings settings = { 0 };
    if (kube_settings_read(&settings, err) < 0)
        return error_status(err);
    struct kube_engine *engine = must_calloc(1, sizeof *engine);
    *engine = (struct kube_engine){ .cluster = { .settings = settings, .progress = options->progress },
                                    .cache = cache,
                                    .lock = PTHREAD_MUTEX_INITIALIZER };
    settings = (struct kube_settings){ 0 };
    if (cluster_open(&engine->cluster, err) == 0 && try_first_pod(engine, err) == 0 &&
        host_image_build(options->hidden, options->hidden_count, &engine->host, err) == 0) {
        *out = (struct engine *)engine;
        return 0;
    }
    kube_close((struct engine *)engine);
    if (err->code == ECANCELED)
        return error_status(err);
    err->code = ENOTSUP;
    return error_wrap(err, "cannot run kubernetes sandboxes");
}

static int kube_start(struct engine *opaque, const struct sandbox_plan *plan, struct box **out, struct error *err)
{
    scoped(heap) struct kube_box *box = must_calloc(1, sizeof *box);
    int stream = kube_box_start(kube_engine_of(opaque), plan, box, err);
    if (stream == 0 && (stream = fcntl(exec_stream(box->exec), F_DUPFD_CLOEXEC, 0)) < 0)
        error_describe_errno(err, "connect to a warden");
    if (stream < 0) {
        kube_box_drop(box);
        err->code = err->code == ECANCELED ? ECANCELED : EIO; /* no answer of a cluster's is the task's fault */
        return error_status(err);
    }
    *out = (struct box *)MOVE(box);
    return stream;
}

/* The fault keeps its code, so a lost Pod is never laid to the agent. Its own limits are met in a cgroup further in,
 * which the warden outlives. */
static void kube_explain(struct box *box, struct error *err)
{
    kube_box_explain((struct kube_box *)box, err);
}

static void kube_stop(struct box *box)
{
    kube_box_drop((struct kube_box *)box);
    free(box);
}

/* Only the runner's own limits. Beyond the cluster's, Pods wait their turn. */
static size_t kube_capacity(struct engine *engine, const char **cause)
{
    enum { THREADS_EACH = 2 };
    (void)engine;
    return plan_capacity(&(struct cgroups){ 0 }, THREADS_EACH, cause);
}

const struct backend kubernetes_backend = {
    .name = "kubernetes",
    .replaces_filter = true,
    .open = kube_open,
    .close = kube_close,
    .examine = kube_examine,
    .plan = kube_plan,
    .capacity = kube_capacity,
    .start = kube_start,
    .explain = kube_explain,
    .stop = kube_stop,
};
