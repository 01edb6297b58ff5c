#include "sandboxes/warden/warden.h"

#include "base/clock.h"
#include "sandboxes/protocol/container.h"
#include "sandboxes/warden/job.h"
#include "sandboxes/warden/nest/nest.h"
#include "sandboxes/warden/privileges.h"
#include "sandboxes/warden/traced/traced.h"

#include <linux/capability.h>
#include <unistd.h>

enum { SILENCE_BEFORE_START_MS = 60000 };

struct warden {
    struct services services;
    const struct warden_setup *setup;
    struct job *jobs;
    bool started;
    int64_t silence_ms;
    int64_t heard_at;
};

static _Noreturn void exit_with(struct stream *stream, const struct error *err)
{
    struct error ignored;
    stream_send_error(stream, CHANNEL_CONTROL, MESSAGE_FATAL, err);
    stream_flush(stream, &ignored);
    _exit(1);
}

void warden_give_up(int stream, const struct error *err)
{
    exit_with(&(struct stream){ .fd = stream }, err);
}

void request_answer(struct stream *stream, uint32_t channel, const struct error *failure, struct span payload)
{
    if (failure)
        stream_send_error(stream, channel, MESSAGE_FAILED, failure);
    else
        stream_send(stream, channel, MESSAGE_DONE, payload);
    stream_close_channel(stream, channel);
}

static void tell_limits(struct services *services)
{
    if (!services->limits_met)
        return;
    scoped(buffer) struct buffer counts = { 0 };
    wire_put_limits_met(&counts, services->limits_met());
    stream_send(&services->stream, CHANNEL_CONTROL, MESSAGE_LIMITS, span_of_buffer(&counts));
}

void job_answer(struct job *job, const struct error *failure, struct span payload)
{
    struct services *services = job->services;
    tell_limits(services);
    request_answer(&services->stream, job->channel, failure, payload);
    job->answered = true;
}

static int start(struct warden *warden, struct span request, struct error *err)
{
    struct services *services = &warden->services;
    struct wire wire = { .rest = request };
    int64_t version = wire_get_int(&wire, 0, INT32_MAX);
    if (version != PROTOCOL_VERSION)
        return error_set(err, EPROTO, "the warden speaks version %d of the protocol, and the runner version %d",
                         PROTOCOL_VERSION, (int)version);
    warden->silence_ms = wire_get_int(&wire, 1, INT32_MAX);
    struct cell_plan plan = { .owners = services->owners, .cgroups = warden->setup->cgroups };
    plan.user = (enum identity)wire_get_int(&wire, IDENTITY_AGENT, IDENTITY_ROOT);
    services->witness.user = plan.user;
    services->witness.layers = &warden->setup->layers;
    plan.filter = wire_get_span(&wire);
    plan.cookie = wire_get_int(&wire, INT64_MIN, INT64_MAX);
    plan.most_processes = wire_get_int(&wire, 0, INT64_MAX);
    plan.most_data = wire_get_int(&wire, 0, INT64_MAX);
    services->witness.neighbours = wire_get_neighbours(&wire);
    plan.container = services->witness.container = wire_get_container(&wire);
    if (plan.container && !wire.failed && nest_furnish(plan.container, plan.owners, err) < 0)
        return error_status(err);

    /* The cell readies itself while the network is laid out. */
    if (wire_finish(&wire, err) < 0 || cell_create(&services->cell, &plan, err) < 0 ||
        witness_start(&services->witness, &services->stream, services->owners, err) < 0)
        return error_status(err);
    if (warden->setup->inotify)
        services->witness.inodes.inotify = warden->setup->inotify;
    int listener = cell_await(&services->cell, err);
    if (listener < 0 || witness_hear_calls(&services->witness, listener, services->cell.init, err) < 0)
        return error_status(err);
    warden->started = true;
    return privileges_keep_only(
        CAPABILITY(CAP_CHOWN) | CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_FOWNER) | CAPABILITY(CAP_FSETID) |
            CAPABILITY(CAP_KILL) | CAPABILITY(CAP_SYS_PTRACE) | CAPABILITY(CAP_SYS_RESOURCE) |
            (traced.is_on ? CAPABILITY(CAP_SYS_ADMIN) /* for the overlay's marks */ : CAPABILITY(CAP_NET_RAW)),
        err);
}

static void add_job(struct warden *warden, uint32_t channel, struct job *job)
{
    job->services = &warden->services;
    job->channel = channel;
    job->next = warden->jobs;
    warden->jobs = job;
}

/* A request that is answered at once. */
static int serve_at_once(struct services *services, const struct frame *frame, struct buffer *reply, struct error *err)
{
    struct witness *witness = &services->witness;
    switch (frame->type) {
    case MESSAGE_WATCH:
        return witness_watch(witness, frame->payload, err);
    case MESSAGE_DECOY:
        return witness_add_decoy(witness, frame->payload, err);
    case MESSAGE_LOOK:
        witness_catch_up(witness);
        return 0;
    case MESSAGE_HATCH: {
        const int port = hatch_open(&services->hatch, &services->stream, err);
        wire_put_int(reply, port);
        return port;
    }
    case MESSAGE_NEXT_COMMAND:
        witness_turn_ongoing(witness, (uint32_t)wire_get_int(&(struct wire){ .rest = frame->payload }, 1, UINT32_MAX));
        tell_limits(services);
        return 0;
    case MESSAGE_CUT_SHORT:
        brood_cut_short(&witness->brood, witness->record.latest_command);
        return 0;
    default:
        return error_set(err, EPROTO, "the warden did not expect a message of type %d", frame->type);
    }
}

static void serve_request(struct warden *warden, const struct frame *frame)
{
    static struct job *(*const job_makers[MESSAGE_CLOSED + 1])(struct span) = {
        [MESSAGE_RUN] = command_job, [MESSAGE_TERMINAL] = terminal_job, [MESSAGE_PLACE] = place_job,
        [MESSAGE_TAKE] = take_job,   [MESSAGE_CLOSE] = close_job,
    };
    struct services *services = &warden->services;
    struct error err;
    int status = 0;
    if (warden->started && job_makers[frame->type]) {
        add_job(warden, frame->channel, job_makers[frame->type](frame->payload));
        return;
    }
    scoped(buffer) struct buffer reply = { 0 };
    if (warden->started)
        status = serve_at_once(services, frame, &reply, &err);
    else if (frame->type == MESSAGE_START)
        status = start(warden, frame->payload, &err);
    else
        status = error_set(&err, EPROTO, "the warden got a message of type %d before its start", frame->type);
    if (status < 0 && frame->type == MESSAGE_START)
        exit_with(&services->stream, &err);
    request_answer(&services->stream, frame->channel, status < 0 ? &err : NULL, span_of_buffer(&reply));
}

static void hear_from_runner(void *context)
{
    struct warden *warden = context;
    struct stream *stream = &warden->services.stream;
    struct error err;
    struct frame frame;
    int status = stream_fill(stream, &err);
    while (status >= 0 && (status = stream_next(stream, &frame, &err)) > 0) {
        warden->heard_at = clock_ms();
        struct job *job = warden->jobs;
        while (job && job->channel != frame.channel)
            job = job->next;
        if (job && job->receive && !job->answered)
            job->receive(job, &frame);
        else if (!job && frame.channel != CHANNEL_CONTROL)
            serve_request(warden, &frame);
        else if (frame.type == MESSAGE_HALT && warden->started)
            services_halt(&warden->services);
        else if (frame.type == MESSAGE_RELAY)
            status = relays_hear(&warden->services.witness.relays, frame.payload, &err);
        else if (frame.type == MESSAGE_HATCH_RELAY)
            status = hatch_hear(&warden->services.hatch, frame.payload, &err);
    }
    if (status < 0)
        exit_with(stream, &err);
}

static void hear_from_cell(void *context)
{
    struct warden *warden = context;
    struct cell_report report = cell_receive(&warden->services.cell);
    for (struct job *job = warden->jobs; job; job = job->next)
        if (job->hear_from_cell && !job->answered && job->channel == report.channel)
            job->hear_from_cell(job, &report);
}

static void advance_jobs(struct warden *warden, struct poller *poller)
{
    for (struct job **link = &warden->jobs; *link;) {
        struct job *job = *link;
        if (job->advance(job, poller)) {
            link = &job->next;
        } else {
            *link = job->next;
            free(job);
        }
    }
}

void warden_run(const struct warden_setup *setup)
{
    struct warden warden = {
        .services = { .stream = { .fd = setup->stream, .peer_opens_channels = true },
                      .owners = setup->owners,
                      .limits_met = setup->limits_met },
        .setup = setup,
        .silence_ms = SILENCE_BEFORE_START_MS,
        .heard_at = clock_ms(),
    };
    struct services *services = &warden.services;
    struct poller poller = { 0 };
    struct error err;
    while (clock_ms() < warden.heard_at + warden.silence_ms) {
        poller_reset(&poller, warden.heard_at + warden.silence_ms);
        advance_jobs(&warden, &poller);
        if (warden.started) {
            witness_prepare(&services->witness, &poller);
            hatch_prepare(&services->hatch, &poller);
            poller_add(&poller, services->cell.socket, POLLIN, hear_from_cell, &warden);
        }
        if (stream_flush(&services->stream, &err) < 0)
            exit_with(&services->stream, &err);
        poller_add(&poller, services->stream.fd, stream_poll_events(&services->stream), hear_from_runner, &warden);
        poller_wait(&poller);
    }
    error_describe(&err, ETIMEDOUT, "the warden ended the sandbox, since the runner fell silent");
    exit_with(&services->stream, &err);
}
