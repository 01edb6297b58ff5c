#include "base/mentions.h"
#include "sandboxes/filter.h"
#include "sandboxes/heartbeat.h"
#include "sandboxes/internal.h"
#include "sandboxes/protocol/container.h"
#include "sandboxes/protocol/decoys.h"
#include "sandboxes/protocol/neighbours.h"
#include "sandboxes/sentry.h"

int sandbox_ask(struct sandbox *sandbox, enum message type, const struct buffer *payload, struct error *err)
{
    scoped(request) struct request request = sandbox_request(sandbox);
    request_begin(&request, type, span_of_buffer(payload));
    return request_finish(&request, err);
}

int sandbox_start(struct sandbox_host *host, const struct sandbox_plan *plan, struct sandbox **out, struct error *err)
{
    return sandbox_start_among(host, plan, &(struct neighbours){ 0 }, out, err);
}

int sandbox_start_among(struct sandbox_host *host, const struct sandbox_plan *plan, const struct neighbours *neighbours,
                        struct sandbox **out, struct error *err)
{
    struct box *box = NULL;
    int stream = host->backend->start(host->engine, plan, &box, err);
    if (stream < 0)
        return error_wrap(err, "start a sandbox");
    scoped(sandbox) struct sandbox *sandbox = must_calloc(1, sizeof *sandbox);
    sandbox->host = host;
    sandbox->image = plan->image;
    sandbox->box = box;
    sandbox->has_cgroups = !plan->process_rlimit && !plan->data_rlimit;
    link_open(&sandbox->link, stream);
    sandbox->link.box = box;
    sandbox->link.explain = host->backend->explain;
    heartbeat_add(host->heartbeat, &sandbox->link);

    const struct buffer *usual = plan->user == IDENTITY_ROOT ? &host->root_filter : &host->agent_filter;
    scoped(buffer) struct buffer filter = { 0 }, payload = { 0 };
    if (neighbours->own_number)
        filter_trap_connections(&filter);
    buffer_append(&filter, usual->data, usual->length);
    wire_put_int(&payload, PROTOCOL_VERSION);
    wire_put_int(&payload, host->silence_ms);
    wire_put_int(&payload, plan->user);
    wire_put_span(&payload, span_of_buffer(&filter));
    wire_put_int(&payload, host->cookie);
    wire_put_int(&payload, plan->process_rlimit);
    wire_put_int(&payload, plan->data_rlimit);
    wire_put_neighbours(&payload, neighbours);
    wire_put_container(&payload, plan->container);
    if (sandbox_ask(sandbox, MESSAGE_START, &payload, err) < 0)
        return error_wrap(err, "start a sandbox");
    *out = MOVE(sandbox);
    return 0;
}

void sandbox_stop(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    if (sandbox->link.relays.take) /* a service is left with the sentry */
        sandbox_come_back(sandbox);
    heartbeat_remove(sandbox->host->heartbeat, &sandbox->link);
    link_drop(&sandbox->link);
    sandbox->host->backend->stop(sandbox->box);
    free(sandbox);
}

int sandbox_add_decoy(struct sandbox *sandbox, const struct decoy *decoy, const struct canary *canary,
                      struct error *err)
{
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_decoy(&payload, decoy, canary);
    return sandbox_ask(sandbox, MESSAGE_DECOY, &payload, err);
}

int sandbox_look(struct sandbox *sandbox, struct error *err)
{
    return sandbox_ask(sandbox, MESSAGE_LOOK, &(struct buffer){ 0 }, err);
}

void sandbox_step_away(struct sandbox *sandbox)
{
    sentry_add(sandbox->host->sentry, &sandbox->link);
}

void sandbox_come_back(struct sandbox *sandbox)
{
    sentry_remove(sandbox->host->sentry, &sandbox->link);
}

int sandbox_watch(struct sandbox *sandbox, const struct watch *watches, size_t count, struct event_observer observer,
                  struct error *err)
{
    scoped(buffer) struct buffer payload = { 0 };
    for (size_t i = 0; i < count; i++) {
        wire_put_int(&payload, watches[i].kind);
        wire_put_text(&payload, watches[i].subject);
        if (watches[i].kind == WATCH_LIMIT && !sandbox->has_cgroups && sandbox->link.record_gaps.length == 0 &&
            (pattern_covers(watches[i].subject, "memory") || pattern_covers(watches[i].subject, "processes")))
            buffer_puts(&sandbox->link.record_gaps,
                        "without cgroups, meeting a limit on memory or processes cannot be seen");
    }
    sandbox->link.observer = observer;
    return sandbox_ask(sandbox, MESSAGE_WATCH, &payload, err);
}

struct limits_met sandbox_limits_met(const struct sandbox *sandbox)
{
    const struct backend *backend = sandbox->host->backend;
    return backend->limits_met ? backend->limits_met(sandbox->box) : sandbox->link.limits_met;
}

void sandbox_show_limits(struct sandbox *sandbox, struct limits_met met)
{
    if (met.memory_kills > sandbox->limits_shown.memory_kills)
        link_add_event(&sandbox->link, EVENT_LIMIT, sandbox->commands, "memory");
    if (met.refused_forks > sandbox->limits_shown.refused_forks)
        link_add_event(&sandbox->link, EVENT_LIMIT, sandbox->commands, "processes");
    sandbox->limits_shown = met;
}

int sandbox_close_record(struct sandbox *sandbox, enum closing closing, struct error *err)
{
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_int(&payload, closing == CLOSE_AND_HALT);
    if (sandbox_ask(sandbox, MESSAGE_CLOSE, &payload, err) < 0 ||
        link_await_closing(&sandbox->link, clock_ms() + WARDEN_PATIENCE_MS, err) < 0)
        return error_status(err);
    if (sandbox->commands > 0) /* a background job may have met one since the last ended */
        sandbox_show_limits(sandbox, sandbox_limits_met(sandbox));
    sandbox->link.observer.see = NULL;
    return 0;
}

const char *sandbox_evidence_gap(const struct sandbox *sandbox)
{
    if (!sandbox->link.record_closed)
        return "the record of events was never closed";
    return sandbox->link.record_gaps.length > 0 ? sandbox->link.record_gaps.data : NULL;
}
