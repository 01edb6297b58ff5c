/* The messages of a request in Chat Completions. */
#include "harness/gateway/dialects/speech.h"

#include "harness/models/protocols/openai.h"

static int read_assistant(struct said *said, struct error *err)
{
    const json_t *calls = json_object_get(said->holder, "tool_calls");
    if (member_is_set(said->holder, "function_call"))
        return error_set(err, EINVAL, "function_call: it is deprecated, and not served; use tool_calls");
    if (member_is_set(said->holder, "tool_calls") && !json_is_array(calls))
        return error_set(err, EINVAL, "tool_calls: expected a list");
    if (member_is_set(said->holder, "audio"))
        said->oddity = "audio";
    protocol_add_text(&said->text, json_object_get(said->holder, "refusal"));
    size_t index = 0;
    const json_t *call = NULL;
    json_array_foreach(calls, index, call) {
        scoped(reply) struct reply parsed = { 0 };
        openai_read_chat_call(call, &parsed);
        if (said_take_call(said, &parsed, err) < 0)
            return error_wrap(err, "tool_calls[%zu]", index);
        if (protocol_is_type(call, "custom"))
            said->oddity = "custom";
    }
    return 0;
}

static int read_message(struct history *history, json_t *message, size_t place, struct error *err)
{
    enum said_role role = SAID_TOOL;
    if (!text_equal(json_get_string(message, "role"), "tool") && said_role_read(message, &role, err) < 0)
        return error_status(err);
    struct said *said = history_add(history, role, message, place);
    if (said_read_content(said, message, "content", NULL, err) < 0)
        return error_status(err);
    if (role == SAID_ASSISTANT)
        return read_assistant(said, err);
    if (role == SAID_TOOL)
        return said_read_call_id(said, "tool_call_id", err);
    return said->content ? 0 : error_set(err, EINVAL, "content: it is missing");
}

int chat_read_history(json_t *request, struct history *history, struct error *err)
{
    return history_read_list(history, request, "messages", read_message, err);
}

json_t *chat_rewrite(const struct said *said, json_t *text)
{
    return said_set(said, "content", text);
}
