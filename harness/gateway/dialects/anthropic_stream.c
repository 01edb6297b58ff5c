/* A whole reply of Anthropic's Messages, as a stream. */
#include "harness/gateway/dialects/speech.h"

/* Takes over `members`. */
static void write_event(struct buffer *out, const char *type, json_t *members)
{
    json_t *event = must_have(json_pack("{ss}", "type", type));
    json_object_update_new(event, must_have(members));
    event_write(out, type, event);
}

/* Takes over `value`. */
static void add_delta(json_t *deltas, const char *type, const char *key, json_t *value)
{
    json_array_append_new(deltas, must_have(json_pack("{ss so}", "type", type, key, value)));
}

static void move_text(json_t *block, json_t *deltas, const char *key, const char *type)
{
    if (json_get_span(block, key).length == 0)
        return;
    add_delta(deltas, type, key, json_incref(json_object_get(block, key)));
    json_object_set_new(block, key, json_string(""));
}

/* Leaves a block as it is at its start. One of a type that has no deltas stays whole. */
static void move_to_deltas(json_t *block, json_t *deltas)
{
    if (protocol_is_type(block, "thinking")) {
        move_text(block, deltas, "thinking", "thinking_delta");
        move_text(block, deltas, "signature", "signature_delta");
    } else if (protocol_is_type(block, "text")) {
        size_t index = 0;
        json_t *citation = NULL;
        json_array_foreach(json_object_get(block, "citations"), index, citation)
            add_delta(deltas, "citations_delta", "citation", json_incref(citation));
        if (index > 0)
            json_object_set_new(block, "citations", json_array());
        move_text(block, deltas, "text", "text_delta");
    } else if (protocol_is_type(block, "tool_use") && json_is_object(json_object_get(block, "input"))) {
        scoped(buffer) struct buffer input = { 0 };
        json_write(&input, json_object_get(block, "input"));
        add_delta(deltas, "input_json_delta", "partial_json", buffer_json(&input));
        json_object_set_new(block, "input", json_object());
    }
}

static void write_block(struct buffer *out, const json_t *whole, json_int_t index)
{
    json_t *block = object_copy(whole);
    scoped(json) json_t *deltas = must_have(json_array());
    move_to_deltas(block, deltas);
    write_event(out, "content_block_start", json_pack("{sI so}", "index", index, "content_block", block));
    for (size_t i = 0; i < json_array_size(deltas); i++)
        write_event(out, "content_block_delta",
                    json_pack("{sI sO}", "index", index, "delta", json_array_get(deltas, i)));
    write_event(out, "content_block_stop", json_pack("{sI}", "index", index));
}

void anthropic_write_stream(struct buffer *out, const json_t *request, const json_t *body)
{
    static const char *const closers[] = { "stop_reason", "stop_sequence", "stop_details" };
    (void)request;
    json_t *start = object_copy(body), *end = must_have(json_object());
    for (size_t i = 0; i < COUNT_OF(closers); i++)
        if (json_object_set(end, closers[i], json_object_get(body, closers[i])) == 0)
            json_object_set_new(start, closers[i], json_null());
    json_t *early_usage = object_copy(json_object_get(body, "usage"));
    json_object_set_new(early_usage, "output_tokens", json_integer(0));
    json_object_del(early_usage, "output_tokens_details");
    json_object_update_new(start, json_pack("{s[] so}", "content", "usage", early_usage));
    write_event(out, "message_start", json_pack("{so}", "message", start));

    size_t index = 0;
    const json_t *block = NULL;
    json_array_foreach(json_object_get(body, "content"), index, block)
        write_block(out, block, (json_int_t)index);
    write_event(out, "message_delta",
                json_pack("{so so}", "delta", end, "usage", object_copy(json_object_get(body, "usage"))));
    write_event(out, "message_stop", json_object());
}
