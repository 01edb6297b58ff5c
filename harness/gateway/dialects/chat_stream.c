/* A whole reply of Chat Completions, as a stream. */
#include "harness/gateway/dialects/speech.h"

/* Takes over `choice`, which may be NULL. `head` has what every chunk repeats. */
static void write_chunk(struct buffer *out, const json_t *head, json_t *choice)
{
    json_t *chunk = object_copy(head);
    json_object_set_new(chunk, "choices", json_pack("[o*]", choice));
    event_write(out, NULL, chunk);
}

/* Takes over `delta`. */
static void write_delta(struct buffer *out, const json_t *head, json_t *delta)
{
    write_chunk(out, head, must_have(json_pack("{si so sn}", "index", 0, "delta", delta, "finish_reason")));
}

/* Clients merge the entries of a list that share an index, so each must have its own. */
static json_t *kept_apart(json_t *value)
{
    if (!member_is_set(json_array_get(value, 0), "index"))
        return json_incref(value);
    json_t *list = must_have(json_array());
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_t *entry = object_copy(json_array_get(value, i));
        json_object_set_new(entry, "index", json_integer((json_int_t)i));
        json_array_append_new(list, entry);
    }
    return list;
}

static void write_call(struct buffer *out, const json_t *head, const json_t *call, size_t index)
{
    json_t *opening = object_copy(call), *arguments = json_object_get(json_object_get(call, "function"), "arguments");
    json_object_set_new(opening, "index", json_integer((json_int_t)index));
    if (json_is_string(arguments)) {
        json_t *function = object_copy(json_object_get(call, "function"));
        json_object_set_new(function, "arguments", json_string(""));
        json_object_set_new(opening, "function", function);
    }
    write_delta(out, head, json_pack("{s[o]}", "tool_calls", opening));
    if (json_string_length(arguments) > 0)
        write_delta(
            out, head,
            json_pack("{s[{sI s{sO}}]}", "tool_calls", "index", (json_int_t)index, "function", "arguments", arguments));
}

/* The role comes first, then reasoning and whatever else a server adds, and then what the model said. */
static void write_message(struct buffer *out, const json_t *head, json_t *message)
{
    static const char *const spoken[] = { "content", "refusal" };
    json_t *opening = must_have(json_pack("{ss}", "role", "assistant"));
    scoped(json) json_t *rest = must_have(json_object());
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(message, key, value)
        if (text_index(key, spoken, COUNT_OF(spoken)) >= 0 && !json_is_array(value))
            json_object_set_new(opening, key, json_is_string(value) ? json_string("") : json_null());
        else if (!text_equal(key, "role") && !text_equal(key, "tool_calls"))
            json_object_set_new(rest, key, kept_apart(value));
    write_delta(out, head, opening);
    if (json_object_size(rest) > 0)
        write_delta(out, head, MOVE(rest));
    for (size_t i = 0; i < COUNT_OF(spoken); i++)
        if (json_get_span(message, spoken[i]).length > 0)
            write_delta(out, head, json_pack("{sO}", spoken[i], json_object_get(message, spoken[i])));
    size_t index = 0;
    json_array_foreach(json_object_get(message, "tool_calls"), index, value)
        write_call(out, head, value, index);
}

void chat_write_stream(struct buffer *out, const json_t *request, const json_t *body)
{
    bool wants_usage = json_get_flag(json_object_get(request, "stream_options"), "include_usage");
    scoped(json) json_t *head = object_copy(body);
    json_object_set_new(head, "object", json_string("chat.completion.chunk"));
    json_object_del(head, "usage");
    if (wants_usage)
        json_object_set_new(head, "usage", json_null());

    const json_t *choice = json_array_get(json_object_get(body, "choices"), 0);
    write_message(out, head, json_object_get(choice, "message"));
    json_t *closing = object_copy(choice);
    json_object_del(closing, "message");
    json_object_update_new(closing, json_pack("{si s{}}", "index", 0, "delta"));
    write_chunk(out, head, closing);
    if (wants_usage && member_is_set(body, "usage")) {
        json_object_set(head, "usage", json_object_get(body, "usage"));
        write_chunk(out, head, NULL);
    }
    buffer_puts(out, "data: [DONE]\n\n");
}
