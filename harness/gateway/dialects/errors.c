/* Errors, as each API words them. */
#include "harness/gateway/dialects/speech.h"

/* Some clients know a full context only by the vendor's words. */
static json_t *message_of(const struct api_error *error, const char *if_context_full)
{
    scoped(buffer) struct buffer text = { 0 };
    if (error->is_context_full && !span_contains(span_of(error->message), span_of(if_context_full)))
        buffer_printf(&text, "%s: ", if_context_full);
    buffer_puts(&text, error->message ? error->message : "");
    return buffer_json(&text);
}

static const char *openai_code(const struct api_error *error)
{
    if (error->is_context_full)
        return "context_length_exceeded";
    return error->status == 429 ? "rate_limit_exceeded" : error->status >= 500 ? "server_error" : NULL;
}

static json_t *openai_error(const struct api_error *error)
{
    return must_have(json_pack(
        "{so ss sn ss?}", "message", message_of(error, "This model's maximum context length is exceeded"), "type",
        error->status >= 500 ? "server_error" : "invalid_request_error", "param", "code", openai_code(error)));
}

/* Takes over `body`. */
static void write_error(struct buffer *out, const char *event, json_t *body, bool in_stream)
{
    if (in_stream)
        event_write(out, event, json_incref(body));
    else
        json_write(out, must_have(body));
    json_decref(body);
}

void chat_write_error(struct buffer *out, const struct api_error *error, bool in_stream)
{
    write_error(out, NULL, json_pack("{so}", "error", openai_error(error)), in_stream);
}

/* The SDK's type for the event is flat, yet it raises an exception only for one that nests an error. This is both. */
void responses_write_error(struct buffer *out, const struct api_error *error, bool in_stream)
{
    scoped(json) json_t *nested = openai_error(error);
    json_t *body = object_copy(in_stream ? nested : NULL);
    if (in_stream)
        json_object_update_new(body, json_pack("{ss si}", "type", "error", "sequence_number", 0));
    json_object_set(body, "error", nested);
    write_error(out, "error", body, in_stream);
}

static const char *anthropic_type(int status)
{
    static const struct {
        int status;
        const char *type;
    } types[] = {
        { 401, "authentication_error" }, { 402, "billing_error" },     { 403, "permission_error" },
        { 404, "not_found_error" },      { 413, "request_too_large" }, { 429, "rate_limit_error" },
        { 504, "timeout_error" },        { 529, "overloaded_error" },
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].status == status)
            return types[i].type;
    return status >= 500 ? "api_error" : "invalid_request_error";
}

void anthropic_write_error(struct buffer *out, const struct api_error *error, bool in_stream)
{
    write_error(out, "error",
                json_pack("{ss s{ss so}}", "type", "error", "error", "type", anthropic_type(error->status), "message",
                          message_of(error, "prompt is too long")),
                in_stream);
}
