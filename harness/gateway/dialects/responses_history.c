/* The input of a request in Responses. A run of the model's items is one message. */
#include "harness/gateway/dialects/speech.h"

#include "harness/models/protocols/openai.h"

static bool ends_with(const char *text, const char *end)
{
    return span_equal(span_tail(span_of(text), span_of(end).length), span_of(end));
}

static struct said *extend_reply(struct history *history, json_t *item, size_t place)
{
    struct said *last = history->count > 0 ? &history->items[history->count - 1] : NULL;
    if (!last || last->role != SAID_ASSISTANT)
        return history_add(history, SAID_ASSISTANT, item, place);
    last->end = place + 1;
    return last;
}

static int read_message(struct history *history, json_t *item, size_t place, struct error *err)
{
    enum said_role role = SAID_USER;
    if (said_role_read(item, &role, err) < 0)
        return error_status(err);
    if (!member_is_set(item, "content"))
        return error_set(err, EINVAL, "content: it is missing");
    struct said *said =
        role == SAID_ASSISTANT ? extend_reply(history, item, place) : history_add(history, role, item, place);
    return said_read_content(said, item, "content", NULL, err);
}

static int read_result(struct history *history, json_t *item, size_t place, struct error *err)
{
    struct said *said = history_add(history, SAID_TOOL, item, place);
    said->failed = text_equal(json_get_string(item, "status"), "failed");
    if (!protocol_is_type(item, "function_call_output"))
        said->oddity = json_get_string(item, "type");
    bool has_only_id = protocol_is_type(item, "local_shell_call_output") && !member_is_set(item, "call_id");
    if (said_read_call_id(said, has_only_id ? "id" : "call_id", err) < 0)
        return error_status(err);
    if (!protocol_is_type(item, "shell_call_output"))
        return said_read_content(said, item, "output", NULL, err);
    size_t index = 0;
    const json_t *command = NULL;
    json_array_foreach(json_object_get(item, "output"), index, command) {
        protocol_add_text(&said->text, json_object_get(command, "stdout"));
        protocol_add_text(&said->text, json_object_get(command, "stderr"));
    }
    return 0;
}

static int read_item(struct history *history, json_t *item, size_t place, struct error *err)
{
    const char *type = json_get_string(item, "type");
    if (!type || text_equal(type, "message"))
        return read_message(history, item, place, err);
    if (text_equal(type, "item_reference"))
        return error_set(err, EINVAL, "item_reference: nothing is stored, so send the item itself");
    if (ends_with(type, "_call_output"))
        return read_result(history, item, place, err);
    /* What else there is, such as a compaction, the model made. */
    struct said *said = extend_reply(history, item, place);
    if (!text_equal(type, "reasoning") && !text_equal(type, "function_call"))
        said->oddity = type;
    scoped(reply) struct reply parsed = { 0 };
    return openai_read_item_call(item, &parsed) ? said_take_call(said, &parsed, err) : 0;
}

int responses_read_history(json_t *request, struct history *history, struct error *err)
{
    json_t *input = json_object_get(request, "input");
    if (json_is_string(input))
        json_object_set_new(request, "input", json_pack("[{ss sO}]", "role", "user", "content", input));
    if (history_add_system(history, request, "instructions", err) < 0)
        return error_status(err);
    return history_read_list(history, request, "input", read_item, err);
}

/* Takes over both. */
static json_t *shell_output(json_t *text, json_t *outcome)
{
    return must_have(json_pack("[{so ss so}]", "stdout", text, "stderr", "", "outcome", outcome));
}

static json_t *failed_exit(void)
{
    return json_pack("{ss si}", "type", "exit", "exit_code", 1);
}

json_t *responses_rewrite(const struct said *said, json_t *text)
{
    if (said->role != SAID_TOOL)
        return said_set(said, said->end == 0 ? "instructions" : "content", text);
    if (!protocol_is_type(said->holder, "shell_call_output"))
        return said_set(said, "output", text);
    json_t *outcome = json_object_get(protocol_last(json_object_get(said->holder, "output")), "outcome");
    said_set(said, "output", shell_output(text, outcome ? json_incref(outcome) : failed_exit()));
    return NULL;
}

static void answer_in_kind(json_t *result, const json_t *call)
{
    json_object_set_new(result, "type", json_sprintf("%s_output", json_get_string(call, "type")));
    if (protocol_is_type(call, "shell_call"))
        json_object_set_new(result, "output",
                            shell_output(json_incref(json_object_get(result, "output")), failed_exit()));
    else if (protocol_is_type(call, "apply_patch_call"))
        json_object_set_new(result, "status", json_string("failed"));
}

/* The results are the last items, in the order of the calls. */
void responses_mend_aside(json_t *items)
{
    size_t result = json_array_size(items);
    for (size_t index = result; index-- > 0;)
        if (openai_is_call(json_array_get(items, index)))
            answer_in_kind(json_array_get(items, --result), json_array_get(items, index));
}
