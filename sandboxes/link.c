#include "sandboxes/link.h"

#include "base/clock.h"
#include "base/interrupt.h"

enum { GRACE_MS = 3000 };

void link_open(struct link *link, int fd)
{
    *link = (struct link){ .stream = { .fd = fd }, .next_channel = CHANNEL_FIRST_REQUEST, .opened_at = clock_ms() };
    pthread_mutex_init(&link->lock, NULL);
    stream_open_channel(&link->stream, CHANNEL_EVENTS);
}

static void leave_relays(const struct link *link, const struct error *fault)
{
    if (link->hatch.leave)
        link->hatch.leave(link->hatch.context, fault);
    if (link->relays.leave)
        link->relays.leave(link->relays.context, fault);
}

void link_drop(struct link *link)
{
    leave_relays(link, NULL);
    stream_drop(&link->stream);
    buffer_drop(&link->record_gaps);
    pthread_mutex_destroy(&link->lock);
}

/* On a crowded machine, a thread can be kept off the processor for seconds with the lock held, most often by the warden
 * that it has just woken. To wait for each would silence all the other links. */
void link_beat(struct link *link)
{
    struct error ignored; /* the next request will meet it */
    if (pthread_mutex_trylock(&link->lock) != 0)
        return;
    if (link->stream.out.length == 0)
        stream_send(&link->stream, CHANNEL_CONTROL, MESSAGE_HEARTBEAT, span_of(""));
    stream_flush(&link->stream, &ignored);
    pthread_mutex_unlock(&link->lock);
}

size_t link_post(struct link *link, enum message type, struct span payload)
{
    struct error ignored; /* the next request will meet it */
    pthread_mutex_lock(&link->lock);
    stream_send(&link->stream, CHANNEL_CONTROL, type, payload);
    stream_flush(&link->stream, &ignored);
    const size_t backlog = stream_backlog(&link->stream);
    pthread_mutex_unlock(&link->lock);
    return backlog;
}

static void halt(struct link *link)
{
    if (!link->halted)
        link_post(link, MESSAGE_HALT, span_of(""));
    link->halted = true;
}

static void show(struct link *link, const struct event *event)
{
    if (link->observer.see && link->observer.see(link->observer.context, event))
        halt(link);
}

void link_add_event(struct link *link, enum event_kind kind, uint32_t command, const char *target)
{
    if (!link->observer.see)
        return;
    uint32_t number = link->event_count + ++link->own_event_count;
    show(link, &(struct event){ number, command, clock_ms() - link->opened_at, kind, target, "", "" });
}

static int take_event(struct link *link, struct wire *wire, struct error *err)
{
    struct event event = { .number = (uint32_t)wire_get_int(wire, 1, UINT32_MAX) };
    event.command = (uint32_t)wire_get_int(wire, 0, UINT32_MAX);
    event.at_ms = wire_get_int(wire, 0, INT64_MAX);
    event.kind = (enum event_kind)wire_get_int(wire, 0, EVENT_KIND_COUNT - 1);
    event.target = wire_get_text(wire);
    event.detail = wire_get_text(wire);
    event.process = wire_get_text(wire);
    if (wire_finish(wire, err) < 0)
        return error_status(err);
    if (event.number != link->event_count + 1)
        return error_set(err, EPROTO, "event %u came after event %u", event.number, link->event_count);
    link->event_count++;
    event.number += link->own_event_count;
    show(link, &event);
    return 0;
}

static int take_closing(struct link *link, struct wire *wire, struct error *err)
{
    int64_t count = wire_get_int(wire, 0, UINT32_MAX);
    const char *gaps = wire_get_text(wire);
    buffer_printf(&link->record_gaps, "%s%s", link->record_gaps.length > 0 && *gaps ? "; " : "", gaps);
    if (wire_finish(wire, err) < 0)
        return error_status(err);
    if (count != link->event_count)
        return error_set(err, EPROTO, "%u of %lld events arrived", link->event_count, (long long)count);
    link->record_closed = true;
    return 0;
}

/* It may not pass for an interruption, or lay the blame on the agent. */
static void take_refusal(struct wire *wire, struct error *out)
{
    wire_get_error(wire, out);
    if (out->code == ECANCELED || out->code == EWRECKED)
        out->code = EIO;
}

static int take_frame(struct link *link, struct request *request, const struct frame *frame, struct error *err)
{
    if (link->lasting && frame->channel == link->lasting->channel)
        request = link->lasting;
    struct wire wire = { .rest = frame->payload };
    bool evidence = frame->channel == CHANNEL_EVENTS && !link->record_closed;
    bool awaited = request && frame->channel == request->channel && !request->answered;
    if (frame->type == MESSAGE_FATAL) {
        wire_get_error(&wire, err);
        err->code = EIO;
        return error_status(err);
    }
    if (frame->channel == CHANNEL_CONTROL && frame->type == MESSAGE_LIMITS) {
        link->limits_met = wire_get_limits_met(&wire);
        return wire_finish(&wire, err);
    }
    if (frame->channel == CHANNEL_CONTROL && frame->type == MESSAGE_RELAY && link->relays.take)
        return link->relays.take(link->relays.context, frame->payload, err);
    if (frame->channel == CHANNEL_CONTROL && frame->type == MESSAGE_HATCH_RELAY && link->hatch.take)
        return link->hatch.take(link->hatch.context, frame->payload, err);
    if (evidence && frame->type == MESSAGE_EVENT)
        return take_event(link, &wire, err);
    if (evidence && frame->type == MESSAGE_CLOSED)
        return take_closing(link, &wire, err);
    if (awaited && (frame->type == MESSAGE_DONE || frame->type == MESSAGE_FAILED)) {
        if (frame->type == MESSAGE_FAILED)
            take_refusal(&wire, &request->refusal);
        buffer_append(&request->reply, frame->payload.data, frame->payload.length);
        request->answered = true;
        return 0;
    }
    if (awaited && request->receive)
        return request->receive(request->context, frame, err);
    return error_set(err, EPROTO, "the sandbox sent a message of type %d out of turn", frame->type);
}

static int next_frame(struct link *link, struct frame *frame, struct error *err)
{
    pthread_mutex_lock(&link->lock);
    int status = stream_next(&link->stream, frame, err);
    pthread_mutex_unlock(&link->lock);
    return status;
}

/* An interruption ends a command at once. But a sandbox that has a record gets a moment to close it, and to hand over
 * its files, or what the agent did last would be lost. Returns whether it may go on. */
static bool allow_grace(struct link *link, const struct request *request)
{
    if (!link->grace_until)
        link->grace_until = clock_ms() + (link->observer.see || link->record_closed ? GRACE_MS : 0);
    if (request && request->is_command)
        halt(link);
    return clock_ms() < link->grace_until;
}

struct pollfd link_flush(struct link *link)
{
    struct error ignored; /* a warden that has gone may have left its reason to be read */
    pthread_mutex_lock(&link->lock);
    stream_flush(&link->stream, &ignored);
    const struct pollfd awaited = { .fd = link->stream.fd, .events = stream_poll_events(&link->stream) };
    pthread_mutex_unlock(&link->lock);
    return awaited;
}

static int take_in(struct link *link, struct request *request, struct error *err)
{
    struct frame frame;
    int status = stream_fill(&link->stream, err);
    while (status >= 0 && (status = next_frame(link, &frame, err)) > 0)
        status = take_frame(link, request, &frame, err);
    return status;
}

/* Sends what it can, waits, and takes in what has come. */
static int exchange(struct link *link, struct request *request, int64_t deadline, struct error *err)
{
    const bool is_interrupted = interrupt_requested();
    if (is_interrupted && !allow_grace(link, request))
        return error_set(err, ECANCELED, "interrupted");
    struct pollfd awaited[] = { link_flush(link), { .fd = interrupt_fd(), .events = POLLIN } };
    if (clock_ms() >= deadline)
        return error_set(err, ETIMEDOUT, "the sandbox did not answer in time");
    poll(awaited, is_interrupted ? 1 : 2, clock_timeout_until(is_interrupted ? link->grace_until : deadline));
    return interrupt_requested() && !is_interrupted ? 0 : take_in(link, request, err);
}

static void keep_fault(struct link *link, const struct error *err)
{
    link->fault = *err;
    if (link->explain && (err->code == EPIPE || err->code == ETIMEDOUT))
        link->explain(link->box, &link->fault);
    leave_relays(link, &link->fault);
}

static bool advance(struct link *link, struct request *request, int64_t deadline)
{
    struct error err;
    if (link->fault.code == 0 && exchange(link, request, deadline, &err) < 0) {
        if (interrupt_requested()) /* the signal may have reached the warden too */
            error_describe(&err, ECANCELED, "interrupted");
        keep_fault(link, &err);
    }
    return link->fault.code == 0;
}

static int report(const struct error *failure, struct error *err)
{
    if (failure->code == 0)
        return 0;
    *err = *failure;
    return error_status(err);
}

int link_await_closing(struct link *link, int64_t deadline, struct error *err)
{
    while (!link->record_closed && advance(link, NULL, deadline))
        continue;
    return report(&link->fault, err);
}

/* Returns whether the channel has room for more. */
static bool queue(struct request *request, enum message type, const struct span *payload)
{
    struct link *link = request->link;
    pthread_mutex_lock(&link->lock);
    if (payload)
        stream_send(&link->stream, request->channel, type, *payload);
    bool room = stream_has_room(&link->stream, request->channel);
    pthread_mutex_unlock(&link->lock);
    return room;
}

void request_begin(struct request *request, enum message type, struct span payload)
{
    struct link *link = request->link;
    request->channel = link->next_channel++;
    request->is_command = type == MESSAGE_RUN;
    pthread_mutex_lock(&link->lock);
    stream_open_channel(&link->stream, request->channel);
    pthread_mutex_unlock(&link->lock);
    request->answered = payload.length > FRAME_LIMIT;
    if (request->answered)
        error_describe(&request->refusal, E2BIG, "a request to the sandbox is larger than %d bytes", FRAME_LIMIT);
    else
        queue(request, type, &payload);
}

void request_send(struct request *request, enum message type, struct span bytes)
{
    size_t sent = 0;
    while (!request->answered && request->link->fault.code == 0) {
        size_t left = bytes.length - sent;
        const struct span piece = { left ? bytes.data + sent : "", left < CHUNK_SIZE ? left : CHUNK_SIZE };
        bool room = queue(request, type, &piece);
        while (!room && !request->answered && advance(request->link, request, request->deadline))
            room = queue(request, type, NULL);
        sent += piece.length;
        if (sent == bytes.length)
            return;
    }
}

void request_post(struct request *request, enum message type, struct span payload)
{
    if (!request->answered)
        queue(request, type, &payload);
}

void request_set_aside(struct request *request, bool is_aside)
{
    struct link *link = request->link;
    link->lasting = is_aside ? request : NULL;
    pthread_mutex_lock(&link->lock);
    stream_hold_channel(&link->stream, request->channel, is_aside);
    pthread_mutex_unlock(&link->lock);
}

bool link_take_in(struct link *link)
{
    struct error err;
    if (link->fault.code == 0 && take_in(link, NULL, &err) < 0)
        keep_fault(link, &err);
    link_flush(link); /* the warden waits to hear that there is room for more */
    return link->fault.code == 0;
}

int request_take_in(struct request *request, struct error *err)
{
    struct link *link = request->link;
    if (link->fault.code == 0 && take_in(link, request, err) < 0)
        keep_fault(link, err);
    return report(link->fault.code ? &link->fault : &request->refusal, err);
}

int request_finish(struct request *request, struct error *err)
{
    struct link *link = request->link;
    while (!request->answered && advance(link, request, request->deadline))
        continue;
    pthread_mutex_lock(&link->lock);
    stream_close_channel(&link->stream, request->channel);
    pthread_mutex_unlock(&link->lock);
    if (link->grace_until && (request->is_command || request->refusal.code))
        return error_set(err, ECANCELED, "interrupted");
    return report(link->fault.code ? &link->fault : &request->refusal, err);
}
