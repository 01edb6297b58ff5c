#include "harness/gateway/admission.h"

#include "harness/gateway/allowed.h"
#include "harness/gateway/routes.h"

enum { NAME_SHOWN = 100 };

static json_t *parse(const struct client_request *request, struct objection *objection)
{
    if (request->fault.status)
        object_to(objection, REFUSED_MALFORMED, "%s", request->fault.message);
    if (request->glance.depth > MOST_JSON_DEPTH)
        object_to(objection, REFUSED_MALFORMED, "the body is nested more than %d deep", MOST_JSON_DEPTH);
    if (request->glance.values > MOST_JSON_VALUES)
        object_to(objection, REFUSED_MALFORMED, "the body holds more than %d values", MOST_JSON_VALUES);
    if (objection->text.length > 0)
        return NULL;
    scoped(json) json_t *body = NULL;
    struct error err;
    if (json_parse(span_of_buffer(&request->body), &body, &err) < 0)
        object_to(objection, REFUSED_MALFORMED, "the body is %s", err.text);
    else if (!json_is_object(body))
        object_to(objection, REFUSED_MALFORMED, "the body is not a JSON object");
    return json_is_object(body) ? MOVE(body) : NULL;
}

static void check_model(const json_t *body, const struct model *model, struct objection *objection)
{
    const struct span name = json_get_span(body, "model"), shown = span_head(name, NAME_SHOWN);
    if (name.length == 0)
        object_to(objection, REFUSED_MALFORMED, "model: a name is required; use '%s'", gateway_model_name(model));
    else if (!names_the_model(name, model))
        object_to(objection, REFUSED_MODEL, "model: '%.*s' is not available; the only model is '%s'", (int)shown.length,
                  shown.data, gateway_model_name(model));
}

/* Whether the API is asked to stream is the operator's choice. */
static void take_streaming(struct admission *admission, const struct glance *glance)
{
    const json_t *stream = json_object_get(admission->body, "stream");
    if ((stream && !json_is_boolean(stream)) || json_is_true(stream) != glance->streams)
        object_to(&admission->objection, REFUSED_MALFORMED,
                  "stream: expected true or false, under a name without escapes");
    admission->stream_options = json_incref(json_object_get(admission->body, "stream_options"));
    json_object_del(admission->body, "stream");
    json_object_del(admission->body, "stream_options");
}

static int hash_piece(const char *piece, size_t length, void *hasher)
{
    hasher_add(hasher, (struct span){ piece, length });
    return 0;
}

static struct digest digest_request(const struct dialect *dialect, const json_t *body)
{
    struct hasher hasher = hasher_start();
    hasher_add_field(&hasher, span_of(dialect_protocol(dialect)->path));
    json_dump_callback(body, hash_piece, &hasher, JSON_COMPACT);
    return hasher_finish(&hasher);
}

struct admission admit(const struct client_request *request, const struct model *model)
{
    const struct dialect *dialect = request->dialect;
    struct admission admission = { 0 };
    struct objection *objection = &admission.objection;
    json_t *body = admission.body = parse(request, objection);
    if (!body)
        return admission;
    check_model(body, model, objection);
    shape_apply(dialect == &chat_dialect        ? allowed_in_chat
                : dialect == &responses_dialect ? allowed_in_responses
                                                : allowed_in_messages,
                body, objection);
    take_streaming(&admission, &request->glance);
    if (objection->text.length > 0)
        return admission;
    admission.digest = digest_request(dialect, body);
    struct error err;
    if (history_read(dialect, body, &admission.history, &err) < 0)
        object_to(objection, REFUSED_MALFORMED, "%s", err.text);
    return admission;
}

void admission_drop(struct admission *admission)
{
    buffer_drop(&admission->objection.text);
    history_drop(&admission->history);
    json_decref(admission->body);
    json_decref(admission->stream_options);
}
