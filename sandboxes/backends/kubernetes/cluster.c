#include "sandboxes/backends/kubernetes/cluster.h"

#include "base/clock.h"
#include "sandboxes/backends/container/owner.h"

#define POLICIES_PATH "/apis/networking.k8s.io/v1/namespaces/%s/networkpolicies"

enum { BRIEF_PATIENCE_MS = 10000, PAGE_SIZE = 250 };

/* At once: its sandbox has ended, and the kubelet removes what remains with or without the object. */
static void remove_now(const struct cluster *cluster, const json_t *state)
{
    struct error ignored; /* the next run will try again */
    scoped(buffer) struct buffer name = { 0 };
    http_escape(&name, json_text_at(state, "metadata.name"));
    rest_call(&cluster->proxy, (struct rest_call){ API_DELETE, .patience_ms = BRIEF_PATIENCE_MS, .must_finish = true },
              &ignored, PODS_PATH "/%s?gracePeriodSeconds=0", cluster->proxy.namespace, buffer_text(&name));
}

/* The run's own Pods as it closes, and otherwise those of dead runners. */
static int sweep(const struct cluster *cluster, bool is_closing, struct error *err)
{
    scoped(buffer) struct buffer next = { 0 };
    do {
        scoped(json) json_t *page = NULL;
        const struct rest_call call = { API_GET, .reply = &page, .must_finish = is_closing,
                                        .patience_ms = is_closing ? BRIEF_PATIENCE_MS : cluster->settings.patience_ms };
        if (rest_call(&cluster->proxy, call, err, PODS_PATH "?limit=%d&labelSelector=" RUN_LABEL "%s%s&continue=%s",
                      cluster->proxy.namespace, PAGE_SIZE, is_closing ? "%3D" : "", is_closing ? cluster->run : "",
                      buffer_text(&next)) < 0)
            return error_wrap(err, "list Pods");
        size_t index = 0;
        const json_t *state = NULL;
        json_array_foreach(json_object_get(page, "items"), index, state)
            if (json_text_at(state, "metadata.name") && (is_closing || pod_is_abandoned(state, time(NULL))))
                remove_now(cluster, state);
        buffer_resize(&next, 0);
        if (json_text_at(page, "metadata.continue"))
            http_escape(&next, json_text_at(page, "metadata.continue"));
    } while (next.length > 0);
    return 0;
}

/* One serves every run in the namespace, so it stays. Nothing depends on its being enforced. */
static int ensure_policy(const struct cluster *cluster, struct error *err)
{
    const struct proxy *proxy = &cluster->proxy;
    scoped(json) json_t *wanted = policy_manifest(), *found = NULL;
    int status = rest_call(proxy, (struct rest_call){ API_GET, .reply = &found, .patience_ms = BRIEF_PATIENCE_MS }, err,
                           POLICIES_PATH "/" POLICY_NAME, proxy->namespace);
    if (status == 0 && !json_equal(json_object_get(found, "spec"), json_object_get(wanted, "spec")))
        return error_set(err, EEXIST, "the namespace's " POLICY_NAME " is not as picket would make it");
    if (status == -ENOENT)
        status = rest_call(proxy, (struct rest_call){ API_POST, wanted, .patience_ms = BRIEF_PATIENCE_MS }, err,
                           POLICIES_PATH, proxy->namespace);
    return status == -EEXIST ? 0 : status;
}

static int greet(struct cluster *cluster, struct error *err)
{
    enum { GREETING_PATIENCE_MS = 3000 };
    scoped(json) json_t *reply = NULL;
    const struct rest_call call = { API_GET, .reply = &reply, .patience_ms = GREETING_PATIENCE_MS };
    if (rest_call(&cluster->proxy, call, err, "/version") < 0)
        return error_wrap(err, "reach the cluster");
    struct buffer version = { 0 };
    api_quote(&version, json_get_span(reply, "gitVersion"));
    cluster->version = buffer_release(&version);
    return 0;
}

/* Before there is one to leave behind. No Pod has this name. */
static int check_deleting(const struct cluster *cluster, struct error *err)
{
    const int status = rest_call(&cluster->proxy, (struct rest_call){ API_DELETE, .patience_ms = BRIEF_PATIENCE_MS },
                                 err, PODS_PATH "/picket-%s", cluster->proxy.namespace, cluster->run);
    return status == -EACCES ? error_wrap(err, "picket must be able to remove its Pods") : 0;
}

int cluster_open(struct cluster *cluster, struct error *err)
{
    pthread_mutex_init(&cluster->lock, NULL);
    random_hex(cluster->run, sizeof cluster->run - 1);
    cluster->owner = owner_name();
    cluster->stirred_at = clock_ms();
    scoped(heap) char *selector = must_format(RUN_LABEL "=%s", cluster->run);
    if (proxy_start(&cluster->settings, selector, &cluster->proxy, err) < 0 || greet(cluster, err) < 0 ||
        sweep(cluster, false, err) < 0 || check_deleting(cluster, err) < 0)
        return error_status(err);
    if (ensure_policy(cluster, &cluster->no_policy) == 0)
        cluster->no_policy = (struct error){ 0 };
    return 0;
}

void cluster_close(struct cluster *cluster)
{
    struct error ignored; /* they end by themselves, and the next run removes them */
    if (cluster->made > 0)
        sweep(cluster, true, &ignored);
    proxy_stop(&cluster->proxy);
    kube_settings_drop(&cluster->settings);
    pthread_mutex_destroy(&cluster->lock);
    free(cluster->pods);
    free(cluster->owner);
    free(cluster->version);
}
