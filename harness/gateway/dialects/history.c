/* What reading a history takes in every dialect. */
#include "harness/gateway/dialects/speech.h"

#include "harness/gateway/dialects/media.h"

enum { TYPE_SHOWN = 40 };

int history_read(const struct dialect *dialect, json_t *request, struct history *out, struct error *err)
{
    if (!json_is_object(request))
        return error_set(err, EINVAL, "the request is not a JSON object");
    scoped(history) struct history history = { 0 };
    if (dialect->read_history(request, &history, err) < 0)
        return error_status(err);
    *out = history;
    history = (struct history){ 0 };
    return 0;
}

void history_drop(struct history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        struct said *said = &history->items[i];
        reply_drop(&(struct reply){ .text = said->text, .calls = said->calls, .call_count = said->call_count });
        free(said->call_id);
    }
    free(history->items);
    *history = (struct history){ 0 };
}

void said_rewrite(const struct dialect *dialect, struct said *said, struct span text)
{
    scoped(json) json_t *written = text_or_note(text, said->role == SAID_TOOL ? NO_OUTPUT : NO_MESSAGE);
    said->oddity = NULL;
    said->content = dialect->rewrite(said, json_incref(written));
    buffer_drop(&said->text);
    buffer_puts(&said->text, json_string_value(written));
}

json_t *said_set(const struct said *said, const char *key, json_t *text)
{
    json_object_set_new(said->holder, key, must_have(text));
    return text;
}

struct said *history_add(struct history *history, enum said_role role, json_t *holder, size_t place)
{
    struct said *said = ARRAY_PUSH(history->items, history->count);
    *said = (struct said){ .role = role, .place = place, .end = place + 1, .holder = holder };
    return said;
}

int history_add_system(struct history *history, json_t *request, const char *key, struct error *err)
{
    if (!member_is_set(request, key))
        return 0;
    struct said *said = history_add(history, SAID_SYSTEM, request, 0);
    said->end = 0;
    return said_read_content(said, request, key, NULL, err);
}

int history_read_list(struct history *history, json_t *request, const char *key,
                      int (*read)(struct history *history, json_t *item, size_t place, struct error *err),
                      struct error *err)
{
    const json_t *list = json_object_get(request, key);
    if (json_array_size(list) == 0)
        return error_set(err, EINVAL, "%s: expected a list of at least one message", key);
    size_t place = 0;
    json_t *item = NULL;
    json_array_foreach(list, place, item) {
        if (!json_is_object(item))
            return error_set(err, EINVAL, "%s[%zu]: expected an object", key, place);
        if (read(history, item, place, err) < 0)
            return error_wrap(err, "%s[%zu]", key, place);
    }
    return 0;
}

int said_role_read(const json_t *message, enum said_role *out, struct error *err)
{
    static const char *const roles[] = {
        [SAID_SYSTEM] = "system", [SAID_USER] = "user", [SAID_ASSISTANT] = "assistant"
    };
    const char *role = json_get_string(message, "role");
    int index = text_equal(role, "developer") ? SAID_SYSTEM : text_index(role, roles, COUNT_OF(roles));
    if (index < 0)
        return error_set(err, EINVAL, "role: it is missing or unknown");
    *out = (enum said_role)index;
    return 0;
}

static void read_texts(const json_t *content, struct buffer *out)
{
    protocol_add_text(out, content);
    size_t index = 0;
    const json_t *part = NULL;
    json_array_foreach(content, index, part)
        protocol_add_text(out, json_object_get(part, "text"));
}

bool part_read_text(const json_t *part, struct buffer *out)
{
    static const char *const plain[] = { "text", "input_text", "output_text" };
    const json_t *source = json_object_get(part, "source");
    if (text_index(json_get_string(part, "type"), plain, COUNT_OF(plain)) >= 0) {
        protocol_add_text(out, json_object_get(part, "text"));
    } else if (protocol_is_type(part, "refusal")) {
        protocol_add_text(out, json_object_get(part, "refusal"));
    } else if (protocol_is_type(part, "search_result") || protocol_is_type(source, "text") ||
               protocol_is_type(source, "content")) { /* the last two are Anthropic's documents */
        protocol_add_text(out, json_object_get(part, "title"));
        protocol_add_text(out, json_object_get(part, "context"));
        protocol_add_text(out, source);
        protocol_add_text(out, json_object_get(source, "data"));
        read_texts(json_object_get(json_is_object(source) ? source : part, "content"), out);
    } else {
        return false;
    }
    return true;
}

static void read_part(struct said *said, const json_t *part)
{
    const char *type = json_get_string(part, "type");
    bool is_thinking = text_equal(type, "thinking") || text_equal(type, "redacted_thinking");
    if (part_read_text(part, &said->text) || (said->role == SAID_ASSISTANT && is_thinking))
        return;
    struct media media;
    bool may_hold_media = said->role == SAID_USER || said->role == SAID_TOOL;
    if (!said->oddity && !(may_hold_media && media_read(part, &media)))
        said->oddity = type;
    const struct span shown = span_head(span_of(type), TYPE_SHOWN);
    if (said->role != SAID_ASSISTANT)
        buffer_printf(&said->text, "%s[%.*s]", said->text.length > 0 ? "\n" : "", (int)shown.length, shown.data);
}

int said_read_content(struct said *said, const json_t *holder, const char *key, const char *skipped_type,
                      struct error *err)
{
    if (!member_is_set(holder, key))
        return 0;
    said->content = json_object_get(holder, key);
    if (!json_is_string(said->content) && !json_is_array(said->content))
        return error_set(err, EINVAL, "%s: expected a string or a list of parts", key);
    protocol_add_text(&said->text, said->content);
    size_t index = 0;
    const json_t *part = NULL;
    json_array_foreach(said->content, index, part) {
        const char *type = json_get_string(part, "type");
        if (!type)
            return error_set(err, EINVAL, "%s[%zu]: expected an object with a type", key, index);
        if ((text_equal(type, "text") || text_equal(type, "input_text")) && !json_get_string(part, "text"))
            return error_set(err, EINVAL, "%s[%zu].text: expected a string", key, index);
        if (!text_equal(type, skipped_type))
            read_part(said, part);
    }
    return 0;
}

int said_read_call_id(struct said *said, const char *key, struct error *err)
{
    if (!json_get_string(said->holder, key))
        return error_set(err, EINVAL, "%s: expected a string", key);
    struct buffer id = { 0 };
    text_repair(&id, json_get_span(said->holder, key));
    said->call_id = buffer_release(&id);
    return 0;
}

int said_take_call(struct said *said, struct reply *parsed, struct error *err)
{
    struct tool_call *call = ARRAY_PUSH(said->calls, said->call_count);
    *call = parsed->calls[0];
    parsed->call_count = 0;
    return *call->id ? 0 : error_set(err, EINVAL, "a call has no id");
}
