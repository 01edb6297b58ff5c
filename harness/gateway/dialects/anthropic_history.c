/* The messages of a request in Anthropic's Messages. */
#include "harness/gateway/dialects/speech.h"

#include "harness/models/calls.h"

static int read_result(struct history *history, json_t *block, size_t place, struct error *err)
{
    struct said *said = history_add(history, SAID_TOOL, block, place);
    said->failed = json_get_flag(block, "is_error");
    if (said_read_call_id(said, "tool_use_id", err) < 0)
        return error_status(err);
    return said_read_content(said, block, "content", NULL, err);
}

static int read_calls(struct said *said, struct error *err)
{
    size_t index = 0;
    const json_t *block = NULL;
    json_array_foreach(said->content, index, block) {
        if (!protocol_is_type(block, "tool_use"))
            continue;
        scoped(reply) struct reply parsed = { 0 };
        reply_add_call(&parsed, json_object_get(block, "id"), json_object_get(block, "name"),
                       json_object_get(block, "input"));
        if (said_take_call(said, &parsed, err) < 0)
            return error_wrap(err, "content[%zu]", index);
    }
    return 0;
}

static int read_message(struct history *history, json_t *message, size_t place, struct error *err)
{
    enum said_role role = SAID_USER;
    if (said_role_read(message, &role, err) < 0)
        return error_status(err);
    if (!member_is_set(message, "content"))
        return error_set(err, EINVAL, "content: it is missing");
    size_t results = 0, index = 0;
    json_t *block = NULL;
    json_array_foreach(json_object_get(message, "content"), index, block) {
        if (!protocol_is_type(block, "tool_result"))
            continue;
        if (role != SAID_USER)
            return error_set(err, EINVAL, "content[%zu]: only a user's message may hold a tool_result", index);
        if (read_result(history, block, place, err) < 0)
            return error_wrap(err, "content[%zu]", index);
        results++;
    }
    if (results > 0 && results == index)
        return 0;
    struct said *said = history_add(history, role, message, place);
    if (said_read_content(said, message, "content", role == SAID_ASSISTANT ? "tool_use" : "tool_result", err) < 0)
        return error_status(err);
    return role == SAID_ASSISTANT ? read_calls(said, err) : 0;
}

int anthropic_read_history(json_t *request, struct history *history, struct error *err)
{
    if (history_add_system(history, request, "system", err) < 0)
        return error_status(err);
    return history_read_list(history, request, "messages", read_message, err);
}

/* The results that share a user's message are messages of their own, and stay. So does a mark for the cache. */
json_t *anthropic_rewrite(const struct said *said, json_t *text)
{
    const char *key = said->end == 0 ? "system" : "content";
    if (!json_is_array(said->content))
        return said_set(said, key, text);
    json_t *blocks = must_have(json_array()), *mark = NULL;
    size_t index = 0;
    json_t *block = NULL;
    json_array_foreach(said->content, index, block)
        if (said->role == SAID_USER && protocol_is_type(block, "tool_result"))
            json_array_append(blocks, block);
        else if (member_is_set(block, "cache_control"))
            mark = json_object_get(block, "cache_control");
    json_array_append_new(blocks, json_pack("{ss so sO*}", "type", "text", "text", text, "cache_control", mark));
    return said_set(said, key, blocks);
}
