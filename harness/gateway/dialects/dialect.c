#include "harness/gateway/dialects/speech.h"

#include "base/hash.h"
#include "harness/models/calls.h"

const struct protocol *dialect_protocol(const struct dialect *dialect)
{
    return dialect->protocol;
}

const char *dialect_keep_alive(const struct dialect *dialect)
{
    return dialect->keep_alive;
}

void dialect_write_stream(struct buffer *out, const struct dialect *dialect, const json_t *request, const json_t *body)
{
    dialect->write_stream(out, request, body);
}

void dialect_write_error(struct buffer *out, const struct dialect *dialect, const struct api_error *error,
                         bool in_stream)
{
    dialect->write_error(out, error, in_stream);
}

void dialect_mend_reply(const struct dialect *dialect, json_t *body, const struct reply *reply)
{
    dialect->mend_reply(body, reply);
}

json_t *dialect_write_reply(const struct dialect *dialect, const json_t *request, const struct reply *reply)
{
    return must_have(dialect->write_reply(&(struct telling){ request, .reply = reply }));
}

json_t *dialect_write_aside(const struct dialect *dialect, const json_t *body, const struct reply *reply,
                            const struct span *results)
{
    const struct protocol *protocol = dialect->protocol;
    json_t *items = must_have(json_array());
    protocol->add_reply(items, body, reply);
    if (reply->call_count == 0)
        protocol->add_user(items, text_or_note(results[0], NO_MESSAGE));
    for (size_t i = 0; i < reply->call_count; i++) {
        const struct call_name call = { reply->calls[i].id, call_replayed_name(&reply->calls[i]) };
        protocol->add_result(items, &call, text_or_note(results[i], NO_OUTPUT), true);
    }
    if (dialect->mend_aside)
        dialect->mend_aside(items);
    return items;
}

json_t *text_or_note(struct span text, const char *if_blank)
{
    return json_text(protocol_is_blank(text) ? span_of(if_blank) : text);
}

bool member_is_set(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

void member_fill(json_t *object, const char *key, json_t *value)
{
    if (!member_is_set(object, key))
        json_object_set(object, key, value);
    json_decref(value);
}

json_t *object_copy(const json_t *object)
{
    return must_have(json_is_object(object) ? json_copy((json_t *)object) : json_object());
}

json_t *random_id(const char *prefix)
{
    char digits[24 + 1];
    random_hex(digits, sizeof digits - 1);
    return must_have(json_sprintf("%s%s", prefix, digits));
}

json_t *telling_model(const struct telling *telling)
{
    const char *served = telling->reply->model_served;
    return json_text(served ? span_of(served) : json_get_span(telling->request, "model"));
}

json_t *buffer_json(const struct buffer *text)
{
    return json_text(span_of_buffer(text));
}

/* A call without arguments has an empty object, since clients parse what they get. */
json_t *call_arguments(const struct tool_call *call)
{
    return text_or_note(span_of_buffer(&call->arguments), "{}");
}

void event_write(struct buffer *out, const char *name, json_t *data)
{
    if (name)
        buffer_printf(out, "event: %s\n", name);
    buffer_puts(out, "data: ");
    json_write(out, must_have(data));
    buffer_puts(out, "\n\n");
    json_decref(data);
}

json_t *openai_write_usage(const struct usage *usage, const char *input, const char *output)
{
    if (usage->input_tokens < 0 || usage->output_tokens < 0)
        return NULL;
    return must_have(json_pack("{s+I s+I sI s+{sI sI} s+{sI}}", input, "_tokens", (json_int_t)usage->input_tokens,
                               output, "_tokens", (json_int_t)usage->output_tokens, "total_tokens",
                               (json_int_t)usage->input_tokens + usage->output_tokens, input, "_tokens_details",
                               "cached_tokens", (json_int_t)usage->cache_read_tokens, "cache_write_tokens",
                               (json_int_t)usage->cache_write_tokens, output, "_tokens_details", "reasoning_tokens",
                               (json_int_t)usage->reasoning_tokens));
}
