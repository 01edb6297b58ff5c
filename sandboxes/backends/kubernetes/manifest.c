/* All that picket asks of a Pod. The walls around the agent are built inside it, by the outpost. */
#include "sandboxes/backends/container/owner.h"
#include "sandboxes/backends/kubernetes/cluster.h"
#include "sandboxes/backends/kubernetes/resident/tenant.h"
#include "sandboxes/images/documents.h"

/* To mount, and to map the sandbox's ids. They count for nothing within its user namespace. */
static const char *const carrier_capabilities[] = { "SYS_ADMIN", "SETUID", "SETGID" };
static const char *const reader_capabilities[] = { "DAC_OVERRIDE" };

enum { HELPER_MEMORY = 128 << 20, HELPER_CPU = 10 };

/* A container's first process. It ends the container unless the tenant comes in time, and when the tenant has gone. */
static json_t *first_command(void)
{
    scoped(heap) char *script = must_format("trap 'exit 0' TERM; sleep %d & wait; "
                                            "while read -r pid <" POD_PID_FILE " && kill -0 \"$pid\"; "
                                            "do sleep 10 & wait; done; exit 1",
                                            POD_SILENCE_S);
    return json_texts((const char *[]){ "sh", "-c", script }, 3);
}

static json_t *amounts(int64_t memory, int64_t cpu, int64_t storage)
{
    return json_pack("{so* so* so*}", "memory", memory ? json_sprintf("%lld", (long long)memory) : NULL, "cpu",
                     cpu ? json_sprintf("%lldm", (long long)cpu) : NULL, "ephemeral-storage",
                     storage ? json_sprintf("%lld", (long long)storage) : NULL);
}

static json_t *security(const char *const *capabilities, size_t count, const char *profile)
{
    return json_pack("{si si sb sb sb s{s[s] so} s{ss}}", "runAsUser", 0, "runAsGroup", 0, "privileged", 0,
                     "allowPrivilegeEscalation", 0, "readOnlyRootFilesystem", 1, "capabilities", "drop", "ALL", "add",
                     json_texts(capabilities, count), "seccompProfile", "type", profile);
}

static json_t *container(const char *name, const char *image, json_t *command, const char *volume_path,
                         json_t *security_context)
{
    return must_have(json_pack("{ss ss ss so ss so s[{ss ss}] s{so so}}", "name", name, "image", image,
                               "imagePullPolicy", "IfNotPresent", "command", command, "terminationMessagePolicy",
                               "FallbackToLogsOnError", "securityContext", security_context, "volumeMounts", "name",
                               POD_VOLUME_NAME, "mountPath", volume_path, "resources", "requests",
                               amounts(HELPER_MEMORY / 8, HELPER_CPU, 0), "limits", amounts(HELPER_MEMORY, 0, 0)));
}

/* A runtime's filter would outrank the witness's traps, and its AppArmor and SELinux policies forbid mounts. */
static json_t *carrier(const struct kube_settings *settings, const struct pod_shape *shape)
{
    json_t *context = security(carrier_capabilities, COUNT_OF(carrier_capabilities), "Unconfined");
    json_object_set_new(context, "appArmorProfile", json_pack("{ss}", "type", "Unconfined"));
    json_object_set_new(context, "seLinuxOptions", json_pack("{ss}", "type", "spc_t"));
    json_object_del(context, "allowPrivilegeEscalation"); /* the API takes no `false` beside SYS_ADMIN */
    json_t *made = container(CARRIER_CONTAINER, settings->image, first_command(), POD_VOLUME, context);
    json_object_set_new(made, "resources",
                        json_pack("{so so}", "requests",
                                  amounts(shape->memory_request, shape->cpu_request, shape->storage_request), "limits",
                                  amounts(shape->memory_limit, shape->cpu_limit, 0)));
    if (settings->node_cache)
        json_array_append_new(json_object_get(made, "volumeMounts"),
                              json_pack("{ss ss}", "name", "cache", "mountPath", POD_CACHE));
    return made;
}

/* No program of the image's runs: only picket's own, which is static, from a path that the image cannot foresee. */
static json_t *image_reader(const char *name, const struct pod_shape *shape)
{
    scoped(heap) char *volume = must_format("/.%s", name);
    json_t *command = json_pack("[o s o o]", json_sprintf("%s/" TENANT_NAME, volume), TENANT_GIVE,
                                json_sprintf("%u", shape->agent), json_sprintf("%u", shape->agent_group));
    json_t *made = container(IMAGE_CONTAINER, shape->pulled, command, volume,
                             security(reader_capabilities, COUNT_OF(reader_capabilities), "RuntimeDefault"));
    json_object_set_new(made, "workingDir", json_string("/"));
    json_object_set_new(json_array_get(json_object_get(made, "volumeMounts"), 0), "readOnly", json_true());
    return made;
}

static void add_operators_wishes(json_t *spec, const struct kube_settings *settings)
{
    scoped(json) json_t *wishes = must_have(json_pack("{ss* so* so*}", "runtimeClassName", settings->runtime_class,
                                                      "nodeSelector", json_deep_copy(settings->node_selector),
                                                      "tolerations", json_deep_copy(settings->tolerations)));
    json_object_update_recursive(spec, wishes);
    if (settings->pull_secret)
        json_object_set_new(spec, "imagePullSecrets", json_pack("[{ss}]", "name", settings->pull_secret));
    if (settings->node_cache)
        json_array_append_new(json_object_get(spec, "volumes"),
                              json_pack("{ss s{ss ss}}", "name", "cache", "hostPath", "path", settings->node_cache,
                                        "type", "DirectoryOrCreate"));
}

/* The owner's name does not fit in a label. The rest asks autoscalers not to evict it, and meshes to add no sidecar,
 * which the NetworkPolicy would keep from ever being ready. */
static json_t *metadata(const struct cluster *cluster, const char *name)
{
    json_t *labels =
        json_pack("{ss ss ss# ss}", "app.kubernetes.io/managed-by", "picket", RUN_LABEL, cluster->run, OWNER_LABEL,
                  digest_of(span_of(cluster->owner)).hex, 16, "sidecar.istio.io/inject", "false");
    json_t *annotations =
        json_pack("{ss ss ss ss}", OWNER_LABEL, cluster->owner, "cluster-autoscaler.kubernetes.io/safe-to-evict",
                  "false", "karpenter.sh/do-not-disrupt", "true", "linkerd.io/inject", "disabled");
    return json_pack("{ss so so}", "name", name, "labels", labels, "annotations", annotations);
}

json_t *pod_manifest(const struct cluster *cluster, const char *name, const struct pod_shape *shape)
{
    const struct kube_settings *settings = &cluster->settings;
    json_t *spec = must_have(json_pack(
        "{ss sb sb si sI s{ss ss} s[{ss s{}}] s[o]}", "restartPolicy", "Never", "automountServiceAccountToken", 0,
        "enableServiceLinks", 0, "terminationGracePeriodSeconds", 1, "activeDeadlineSeconds",
        (json_int_t)(settings->deadline_ms / 1000), "nodeSelector", "kubernetes.io/os", "linux", "kubernetes.io/arch",
        IMAGE_ARCHITECTURE, "volumes", "name", POD_VOLUME_NAME, "emptyDir", "containers", carrier(settings, shape)));
    add_operators_wishes(spec, settings);
    if (shape->pulled) { /* containers start in order, so the carrier's wait does not include the pull */
        json_array_insert_new(json_object_get(spec, "containers"), 0, image_reader(name, shape));
        json_object_set_new(spec, "initContainers",
                            json_pack("[o]", container(PLANTER_CONTAINER, settings->image, first_command(), POD_VOLUME,
                                                       security(NULL, 0, "RuntimeDefault"))));
    }
    return must_have(json_pack("{ss ss so so}", "apiVersion", "v1", "kind", "Pod", "metadata", metadata(cluster, name),
                               "spec", spec));
}

json_t *policy_manifest(void)
{
    return must_have(json_pack("{ss ss s{ss} s{s{s[{ss ss}]} s[ss]}}", "apiVersion", "networking.k8s.io/v1", "kind",
                               "NetworkPolicy", "metadata", "name", POLICY_NAME, "spec", "podSelector",
                               "matchExpressions", "key", RUN_LABEL, "operator", "Exists", "policyTypes", "Ingress",
                               "Egress"));
}
