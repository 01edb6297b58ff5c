/* Reads what the cluster says of a Pod. */
#include "sandboxes/backends/container/owner.h"
#include "sandboxes/backends/kubernetes/cluster.h"

#include <string.h>
#include <time.h>

static const json_t *container_state(const json_t *state, const char *name)
{
    const char *list =
        text_equal(name, PLANTER_CONTAINER) ? "status.initContainerStatuses" : "status.containerStatuses";
    return json_object_get(json_find(json_at(state, list), "name", name), "state");
}

/* NULL unless it has that status. */
static const json_t *condition(const json_t *state, const char *type, const char *status)
{
    const json_t *found = json_find(json_at(state, "status.conditions"), "type", type);
    return text_equal(json_get_string(found, "status"), status) ? found : NULL;
}

static void put_reason(struct buffer *out, const char *opening, const json_t *holder)
{
    buffer_printf(out, "%s (", opening);
    api_quote(out, json_get_span(holder, "reason"));
    if (json_get_span(holder, "message").length > 0)
        buffer_puts(out, ": ");
    api_quote(out, json_get_span(holder, "message"));
    buffer_putc(out, ')');
}

/* A sidecar that the cluster added keeps the Pod in the phase Running. */
static bool has_ended(const json_t *state)
{
    const char *phase = json_text_at(state, "status.phase");
    return text_equal(phase, "Failed") || text_equal(phase, "Succeeded") ||
           json_object_get(container_state(state, CARRIER_CONTAINER), "terminated");
}

void pod_tell_end(const json_t *state, struct buffer *out)
{
    const json_t *disruption = condition(state, "DisruptionTarget", "True");
    const json_t *exit = json_object_get(container_state(state, CARRIER_CONTAINER), "terminated");
    if (disruption)
        put_reason(out, "it was evicted", disruption);
    else if (json_text_at(state, "status.reason"))
        put_reason(out, "its node ended it", json_object_get(state, "status"));
    else if (json_at(state, "metadata.deletionTimestamp"))
        buffer_puts(out, "it was deleted");
    else if (exit)
        put_reason(out, "its carrier ended", exit);
    else if (has_ended(state))
        buffer_puts(out, "it ended before picket could use it");
    else if (container_state(state, CARRIER_CONTAINER) && !condition(state, "Ready", "True") &&
             condition(state, "ContainersReady", "True") && !json_at(state, "spec.readinessGates"))
        buffer_puts(out, "its node is not ready");
}

/* A registry or a kubelet that limits its rate will let a later try through. */
static bool is_hopeless(const json_t *waiting)
{
    static const char *const reasons[] = { "ErrImagePull",        "ImagePullBackOff",           "InvalidImageName",
                                           "ErrImageNeverPull",   "CreateContainerConfigError", "CreateContainerError",
                                           "RegistryUnavailable", "ImageInspectError" };
    const char *message = json_get_string(waiting, "message");
    if (message && (strstr(message, "QPS exceeded") || strcasestr(message, "toomanyrequests") ||
                    strstr(message, "Too Many Requests")))
        return false;
    /* Before Kubernetes 1.32, backing off hides the cause, which was judged when it showed. */
    if (message && text_starts_with(message, "Back-off pulling") && !strstr(message, "ErrImagePull"))
        return false;
    return text_index(json_get_string(waiting, "reason"), reasons, COUNT_OF(reasons)) >= 0;
}

static int judge_container(const json_t *state, const char *name, struct error *err)
{
    const json_t *own = container_state(state, name);
    const json_t *waiting = json_object_get(own, "waiting"), *exit = json_object_get(own, "terminated");
    const bool has_failed = json_get_integer(exit, "exitCode", 0) != 0;
    if (!has_failed && !is_hopeless(waiting))
        return 0;
    scoped(buffer) struct buffer why = { 0 };
    if (text_equal(name, IMAGE_CONTAINER)) {
        put_reason(&why, "the node cannot give the task's image", has_failed ? exit : waiting);
        return error_set(err, ENOMEDIUM, "%s", why.data);
    }
    put_reason(&why, "the image that " KUBE_VARIABLE("IMAGE") " names cannot be run", has_failed ? exit : waiting);
    return error_set(err, EIO, "%s", why.data);
}

int pod_judge(const json_t *state, const char *container, struct error *err)
{
    static const char *const names[] = { PLANTER_CONTAINER, IMAGE_CONTAINER, CARRIER_CONTAINER };
    scoped(buffer) struct buffer why = { 0 };
    const bool is_ended_from_outside = json_at(state, "metadata.deletionTimestamp") ||
                                       json_at(state, "status.reason") || condition(state, "DisruptionTarget", "True");
    for (size_t i = 0; i < COUNT_OF(names) && !is_ended_from_outside; i++)
        if (judge_container(state, names[i], err) < 0)
            return error_status(err);
    pod_tell_end(state, &why);
    if (why.length > 0)
        return error_set(err, EIO, "%s", why.data);
    const json_t *own = container_state(state, container), *unplaced = condition(state, "PodScheduled", "False");
    const json_t *image = json_object_get(container_state(state, IMAGE_CONTAINER), "waiting");
    const json_t *waiting = image && text_equal(container, CARRIER_CONTAINER) ? image : json_object_get(own, "waiting");
    if (unplaced)
        put_reason(&why, "no node has room for it", unplaced);
    else if (waiting)
        put_reason(&why, "its node has not started it", waiting);
    else if (json_object_get(own, "running"))
        return 1;
    error_describe(err, EAGAIN, "%s", why.length > 0 ? why.data : "no node has taken it up");
    return 0;
}

/* A Pod may be pending for long while its owner lives, but not beyond its deadline. */
bool pod_is_abandoned(const json_t *state, int64_t now)
{
    struct tm made = { 0 };
    const char *stamp = json_text_at(state, "metadata.creationTimestamp");
    const json_t *deadline = json_at(state, "spec.activeDeadlineSeconds");
    const bool is_overdue = stamp && deadline && strptime(stamp, "%Y-%m-%dT%H:%M:%SZ", &made) &&
                            text_equal(json_text_at(state, "status.phase"), "Pending") &&
                            now - timegm(&made) > json_integer_value(deadline);
    scoped(json) json_t *as_container =
        must_have(json_pack("{sO* ss}", "Labels", json_at(state, "metadata.annotations"), "State",
                            has_ended(state) || is_overdue ? "exited" : "running"));
    return container_is_abandoned(as_container, now);
}
