#include "harness/gateway/dialects/content.h"

/* Only Chat Completions has a member for who speaks. */
static void name_speaker(const struct said *said, struct buffer *out)
{
    if (json_get_span(said->holder, "name").length > 0)
        buffer_printf(out, "%s: ", json_get_string(said->holder, "name"));
}

json_t *content_text(const struct said *said)
{
    scoped(buffer) struct buffer text = { 0 };
    name_speaker(said, &text);
    buffer_append(&text, said->text.data, said->text.length);
    return buffer_json(&text);
}

/* Appends a message's parts in their order, or only those that are not text. Returns whether there were such. */
static bool gather_parts(const struct target *target, const struct said *said, bool with_text, json_t *parts)
{
    bool has_media = false;
    size_t index = 0;
    const json_t *part = NULL;
    json_array_foreach(said->content, index, part) {
        scoped(buffer) struct buffer text = { 0 };
        struct media media;
        if (!part_read_text(part, &text) && !protocol_is_type(part, "tool_result") && media_read(part, &media)) {
            json_array_append_new(parts, must_have(target->media_part(&media)));
            has_media = true;
        } else if (with_text && !protocol_is_blank(span_of_buffer(&text))) {
            json_array_append_new(parts, must_have(target->text_part(buffer_json(&text))));
        }
    }
    return has_media;
}

void content_add_parts(const struct target *target, json_t *parts, json_t *messages)
{
    if (json_array_size(parts) > 0)
        json_array_append_new(messages, must_have(json_pack("{ss sO}", "role", "user", target->parts_key, parts)));
}

void content_add_words(const struct target *target, const struct said *said, json_t *messages)
{
    scoped(json) json_t *parts = must_have(json_array());
    scoped(buffer) struct buffer speaker = { 0 };
    name_speaker(said, &speaker);
    if (speaker.length > 0)
        json_array_append_new(parts, target->text_part(buffer_json(&speaker)));
    if (gather_parts(target, said, true, parts)) {
        content_add_parts(target, parts, messages);
        return;
    }
    scoped(json) json_t *text = content_text(said);
    target->protocol->add_user(messages, text_or_note(span_of(json_string_value(text)), NO_MESSAGE));
    if (said->role == SAID_SYSTEM && target->has_system_messages)
        json_object_set_new(protocol_last(messages), "role", json_string("system"));
}

void content_add_result(const struct target *target, const struct said *said, const struct call_name *call,
                        json_t *messages, json_t *left_over)
{
    scoped(json) json_t *parts = must_have(json_array());
    bool has_parts = target->results_hold_media && gather_parts(target, said, true, parts);
    if (!target->results_hold_media)
        gather_parts(target, said, false, left_over);
    target->protocol->add_result(
        messages, call, has_parts ? MOVE(parts) : text_or_note(span_of_buffer(&said->text), NO_OUTPUT), said->failed);
}
