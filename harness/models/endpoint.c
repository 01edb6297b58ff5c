#include "harness/models/endpoint.h"

#include "base/clock.h"
#include "harness/models/attempt.h"
#include "harness/models/gate.h"
#include "harness/models/settings.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    USUAL_STALL_TIMEOUT_MS = 5 * 60 * 1000,
    IDLENESS_IN_STALLS = 6,
    MOST_DOUBLINGS_OF_STALL = 3,
    MOST_DRAWS = 3, /* of a reply that comes out malformed */
    HTTP_FORBIDDEN = 403,
};

struct endpoint {
    struct target target;
    struct opening opening;
    struct gate *gate;
    char *label; /* for the operator */
    void (*notify)(const char *text);
    int64_t stall_timeout_ms;
    atomic_int usual_doublings; /* of that, since this model has been seen to think in silence for longer */
    atomic_bool streams, asks_to_cache;
    atomic_bool has_streamed; /* a request for a stream got a reply */
    atomic_bool has_lacked_rate;

    pthread_mutex_t lock;
    struct http_client **idle; /* under the lock, with their connections open */
    size_t idle_count;
};

/* One request, through all its attempts. */
struct exchange {
    struct endpoint *endpoint;
    struct attempt attempt;
    struct pass pass;
    int64_t asked_at;
    int doublings; /* of the timeout on a stall */
};

int endpoint_open(const struct vendor *vendor, const char *name, const struct model_options *options,
                  struct endpoint **out, struct error *err)
{
    struct endpoint *endpoint = must_calloc(1, sizeof *endpoint);
    struct target *target = &endpoint->target;
    pthread_mutex_init(&endpoint->lock, NULL);
    endpoint->label = must_format("%s/%s", vendor->name, name);
    if (route_open(&target->route, vendor, name, options, err) < 0 ||
        settings_parse(vendor, options, &target->chosen_settings, err) < 0 ||
        gate_open(endpoint->label, target->route.shown_url, options, &endpoint->gate, err) < 0) {
        endpoint_free(endpoint);
        return error_status(err);
    }
    target->protocol = vendor->protocol;
    target->settings = settings_with_defaults(vendor->protocol, target->chosen_settings);
    target->states_cost = vendor->states_cost;
    if (options->prices) {
        target->prices = must_calloc(1, sizeof *target->prices);
        *target->prices = *options->prices;
    }
    endpoint->opening =
        (struct opening){ .model = name, .provider = vendor->name, .is_at_vendor = target->route.is_at_vendor };
    endpoint->stall_timeout_ms = options->stall_timeout_ms > 0 ? options->stall_timeout_ms : USUAL_STALL_TIMEOUT_MS;
    endpoint->notify = options->notify;
    endpoint->streams = !options->unstreamed;
    endpoint->asks_to_cache = vendor->protocol->cache_members && !json_object_get(target->settings, "cache_control");
    *out = endpoint;
    return 0;
}

void endpoint_free(struct endpoint *endpoint)
{
    if (!endpoint)
        return;
    gate_free(endpoint->gate);
    free(endpoint->label);
    route_drop(&endpoint->target.route);
    json_decref(endpoint->target.settings);
    json_decref(endpoint->target.chosen_settings);
    free(endpoint->target.prices);
    for (size_t i = 0; i < endpoint->idle_count; i++)
        http_client_free(endpoint->idle[i]);
    free((void *)endpoint->idle);
    pthread_mutex_destroy(&endpoint->lock);
    free(endpoint);
}

struct key_status endpoint_key(const struct endpoint *endpoint)
{
    const struct route *route = &endpoint->target.route;
    return (struct key_status){ route->key_source, route->has_key && !route->lacks_key, route->lacks_key };
}

const char *endpoint_url(const struct endpoint *endpoint)
{
    return endpoint->target.route.shown_url;
}

const json_t *endpoint_settings(const struct endpoint *endpoint)
{
    return endpoint->target.settings;
}

const json_t *endpoint_chosen_settings(const struct endpoint *endpoint)
{
    return endpoint->target.chosen_settings;
}

const struct protocol *endpoint_protocol(const struct endpoint *endpoint)
{
    return endpoint->target.protocol;
}

struct opening endpoint_opening(const struct endpoint *endpoint)
{
    return endpoint->opening;
}

/* The one that was used last, whose connection is the likeliest to be open still. */
static struct http_client *borrow_client(struct endpoint *endpoint)
{
    pthread_mutex_lock(&endpoint->lock);
    struct http_client *client = endpoint->idle_count > 0 ? endpoint->idle[--endpoint->idle_count] : NULL;
    pthread_mutex_unlock(&endpoint->lock);
    return client ? client : http_client_new();
}

static void return_client(struct endpoint *endpoint, struct http_client *client)
{
    pthread_mutex_lock(&endpoint->lock);
    *ARRAY_PUSH(endpoint->idle, endpoint->idle_count) = client;
    pthread_mutex_unlock(&endpoint->lock);
}

static bool falls_back(struct endpoint *endpoint, const struct error *err)
{
    if (endpoint->has_streamed)
        return false;
    if (atomic_exchange(&endpoint->streams, false) && endpoint->notify) {
        scoped(heap) char *text =
            must_format("%s will not stream (%s); going on unstreamed", endpoint->label, err->text);
        endpoint->notify(text);
    }
    return true;
}

static void stop_asking_to_cache(struct endpoint *endpoint, const struct error *err)
{
    if (!atomic_exchange(&endpoint->asks_to_cache, false) || !endpoint->notify)
        return;
    scoped(heap) char *text = must_format("%s refuses to cache prompts (%s); each turn now pays for its whole history",
                                          endpoint->label, err->text);
    endpoint->notify(text);
}

/* Only a reply shows which kinds of tokens a server counts. */
static void tell_of_missing_rate(struct endpoint *endpoint, const struct usage *usage)
{
    const struct prices *prices = endpoint->target.prices;
    const char *rate = prices && isnan(usage->cost_usd) ? usage_missing_rate(usage, prices) : NULL;
    if (!rate || !endpoint->notify || atomic_exchange(&endpoint->has_lacked_rate, true))
        return;
    scoped(heap) char *text = must_format(
        "%s counts %s tokens, but its prices have none for them, so its cost is unknown", endpoint->label, rate);
    endpoint->notify(text);
}

static int send_once(struct exchange *exchange, struct answer *out, struct setback *setback, struct error *err)
{
    struct endpoint *endpoint = exchange->endpoint;
    struct attempt *attempt = &exchange->attempt;
    const struct foreign *foreign = attempt->question->foreign;
    attempt->streams = endpoint->streams;
    attempt->asks_to_cache = endpoint->asks_to_cache && (!foreign || foreign->may_ask_to_cache);
    int64_t delayed = clock_ms() - exchange->asked_at;
    int status = attempt_make(attempt, out, setback, err);
    if (status == 0) {
        endpoint->has_streamed |= attempt->streams;
        out->reply.delayed_ms = delayed;
        tell_of_missing_rate(endpoint, &out->reply.usage);
        if (attempt->streams && out->longest_silence_ms > endpoint->stall_timeout_ms << endpoint->usual_doublings)
            endpoint->usual_doublings = exchange->doublings;
    }
    return status;
}

/* What is mended on the spot costs neither an attempt nor a wait. */
static int send_mending(struct exchange *exchange, struct answer *out, struct setback *setback, struct error *err)
{
    struct endpoint *endpoint = exchange->endpoint;
    exchange->attempt.client = borrow_client(endpoint);
    int status = send_once(exchange, out, setback, err);
    if (setback->kind == SETBACK_STALE)
        status = send_once(exchange, out, setback, err);
    if (setback->kind == SETBACK_NO_CACHING && exchange->attempt.asks_to_cache) {
        stop_asking_to_cache(endpoint, err);
        status = send_once(exchange, out, setback, err);
    }
    if (setback->kind == SETBACK_NO_STREAM && exchange->attempt.streams && falls_back(endpoint, err))
        status = send_once(exchange, out, setback, err);
    return_client(endpoint, MOVE(exchange->attempt.client));
    return status;
}

/* Once a model has replied, its URL and settings are known to be good. Until then, not even its silence is its own. */
static int restate(const struct exchange *exchange, struct setback *setback, struct error *err)
{
    const struct pass *pass = &exchange->pass;
    const bool is_foreign = exchange->attempt.question->foreign;
    if (setback->kind == SETBACK_SETUP && !pass->has_replied) {
        err->code = EACCES;
    } else if (setback->kind == SETBACK_SETUP && setback->status == HTTP_NOT_FOUND) {
        setback->kind = SETBACK_FAULT; /* a gateway has lost the server behind it */
        err->code = EAGAIN;
    } else if (err->code == ETIME && !pass->has_replied && setback->status == 0 && pass->trouble.strikes > 0) {
        err->code = EAGAIN;
    } else if (err->code == EIO && is_foreign && failure_may_be_of_content(setback->status)) {
        err->code = EBADMSG;
    } else if (err->code == EACCES && is_foreign && pass->has_replied &&
               (setback->status == HTTP_FORBIDDEN || setback->status == HTTP_NOT_FOUND)) {
        err->code = EIO; /* it may be what this client asked for that is barred, and the next requests will tell */
    }
    return error_status(err);
}

/* Returns as gate_leave does. */
static int take_turn(struct exchange *exchange, struct answer *out, struct error *err)
{
    struct endpoint *endpoint = exchange->endpoint;
    struct attempt *attempt = &exchange->attempt;
    struct pass *pass = &exchange->pass;
    if (gate_enter(endpoint->gate, pass, err) < 0)
        return error_status(err);
    attempt->silence_ms = endpoint->stall_timeout_ms << exchange->doublings;
    attempt->idleness_ms = most(attempt->silence_ms, endpoint->stall_timeout_ms * IDLENESS_IN_STALLS);
    attempt->doubts_silence = pass->has_replied && (pass->is_failing || pass->trouble.strikes > 0);

    struct setback setback;
    int status = send_mending(exchange, out, &setback, err);
    exchange->doublings += setback.kind == SETBACK_STALL && exchange->doublings < MOST_DOUBLINGS_OF_STALL;
    status = status < 0 ? restate(exchange, &setback, err) : 0;
    if (status == -EAGAIN && pass->trouble.failures == 0)
        pass->trouble.request = digest_of(span_of_buffer(attempt->question->request));
    return gate_leave(endpoint->gate, pass, status, &setback, err);
}

static int draw_reply(struct endpoint *endpoint, const struct question *question, struct answer *out, struct error *err)
{
    struct exchange exchange = { endpoint, .asked_at = clock_ms(), .doublings = endpoint->usual_doublings };
    exchange.attempt = (struct attempt){
        .target = &endpoint->target,
        .question = question,
        .allowed_ms = question->deadline ? question->deadline - exchange.asked_at : INT64_MAX,
        .cancel_fd = gate_stop_fd(endpoint->gate),
    };
    int status = 0;
    while ((status = take_turn(&exchange, out, err)) > 0)
        continue;
    gate_end(endpoint->gate, &exchange.pass);
    return status;
}

/* A malformed reply is no outage: it is billed, its time is the model's, and the last draw stands. */
int endpoint_ask(struct endpoint *endpoint, const struct question *question, struct answer *out, struct error *err)
{
    struct question again = *question;
    int64_t delayed_ms = 0;
    for (int draws = 1;; draws++) {
        struct answer answer = { 0 };
        if (draw_reply(endpoint, &again, &answer, err) < 0)
            return error_status(err);
        answer.reply.delayed_ms = delayed_ms += answer.reply.delayed_ms;
        if (!answer.reply.is_malformed || draws == MOST_DRAWS) {
            *out = answer;
            return 0;
        }
        again.deadline = question->deadline ? question->deadline + delayed_ms : 0;
        answer_drop(&answer);
    }
}
