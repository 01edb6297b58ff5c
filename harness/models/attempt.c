#include "harness/models/attempt.h"

#include "base/clock.h"
#include "base/units.h"
#include "harness/models/pulse.h"
#include "harness/models/reader.h"
#include "harness/models/response.h"
#include "harness/models/secrets.h"

enum {
    RESPONSE_LIMIT = 32 << 20,
    LONGEST_REQUEST_MS = 6 * 60 * 60 * 1000,
    DOUBTS_IN_STALL = 10,
    STALE_WITHIN_MS = 2000, /* a connection that closes later had taken the request */
};

struct flight {
    struct http_stream stream;
    const struct attempt *attempt;
    struct reader *reader;
    struct pulse pulse;
    size_t sent;
    int64_t started_at, due_at;
    int64_t heard_at, progressed_at;
    int64_t longest_silence_ms;
};

static int64_t stall_time(const struct flight *flight)
{
    const struct attempt *attempt = flight->attempt;
    int64_t idle_at = least(flight->progressed_at + attempt->idleness_ms, flight->started_at + LONGEST_REQUEST_MS);
    return attempt->streams ? least(idle_at, flight->heard_at + attempt->silence_ms) : idle_at;
}

/* Silence at the deadline may be an outage's, which must not count against the model. What comes next will show. */
static bool waits_and_sees(const struct flight *flight)
{
    const struct attempt *attempt = flight->attempt;
    int64_t silence = flight->due_at - flight->progressed_at;
    return silence > 0 && (attempt->doubts_silence || silence >= attempt->silence_ms / DOUBTS_IN_STALL);
}

static bool is_too_slow(const struct flight *flight)
{
    return clock_ms() >= flight->due_at && !waits_and_sees(flight);
}

static void set_deadline(struct flight *flight)
{
    flight->stream.deadline = least(stall_time(flight), waits_and_sees(flight) ? INT64_MAX : flight->due_at);
}

static int receive(struct http_stream *stream, struct span bytes, struct error *err)
{
    struct flight *flight = (struct flight *)stream;
    int64_t now = clock_ms();
    flight->longest_silence_ms = most(flight->longest_silence_ms, now - flight->heard_at);
    flight->heard_at = now;
    if (pulse_feed(&flight->pulse, bytes))
        flight->progressed_at = flight->heard_at;
    set_deadline(flight);
    return reader_feed(flight->reader, bytes, err);
}

/* The caller frees the list alone. */
static const char **list_headers(const struct attempt *attempt)
{
    const struct route *route = &attempt->target->route;
    const struct foreign *foreign = attempt->question->foreign;
    const char **headers = must_calloc(route->header_count + 1, sizeof *headers);
    size_t count = 0;
    for (; route->headers[count]; count++)
        headers[count] = route->headers[count];
    headers[count] = foreign ? foreign->header : NULL;
    return headers;
}

static int send_request(struct flight *flight, struct http_response *response, struct error *err)
{
    const struct attempt *attempt = flight->attempt;
    const struct route *route = &attempt->target->route;
    struct buffer *body = attempt->question->request;
    size_t length = body->length;
    const struct protocol *protocol = attempt->target->protocol;
    buffer_printf(body, "%s%s}", attempt->asks_to_cache ? protocol->cache_members : "",
                  attempt->streams ? protocol->stream_members : "");
    scoped(heap) const char **headers = list_headers(attempt);
    const struct http_request request = {
        .url = attempt->streams ? route->stream_url : route->url,
        .headers = headers,
        .body = span_of_buffer(body),
        .path = route->path,
        .stream = &flight->stream,
    };
    flight->sent = body->length;
    flight->started_at = flight->heard_at = flight->progressed_at = clock_ms();
    flight->due_at = flight->started_at + least(attempt->allowed_ms, INT64_MAX - flight->started_at);
    set_deadline(flight);
    int status = http_post(attempt->client, &request, response, err);
    buffer_resize(body, length);
    response->status = flight->stream.status;
    return status;
}

static int take_timeout(const struct flight *flight, struct setback *setback, struct error *err)
{
    if (is_too_slow(flight))
        return error_set(err, ETIME, "no response came in time");
    setback->kind = SETBACK_STALL;
    return error_set(err, EAGAIN, "the response stalled, with no progress for %s; --stall-timeout allows longer",
                     units_duration((double)(clock_ms() - flight->progressed_at) / 1e3).text);
}

/* Restates a failure of http_post. */
static int take_silence(const struct flight *flight, struct setback *setback, struct error *err)
{
    switch (err->code) {
    case ETIME:
        return take_timeout(flight, setback, err);
    case EKEYREJECTED:
        err->code = EACCES;
        return error_wrap(err, "the certificate is not trusted; if a private CA signed it, name that with --ca-file");
    case EPERM:
        err->code = EACCES;
        return error_wrap(err, PROXY_ADVICE);
    case EHOSTUNREACH:
        setback->kind = SETBACK_UNREACHABLE;
        break;
    case ESTALE:
        setback->kind = clock_ms() - flight->started_at < STALE_WITHIN_MS ? SETBACK_STALE : SETBACK_FAULT;
        break;
    case EIO:
        setback->kind = SETBACK_FAULT;
        break;
    default:
        return error_status(err);
    }
    err->code = EAGAIN;
    return -EAGAIN;
}

static size_t written_bytes(const struct reply *reply)
{
    size_t bytes = reply->text.length + reply->reasoning.length;
    for (size_t i = 0; i < reply->call_count; i++)
        bytes += span_of(reply->calls[i].name).length + reply->calls[i].arguments.length;
    return bytes;
}

/* Servers and gateways write 0 for what they do not know. No request is empty. */
static void doubt_zeros(struct usage *usage, const struct target *target)
{
    if (usage->input_tokens == 0) {
        usage->input_tokens = -1;
        usage->output_tokens = usage->output_tokens > 0 ? usage->output_tokens : -1;
    }
    if (usage->cost_usd == 0 && !target->states_cost)
        usage->cost_usd = NAN;
}

/* Fills in the cost and the estimate. */
static void price(struct request_report *report, const struct flight *flight, int64_t tokens_written)
{
    const struct prices *prices = flight->attempt->target->prices;
    if (report->end == REQUEST_TURNED_AWAY)
        report->usage = (struct usage){ 0 };
    else
        doubt_zeros(&report->usage, flight->attempt->target);
    struct usage *estimate = &report->estimate;
    *estimate = report->usage;
    int64_t cached = estimate->cache_read_tokens + estimate->cache_write_tokens;
    if (estimate->input_tokens < 0)
        estimate->input_tokens = most(tokens_in(flight->sent), cached);
    else if (estimate->input_tokens < cached) /* a gateway has passed on Anthropic's count, which leaves those out */
        estimate->input_tokens += cached;
    if (estimate->output_tokens < 0 || report->end == REQUEST_BROKEN) /* a stream's count lags behind */
        estimate->output_tokens = most(estimate->output_tokens, tokens_written);
    if (isnan(report->usage.cost_usd)) {
        report->usage.cost_usd = usage_cost(&report->usage, prices);
        estimate->cost_usd = usage_likely_cost(estimate, prices);
    }
}

static bool is_error_status(int status)
{
    return status >= 300;
}

static struct request_report report_answer(const struct flight *flight, struct answer *answer)
{
    struct reply *reply = &answer->reply;
    int status = flight->stream.status;
    struct request_report report = { REQUEST_ANSWERED, status, .usage = reply->usage };
    if (!answer->body && (is_error_status(status) || reply->end == REPLY_CONTEXT_FULL))
        report.end = REQUEST_TURNED_AWAY;
    price(&report, flight, answer->body ? tokens_in(written_bytes(reply)) : pulse_tokens(&flight->pulse));
    answer->longest_silence_ms = flight->longest_silence_ms;
    reply->usage = report.usage;
    reply->estimate = report.estimate;
    secrets_scrub_reply(reply);
    secrets_scrub_body(answer->body);
    return report;
}

static struct request_report report_failure(const struct flight *flight, const struct received *received,
                                            const struct setback *setback, struct error *err)
{
    scoped(buffer) struct buffer redacted = { 0 };
    scoped(buffer) struct buffer shown = { 0 };
    secrets_redact(&redacted, span_of(err->text));
    text_for_terminal(&shown, span_of_buffer(&redacted), TEXT_ONE_LINE);
    error_describe(err, err->code, "%s", buffer_text(&shown));

    int status = flight->stream.status;
    bool is_free = is_error_status(status) || !flight->stream.was_sent || setback->kind == SETBACK_STALE;
    struct request_report report = { is_free ? REQUEST_TURNED_AWAY : REQUEST_BROKEN, status, received->usage,
                                     .fault = err->text };
    price(&report, flight, pulse_tokens(&flight->pulse));
    return report;
}

int attempt_make(const struct attempt *attempt, struct answer *out, struct setback *setback, struct error *err)
{
    const struct meter *meter = &attempt->question->meter;
    *setback = (struct setback){ .wait_ms = -1 };
    if (meter->begin && meter->begin(meter->context, err) < 0)
        return error_status(err);

    scoped(reader) struct reader *reader = reader_start(attempt->target->protocol, RESPONSE_LIMIT);
    struct flight flight = { { receive, .cancel_fd = attempt->cancel_fd }, attempt, .reader = reader };
    scoped(http_response) struct http_response response = { 0 };
    int status = send_request(&flight, &response, err);
    scoped(received) struct received received = reader_finish(reader);
    setback->status = response.status;

    /* What is whole has been paid for, however its connection ended. */
    bool is_whole = (received.body && !received.is_cut_short) || is_error_status(response.status);
    if (status == 0 || (is_whole && (status == -EIO || status == -ETIME)))
        status = response_take(attempt, &response, &received, out, setback, err);
    else
        status = take_silence(&flight, setback, err);

    const struct request_report report =
        status == 0 ? report_answer(&flight, out) : report_failure(&flight, &received, setback, err);
    if (meter->end)
        meter->end(meter->context, &report);
    if (status < 0 || flight.progressed_at < flight.due_at)
        return status;
    answer_drop(out); /* it was waited for only to see whose fault that was */
    return error_set(err, ETIME, "no response came in time");
}
