/* A whole reply of Responses, as a stream. */
#include "harness/gateway/dialects/speech.h"

struct stream {
    struct buffer *out;
    json_int_t sequence;
};

/* Writes `response.NAME.STAGE`, with the members of `place` and of `members`, which it takes over. */
static void write_event(struct stream *stream, const char *name, const char *stage, json_t *place, json_t *members)
{
    scoped(heap) char *type = must_format("response.%s%s%s", name, stage ? "." : "", stage ? stage : "");
    json_t *event = must_have(json_pack("{ss sI}", "type", type, "sequence_number", stream->sequence++));
    json_object_update(event, place);
    json_object_update_new(event, must_have(members));
    event_write(stream->out, type, event);
}

/* The items and parts that hold a text which comes in deltas. */
static const struct growing_text {
    const char *type, *key, *event;
} texts[] = {
    { "output_text", "text", "output_text" },
    { "refusal", "refusal", "refusal" },
    { "reasoning_text", "text", "reasoning_text" },
    { "summary_text", "text", "reasoning_summary_text" },
    { "function_call", "arguments", "function_call_arguments" },
    { "custom_tool_call", "input", "custom_tool_call_input" },
};

static const struct growing_text *text_in(const json_t *holder)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (protocol_is_type(holder, texts[i].type) && json_get_string(holder, texts[i].key))
            return &texts[i];
    return NULL;
}

/* An item or a part, as it is at its start. */
static json_t *emptied(const json_t *whole)
{
    static const char *const lists[] = { "content", "summary", "annotations", "logprobs" };
    json_t *start = object_copy(whole);
    if (text_in(whole))
        json_object_set_new(start, text_in(whole)->key, json_string(""));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (json_is_array(json_object_get(whole, lists[i])))
            json_object_set_new(start, lists[i], json_array());
    if (json_get_string(whole, "status"))
        json_object_set_new(start, "status", json_string("in_progress"));
    return start;
}

static void write_text(struct stream *stream, const json_t *holder, json_t *place)
{
    const struct growing_text *kind = text_in(holder);
    if (!kind)
        return;
    scoped(json) json_t *shared = object_copy(place);
    if (protocol_is_type(holder, "output_text")) {
        json_object_set(shared, "logprobs", json_object_get(holder, "logprobs"));
        member_fill(shared, "logprobs", json_array());
    }
    json_t *text = json_object_get(holder, kind->key);
    write_event(stream, kind->event, "delta", shared, json_pack("{sO}", "delta", text));
    size_t index = 0;
    json_t *annotation = NULL;
    json_array_foreach(json_object_get(holder, "annotations"), index, annotation)
        write_event(stream, kind->event, "annotation.added", place,
                    json_pack("{sI sO}", "annotation_index", (json_int_t)index, "annotation", annotation));
    write_event(stream, kind->event, "done", shared,
                json_pack("{sO sO*}", kind->key, text, "name", json_object_get(holder, "name")));
}

static void write_parts(struct stream *stream, const json_t *parts, const char *event, const char *index_key,
                        const json_t *item_place)
{
    scoped(json) json_t *place = object_copy(item_place);
    size_t index = 0;
    json_t *part = NULL;
    json_array_foreach(parts, index, part) {
        json_object_set_new(place, index_key, json_integer((json_int_t)index));
        write_event(stream, event, "added", place, json_pack("{so}", "part", emptied(part)));
        write_text(stream, part, place);
        write_event(stream, event, "done", place, json_pack("{sO}", "part", part));
    }
}

static void write_item(struct stream *stream, json_t *item, size_t index)
{
    scoped(json) json_t *place = must_have(json_pack("{sI}", "output_index", (json_int_t)index));
    scoped(json) json_t *inside = object_copy(place);
    json_object_set_new(inside, "item_id", json_text(json_get_span(item, "id")));
    write_event(stream, "output_item", "added", place, json_pack("{so}", "item", emptied(item)));
    write_parts(stream, json_object_get(item, "summary"), "reasoning_summary_part", "summary_index", inside);
    write_parts(stream, json_object_get(item, "content"), "content_part", "content_index", inside);
    write_text(stream, item, inside);
    write_event(stream, "output_item", "done", place, json_pack("{sO}", "item", item));
}

void responses_write_stream(struct buffer *out, const json_t *request, const json_t *body)
{
    (void)request;
    struct stream stream = { .out = out };
    scoped(json) json_t *start = object_copy(body);
    json_object_update_new(
        start, json_pack("{ss s[] sn sn}", "status", "in_progress", "output", "usage", "incomplete_details"));
    json_object_del(start, "completed_at");
    write_event(&stream, "created", NULL, NULL, json_pack("{sO}", "response", start));
    write_event(&stream, "in_progress", NULL, NULL, json_pack("{sO}", "response", start));
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(json_object_get(body, "output"), index, item)
        write_item(&stream, item, index);
    const char *end = text_equal(json_get_string(body, "status"), "incomplete") ? "incomplete" : "completed";
    write_event(&stream, end, NULL, NULL, json_pack("{so}", "response", object_copy(body)));
}
