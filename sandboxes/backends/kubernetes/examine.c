/* What `picket doctor` says of the kubernetes back end. */
#include "sandboxes/backends/kubernetes/engine.h"

static const char cluster_remedy[] = "Install kubectl, and name a cluster in KUBECONFIG or ~/.kube/config. Give picket "
                                     "a namespace of its own, where it\n"
                                     "may create, get, list, watch and delete pods, and get and create pods/exec:\n"
                                     "  kubectl create namespace picket\n"
                                     "  kubectl label namespace picket pod-security.kubernetes.io/enforce=privileged\n"
                                     "  export " KUBE_VARIABLE("NAMESPACE") "=picket";

PRINTF_LIKE(3) static void add_full(struct abilities *out, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *detail = must_vformat(format, arguments);
    va_end(arguments);
    abilities_add(out, name, ABILITY_FULL, detail, NULL);
}

static void examine_cluster(const struct kube_engine *engine, struct abilities *out)
{
    const struct cluster *cluster = &engine->cluster;
    const struct kube_settings *settings = &cluster->settings;
    add_full(out, "cluster", "Kubernetes %s, context %s, namespace %s", cluster->version,
             *cluster->proxy.context ? cluster->proxy.context : "of this Pod", cluster->proxy.namespace);
    add_full(out, "pods", "on %s, with %s%s; the first found Linux %s", settings->image,
             settings->runtime_class ? "the RuntimeClass " : "the default runtime",
             settings->runtime_class ? settings->runtime_class : "", engine->first.kernel);
    add_full(out, "network", "a namespace of the sandbox's own, shown in each Pod to be cut off");
    if (cluster->no_policy.code)
        abilities_add(out, "network policy", ABILITY_PARTIAL, cluster->no_policy.text,
                      "It is only a second wall. For it, let picket get and create networkpolicies in the namespace.");
    else
        add_full(out, "network policy", POLICY_NAME " is there; whether the cluster enforces it is not tested");
    add_full(out, "filter", "the warden's, in place of the runtime's seccomp, AppArmor and SELinux");
    add_full(out, "root folder", "an overlay on layers that are unpacked in %s",
             settings->node_cache ? "the node's cache" : "each Pod");
}

void kube_examine(struct engine *opaque, struct abilities *out)
{
    static const char *const limits[CONTROLLER_COUNT] = { "memory limit", "process limit", "CPU limit" };
    const struct kube_engine *engine = kube_engine_of(opaque);
    if (!engine) {
        abilities_add(out, "cluster", ABILITY_NONE, "it could not be used", cluster_remedy);
        return;
    }
    examine_cluster(engine, out);
    add_full(out, "user ids", "%u of them, from %u; the sandbox's root is not the node's", engine->first_ids.count,
             engine->first_ids.user);
    add_full(out, "grading", "as-agent runs as another user");
    for (enum controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        if (engine->first.controls[controller])
            add_full(out, limits[controller], "cgroup v%d, below the Pod's", engine->first.cgroup_version);
        else
            abilities_add(out, limits[controller], ABILITY_PARTIAL,
                          "a Pod gets no cgroup for it, so a task that states one may be refused",
                          "Use a runtime that gives a container cgroups of its own, as runc and crun do.");
    }
    add_full(out, "disk limit", "files are held in memory, and count against that limit too");
}
