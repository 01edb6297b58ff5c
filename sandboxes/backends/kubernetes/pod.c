#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "sandboxes/backends/kubernetes/cluster.h"
#include "sandboxes/backends/kubernetes/resident/tenant.h"

#include <stdio.h>
#include <string.h>

enum { WATCH_S = 5, WATCH_SLACK_MS = 30000, LINE_LIMIT = 4 << 20, QUIET_MS = 4000, TELL_EVERY_MS = 60000 };
enum { NODE_SILENCE_MS = 6 * POD_PULSE_S * 1000 };

static void set_waiting(struct pod *pod, bool is_waiting)
{
    pthread_mutex_lock(&pod->cluster->lock);
    pod->is_waiting = is_waiting;
    if (!is_waiting)
        pod->cluster->stirred_at = clock_ms();
    pthread_mutex_unlock(&pod->cluster->lock);
}

/* A trial that waits for another Pod, such as its grader's, frees none of those that it has. */
static bool will_be_freed(const struct cluster *cluster, const struct pod *pod)
{
    for (size_t i = 0; i < cluster->pod_count; i++)
        if (cluster->pods[i]->is_waiting && pthread_equal(cluster->pods[i]->trial, pod->trial))
            return false;
    return true;
}

static void tell_of_wait(struct cluster *cluster, const char *reason)
{
    if (!cluster->progress.tell || (cluster->told_at && clock_ms() - cluster->told_at < TELL_EVERY_MS))
        return;
    cluster->told_at = clock_ms();
    scoped(heap) char *what = must_format("a Pod is waiting: %s", reason);
    cluster->progress.tell(cluster->progress.context, what, 1, 1);
}

/* `err` says what it waits for. A wait for room has no end while the run's own Pods come and go, or are at work. */
static int bear_wait(struct pod *pod, bool is_for_room, struct error *err)
{
    struct cluster *cluster = pod->cluster;
    const int64_t now = clock_ms(), patience = cluster->settings.patience_ms;
    pthread_mutex_lock(&cluster->lock);
    bool has_hope = now - pod->made_at < patience || (is_for_room && now - cluster->stirred_at < patience);
    for (size_t i = 0; is_for_room && !has_hope && i < cluster->pod_count; i++)
        has_hope = will_be_freed(cluster, cluster->pods[i]);
    if (has_hope && now - pod->made_at > QUIET_MS)
        tell_of_wait(cluster, err->text);
    pthread_mutex_unlock(&cluster->lock);
    if (has_hope && now - pod->made_at < cluster->settings.deadline_ms)
        return 0;
    err->code = ETIMEDOUT;
    return error_wrap(err, "gave up after %s (" KUBE_VARIABLE("PATIENCE") ")",
                      units_duration((double)(now - pod->made_at) / 1000).text);
}

int pod_create(struct cluster *cluster, const struct pod_shape *shape, struct pod *pod, struct error *err)
{
    *pod = (struct pod){ .cluster = cluster, .trial = pthread_self(), .is_waiting = true, .made_at = clock_ms() };
    pthread_mutex_lock(&cluster->lock);
    snprintf(pod->name, sizeof pod->name, "picket-%s-%u", cluster->run, cluster->made++);
    *ARRAY_PUSH(cluster->pods, cluster->pod_count) = pod;
    pthread_mutex_unlock(&cluster->lock);
    scoped(json) json_t *manifest = pod_manifest(cluster, pod->name, shape);
    const struct rest_call call = { API_POST, manifest, .patience_ms = cluster->settings.patience_ms,
                                    .must_finish = true };
    for (unsigned tries = 0; !interrupt_requested(); tries++) {
        const int status = rest_call(&cluster->proxy, call, err, PODS_PATH, cluster->proxy.namespace);
        pod->may_exist = status != -EDQUOT && status != -EPERM && status != -EACCES && status != -EKEYEXPIRED;
        if (status != -EDQUOT)
            return status == -EEXIST ? 0 : status; /* an earlier try, whose answer was lost, made it */
        if (bear_wait(pod, true, err) < 0 || rest_back_off(tries, 0, err) < 0)
            return error_status(err);
    }
    return error_set(err, ECANCELED, "interrupted");
}

struct pod_watch {
    struct http_stream stream;
    struct pod *pod;
    const char *container;
    struct buffer lines;
    int verdict; /* as pod_judge gives it, */
    struct error why;
    bool has_heard;
};

static void take_event(struct pod_watch *watch, struct span line)
{
    scoped(json) json_t *event = NULL;
    struct error ignored;
    json_parse(line, &event, &ignored);
    const char *type = json_get_string(event, "type");
    if (!text_equal(json_text_at(event, "object.kind"), "Pod"))
        return;
    json_decref(watch->pod->state);
    watch->pod->state = json_incref(json_object_get(event, "object"));
    watch->has_heard = true;
    watch->verdict = pod_judge(watch->pod->state, watch->container, &watch->why);
    if (watch->verdict >= 0 && text_equal(type, "DELETED"))
        watch->verdict = error_set(&watch->why, EIO, "it was deleted");
}

/* Ends the request once there is a verdict. */
static int take_lines(struct http_stream *stream, struct span bytes, struct error *err)
{
    struct pod_watch *watch = (struct pod_watch *)stream;
    buffer_append(&watch->lines, bytes.data, bytes.length);
    for (const char *end; !watch->verdict && (end = strchr(buffer_text(&watch->lines), '\n'));) {
        const size_t length = (size_t)(end - watch->lines.data);
        take_event(watch, (struct span){ watch->lines.data, length });
        buffer_consume(&watch->lines, length + 1);
    }
    return watch->verdict || watch->lines.length > LINE_LIMIT ? error_set(err, EAGAIN, "a Pod's state is too long") : 0;
}

static int look_up(struct pod *pod, int64_t patience_ms, struct error *err)
{
    const struct proxy *proxy = &pod->cluster->proxy;
    json_t *state = NULL;
    if (rest_call(proxy, (struct rest_call){ API_GET, .reply = &state, .patience_ms = patience_ms }, err,
                  PODS_PATH "/%s", proxy->namespace, pod->name) < 0)
        return error_status(err);
    json_decref(pod->state);
    pod->state = state;
    return 0;
}

/* A watch starts with the Pod's state. Where none comes, a plain request shows why. */
static int watch_once(struct pod *pod, const char *container, struct error *err)
{
    const struct proxy *proxy = &pod->cluster->proxy;
    struct pod_watch watch = {
        .stream = { .receive = take_lines, .deadline = clock_ms() + WATCH_SLACK_MS, .cancel_fd = -1 },
        .pod = pod,
        .container = container,
    };
    rest_call(proxy, (struct rest_call){ API_GET, .stream = &watch.stream }, err,
              PODS_PATH "?watch=true&timeoutSeconds=%d&fieldSelector=metadata.name%%3D%s", proxy->namespace, WATCH_S,
              pod->name);
    buffer_drop(&watch.lines);
    if (watch.has_heard && !interrupt_requested()) {
        *err = watch.why;
        return watch.verdict;
    }
    if (rest_back_off(2, 0, err) < 0 || look_up(pod, pod->cluster->settings.patience_ms, err) < 0)
        return err->code == ENOENT ? error_set(err, EIO, "it was deleted") : error_status(err);
    return pod_judge(pod->state, container, err);
}

int pod_await(struct pod *pod, const char *container, struct error *err)
{
    int verdict;
    bool is_placed = json_at(pod->state, "spec.nodeName");
    while ((verdict = watch_once(pod, container, err)) == 0) {
        if (!is_placed && (is_placed = json_at(pod->state, "spec.nodeName")))
            pod->made_at = clock_ms(); /* the wait for room is over, and that for the node begins */
        if (bear_wait(pod, !is_placed, err) < 0)
            return error_status(err);
    }
    if (verdict > 0)
        set_waiting(pod, false);
    return verdict < 0 ? verdict : 0;
}

int pod_exec(struct pod *pod, const char *container, const char *const *argv, struct exec **out, struct error *err)
{
    const struct exec_target target = { pod->name, container, argv, NODE_SILENCE_MS };
    const int64_t deadline = clock_ms() + pod->cluster->settings.patience_ms;
    for (unsigned tries = 0;; tries++) {
        const int status = exec_open(&pod->cluster->proxy, &target, out, err);
        if (!rest_may_pass(status, tries) || clock_ms() >= deadline)
            return status < 0 ? error_wrap(err, "exec") : 0;
        struct error why;
        if (look_up(pod, 0, &why) == -ENOENT || pod_judge(pod->state, container, &why) < 0 ||
            rest_back_off(tries, 0, err) < 0)
            return error_wrap(err, "exec");
    }
}

void pod_explain(struct pod *pod, struct buffer *out)
{
    struct error err;
    const int status = look_up(pod, 0, &err);
    if (status == 0)
        pod_tell_end(pod->state, out);
    else if (status != -ECANCELED)
        buffer_puts(out, status == -ENOENT ? "it was deleted" : err.text);
}

void pod_remove(struct pod *pod)
{
    struct cluster *cluster = pod->cluster;
    if (!cluster)
        return;
    struct error ignored; /* it ends by itself, and the end of the run removes it */
    if (pod->may_exist)
        rest_call(&cluster->proxy, (struct rest_call){ API_DELETE, .patience_ms = QUIET_MS, .must_finish = true },
                  &ignored, PODS_PATH "/%s", cluster->proxy.namespace, pod->name);
    pthread_mutex_lock(&cluster->lock);
    size_t index = 0;
    while (cluster->pods[index] != pod)
        index++;
    cluster->pods[index] = cluster->pods[--cluster->pod_count];
    if (!pod->is_waiting)
        cluster->stirred_at = clock_ms();
    pthread_mutex_unlock(&cluster->lock);
    json_decref(pod->state);
    *pod = (struct pod){ 0 };
}
