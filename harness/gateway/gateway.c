#include "harness/gateway/gateway.h"

#include "harness/gateway/allowed.h"
#include "harness/gateway/amendments.h"
#include "harness/gateway/outbox.h"
#include "harness/gateway/passage.h"
#include "harness/models/calls.h"
#include "harness/models/relay.h"
#include "harness/models/settings.h"

struct gateway {
    struct model *model;
    struct endpoint *endpoint;
    struct server *server;
    struct translator *translator;
    struct ledger ledger;
    struct amendments amendments;
    struct outbox outbox;
    json_t *used_ids;
    json_t *toolless_replies; /* a set: the marks of those whose requests offered no tools */
};

struct exchange {
    struct gateway *gateway;
    struct client_request *request;
    struct admission admission;
    struct reading reading;
    size_t first_insertion; /* of the replies that were withheld from this request */
    struct reply reply;     /* the latest */
    json_t *response;       /* the same in the client's dialect; NULL if the API turned the request away */
    bool is_answered;
};

int gateway_open_limited(struct model *model, const struct server_limits *limits, struct gateway **out,
                         struct error *err)
{
    if (!model_url(model))
        return error_set(err, EINVAL, "an outside agent needs a model behind an API, which '%s' is not",
                         model_name(model));
    struct server *server = NULL;
    if (server_open(model, limits, &server, err) < 0)
        return error_status(err);
    struct endpoint *endpoint = model_endpoint(model);
    struct gateway *gateway = must_calloc(1, sizeof *gateway);
    *gateway = (struct gateway){
        .model = model,
        .endpoint = endpoint,
        .server = server,
        .translator = translator_new(endpoint_protocol(endpoint), endpoint_opening(endpoint)),
        .ledger = ledger_start(),
        .used_ids = must_have(json_object()),
        .toolless_replies = must_have(json_object()),
    };
    *out = gateway;
    return 0;
}

int gateway_open(struct model *model, struct gateway **out, struct error *err)
{
    return gateway_open_limited(model, &usual_server_limits, out, err);
}

void gateway_close(struct gateway *gateway)
{
    if (!gateway)
        return;
    server_close(gateway->server);
    translator_free(gateway->translator);
    ledger_drop(&gateway->ledger);
    amendments_drop(&gateway->amendments);
    outbox_drop(&gateway->outbox);
    json_decref(gateway->used_ids);
    json_decref(gateway->toolless_replies);
    free(gateway);
}

void gateway_serve(struct gateway *gateway, int fd)
{
    server_add(gateway->server, fd);
}

int gateway_fd(const struct gateway *gateway)
{
    return server_fd(gateway->server);
}

bool gateway_reply_was_heard(const struct gateway *gateway)
{
    const struct outbox *outbox = &gateway->outbox;
    const struct parcel *latest = outbox->count > 0 ? &outbox->parcels[outbox->count - 1] : NULL;
    return latest && latest->body && latest->was_heard;
}

static void fail(struct exchange *exchange, int status, const char *message)
{
    request_fail(exchange->request, &(struct api_error){ status, .message = message });
    exchange->is_answered = true;
}

static void turn_down(struct exchange *exchange)
{
    static const int statuses[] = {
        [REFUSED_MALFORMED] = 400, [REFUSED_MODEL] = 404, [REFUSED_PROVIDER_TOOL] = 403, [REFUSED_UNSUPPORTED] = 400
    };
    const struct objection *objection = &exchange->admission.objection;
    int status = exchange->request->fault.status;
    fail(exchange, status ? status : statuses[objection->kind], objection->text.data);
}

/* Returns false if there is nothing in it for the gateway's owner. */
static bool receive(struct exchange *exchange)
{
    struct gateway *gateway = exchange->gateway;
    struct admission *admission = &exchange->admission;
    *admission = admit(exchange->request, gateway->model);
    if (admission->objection.text.length == 0) {
        exchange->is_answered =
            request_is_abandoned(exchange->request) || outbox_resend(&gateway->outbox, exchange->request, admission);
        if (exchange->is_answered)
            return false;
        if (!ledger_read(&gateway->ledger, &admission->history, &exchange->reading))
            object_to(&admission->objection, REFUSED_MALFORMED, "more than %d messages have been sent", MOST_MESSAGES);
    }
    if (admission->objection.text.length > 0)
        turn_down(exchange);
    return true;
}

/* One request a call, so that a client that repeats itself cannot keep the owner from its clocks. */
struct exchange *gateway_take(struct gateway *gateway)
{
    struct client_request *request = server_take(gateway->server);
    if (!request)
        return NULL;
    scoped(exchange) struct exchange *exchange = must_calloc(1, sizeof *exchange);
    *exchange = (struct exchange){ gateway, request, .first_insertion = gateway->amendments.insertion_count };
    return receive(exchange) ? MOVE(exchange) : NULL;
}

static void forget_reply(struct exchange *exchange)
{
    reply_drop(&exchange->reply);
    json_decref(MOVE(exchange->response));
}

void exchange_free(struct exchange *exchange)
{
    if (!exchange)
        return;
    if (!exchange->is_answered) /* clients take this status as final, even those that retry a 400 */
        fail(exchange, 403, "The model is no longer available.");
    forget_reply(exchange);
    reading_drop(&exchange->reading);
    admission_drop(&exchange->admission);
    request_release(exchange->request);
    free(exchange);
}

const char *exchange_refusal(const struct exchange *exchange, enum gateway_refusal *kind)
{
    *kind = exchange->admission.objection.kind;
    return exchange->admission.objection.text.data;
}

size_t exchange_news(const struct exchange *exchange, const struct news **out)
{
    *out = exchange->reading.news;
    return exchange->reading.news_count;
}

bool exchange_offers_tools(const struct exchange *exchange)
{
    return json_array_size(json_object_get(exchange->admission.body, "tools")) > 0;
}

bool exchange_goes_on_without_tools(const struct exchange *exchange)
{
    const struct history *history = &exchange->admission.history;
    size_t end = exchange_offers_tools(exchange) ? 0 : history->count;
    while (end > 0 && history->items[end - 1].role != SAID_ASSISTANT)
        end--;
    return end > 0 && json_object_get(exchange->gateway->toolless_replies, exchange->reading.marks[end - 1].hex);
}

void exchange_replace(struct exchange *exchange, size_t index, struct span text)
{
    size_t place = exchange->reading.places[index];
    if (exchange->admission.history.items[place].role != SAID_ASSISTANT)
        amend_replace(&exchange->gateway->amendments, exchange->reading.marks[place], text);
}

static bool passes_through(const struct exchange *exchange)
{
    return dialect_protocol(exchange->request->dialect) == endpoint_protocol(exchange->gateway->endpoint);
}

/* The request as the model's API is to have it. */
static int compose(struct exchange *exchange, json_t **out, struct error *err)
{
    struct gateway *gateway = exchange->gateway;
    const struct dialect *dialect = exchange->request->dialect;
    scoped(json) json_t *amended = amend_request(&gateway->amendments, dialect, exchange->admission.body,
                                                 &exchange->admission.history, &exchange->reading);
    scoped(json) json_t *body = passes_through(exchange) ? pass_request(gateway->endpoint, amended) : NULL;
    if (!body && translate_request(gateway->translator, dialect, amended, endpoint_chosen_settings(gateway->endpoint),
                                   &body, err) < 0)
        return error_status(err);
    *out = settings_with_defaults(endpoint_protocol(gateway->endpoint), body);
    return 0;
}

static void take_answer(struct exchange *exchange, struct answer *answer)
{
    struct gateway *gateway = exchange->gateway;
    const struct dialect *dialect = exchange->request->dialect;
    const char *id_characters = dialect_protocol(dialect)->id_characters;
    reply_check_calls(&answer->reply, gateway->used_ids,
                      id_characters ? id_characters : endpoint_protocol(gateway->endpoint)->id_characters);
    exchange->reply = reply_copy(&answer->reply);
    scoped(json) json_t *body = answer->body;
    const json_t *request = exchange->admission.body;
    if (!body)
        return;
    if (!passes_through(exchange))
        exchange->response = translate_reply(gateway->translator, dialect, request, body, &answer->reply);
    else if (json_object_size(body) == 0) /* the server could not parse what the model wrote, and quoted it */
        exchange->response = dialect_write_reply(dialect, request, &answer->reply);
    else
        dialect_mend_reply(dialect, exchange->response = MOVE(body), &answer->reply);
}

int exchange_ask(struct exchange *exchange, struct meter meter, int64_t deadline, struct reply *out, struct error *err)
{
    forget_reply(exchange);
    scoped(json) json_t *body = NULL;
    if (compose(exchange, &body, err) < 0) {
        fail(exchange, 400, err->text);
        return 0;
    }
    bool is_own = passes_through(exchange);
    bool takes_betas = is_own && exchange->request->dialect == &anthropic_dialect;
    scoped(heap) char *betas = takes_betas ? allowed_betas(buffer_text(&exchange->request->betas)) : NULL;
    /* A client that speaks the protocol decides for itself what is cached. */
    const struct foreign foreign = { betas, .may_ask_to_cache = !is_own };
    struct answer answer;
    int status =
        model_relay(exchange->gateway->model, &(struct relayed){ body, foreign, meter, deadline }, &answer, err);
    if (status == -EBADMSG)
        fail(exchange, 400, err->text);
    if (status < 0)
        return status == -EBADMSG ? 0 : status;
    take_answer(exchange, &answer);
    *out = answer.reply;
    return 1;
}

void exchange_withhold(struct exchange *exchange, const struct span *results, size_t count)
{
    const struct dialect *dialect = exchange->request->dialect;
    if (exchange->response && count >= exchange->reply.call_count && count > 0)
        amend_insert(&exchange->gateway->amendments, dialect, &exchange->admission.history, &exchange->reading,
                     dialect_write_aside(dialect, exchange->response, &exchange->reply, results));
    forget_reply(exchange);
}

bool exchange_deliver(struct exchange *exchange)
{
    struct gateway *gateway = exchange->gateway;
    const struct reply *reply = &exchange->reply;
    struct parcel parcel = { MOVE(exchange->response), .is_context_full = reply->end == REPLY_CONTEXT_FULL };
    if (parcel.body) {
        const struct digest mark = ledger_add_reply(&gateway->ledger, reply);
        amend_tie(&gateway->amendments, exchange->first_insertion, mark, reply->call_count > 0);
        if (!exchange_offers_tools(exchange))
            json_object_set_new(gateway->toolless_replies, mark.hex, json_true());
    } else {
        parcel.error = must_strdup(buffer_text(&reply->text));
    }
    exchange->is_answered = true;
    return outbox_send(&gateway->outbox, exchange->request, &exchange->admission, parcel);
}
