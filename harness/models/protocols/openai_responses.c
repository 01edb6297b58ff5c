/* OpenAI's Responses API, used without any state on the server. */
#include "harness/models/calls.h"
#include "harness/models/fold.h"
#include "harness/models/protocols/openai.h"

#define ENCRYPTED_REASONING "reasoning.encrypted_content"

static void ask_for_reasoning(json_t *request)
{
    protocol_offer(request, "include", json_array());
    json_t *included = json_object_get(request, "include");
    size_t index = 0;
    const json_t *name = NULL;
    json_array_foreach(included, index, name)
        if (text_equal(json_string_value(name), ENCRYPTED_REASONING))
            return;
    json_array_append_new(included, json_string(ENCRYPTED_REASONING));
}

/* A strict schema may have no optional member, and the tools have some. */
static json_t *describe_tool(const struct tool_spec *tool)
{
    json_t *described = must_have(json_pack("{ss sb}", "type", "function", "strict", false));
    json_object_update_new(described, protocol_describe_tool(tool, "parameters"));
    return described;
}

static void begin(json_t *request, json_t *messages, const struct opening *opening)
{
    const struct conversation_spec *spec = opening->spec;
    (void)messages;
    protocol_place_settings(&openai_responses_protocol, request);
    json_object_set_new(request, "model", json_string(opening->model));
    json_object_set_new(request, "store", json_false());
    ask_for_reasoning(request);
    openai_ask_for_caching(request);
    if (!protocol_is_blank(span_of(spec->system_prompt)))
        json_object_set_new(request, "instructions", json_text(span_of(spec->system_prompt)));
    if (spec->tool_count > 0)
        json_object_set_new(request, "tools", protocol_describe_tools(spec, describe_tool));
}

static void add_user(json_t *messages, json_t *text)
{
    json_array_append_new(messages, must_have(json_pack("{ss so}", "role", "user", "content", text)));
}

static void add_result(json_t *messages, const struct call_name *call, json_t *text, bool failed)
{
    (void)failed; /* the protocol has no such flag */
    json_array_append_new(messages, must_have(json_pack("{ss ss so}", "type", "function_call_output", "call_id",
                                                        call->id, "output", text)));
}

static int read_end(const json_t *body, enum reply_end *end, struct error *err)
{
    const char *status = json_get_string(body, "status");
    const char *reason = json_get_string(json_object_get(body, "incomplete_details"), "reason");
    if (text_equal(status, "incomplete"))
        *end = text_equal(reason, "content_filter") ? REPLY_REFUSED : REPLY_CUT_OFF;
    else if (status && !text_equal(status, "completed"))
        return protocol_broke_off("status", status, err);
    else if (!json_is_array(json_object_get(body, "output")))
        return error_set(err, EIO, "the response holds no output");
    return 0;
}

static void read_texts(const json_t *parts, struct buffer *out)
{
    size_t index = 0;
    const json_t *part = NULL;
    json_array_foreach(parts, index, part)
        protocol_add_text(out, json_object_get(part, "text"));
}

static void read_item(const json_t *item, struct reply *reply)
{
    const json_t *content = json_object_get(item, "content");
    if (openai_read_item_call(item, reply))
        return;
    if (protocol_is_type(item, "reasoning")) {
        read_texts(json_array_size(content) > 0 ? content : json_object_get(item, "summary"), &reply->reasoning);
    } else if (protocol_is_type(item, "message")) {
        read_texts(content, &reply->text);
        size_t index = 0;
        const json_t *part = NULL;
        json_array_foreach(content, index, part)
            openai_read_refusal(part, reply);
    }
}

static struct usage read_usage(const json_t *body)
{
    return openai_read_usage(body, "input_tokens", "output_tokens");
}

static int read_reply(const json_t *body, struct reply *reply, struct error *err)
{
    reply->usage = read_usage(body);
    if (read_end(body, &reply->end, err) < 0)
        return error_status(err);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(body, "output"), index, item)
        read_item(item, reply);
    reply->model_served = must_strdup(json_get_string(body, "model"));
    return 0;
}

/* With nothing stored, an item that is only an id cannot be found again. Open models' reasoning is plain text. */
static bool is_replayable(const json_t *reasoning)
{
    return json_get_span(reasoning, "encrypted_content").length > 0 ||
           json_array_size(json_object_get(reasoning, "content")) > 0;
}

static json_t *replayed_call(const json_t *item, const struct tool_call *call)
{
    json_t *copy = must_have(json_deep_copy(item));
    json_object_set_new(copy, "call_id", json_string(call->id));
    if (protocol_is_type(item, "function_call"))
        json_object_update_new(copy, must_have(json_pack("{ss so}", "name", call_replayed_name(call), "arguments",
                                                         call_replayed_arguments(call))));
    return copy;
}

/* A blank message stays, since the reasoning before it would be refused without it. */
static json_t *replayed_message(const json_t *item)
{
    json_t *copy = must_have(json_deep_copy(item));
    bool is_blank = true;
    size_t index = 0;
    json_t *part = NULL;
    json_array_foreach(json_object_get(copy, "content"), index, part) {
        is_blank &= protocol_is_blank(json_get_span(part, "text")) && protocol_is_blank(json_get_span(part, "refusal"));
        protocol_repair_text(part, "text");
    }
    if (is_blank)
        json_object_set_new(copy, "content",
                            json_pack("[{ss ss s[]}]", "type", "output_text", "text", EMPTY_REPLY_TEXT, "annotations"));
    return copy;
}

/* Every item goes back in order. The API refuses reasoning without the item that followed it, and knows by its id an
 * item whose reasoning is missing. So reasoning at the end is dropped, and where any must be, the rest lose their ids.
 */
static void add_reply(json_t *messages, const json_t *body, const struct reply *reply)
{
    const json_t *output = json_object_get(body, "output");
    bool keeps_reasoning = true;
    size_t count = 0;
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(output, index, item)
        if (json_get_string(item, "type") && !protocol_is_type(item, "reasoning"))
            count = index + 1;
    for (index = 0; index < count; index++)
        if (protocol_is_type(item = json_array_get(output, index), "reasoning") && !is_replayable(item))
            keeps_reasoning = false;

    const struct tool_call *call = reply->calls;
    for (index = 0; index < count; index++) {
        item = json_array_get(output, index);
        if (!json_get_string(item, "type") || (protocol_is_type(item, "reasoning") && !keeps_reasoning))
            continue;
        json_t *replayed = openai_is_call(item)                ? replayed_call(item, call++)
                           : protocol_is_type(item, "message") ? replayed_message(item)
                                                               : must_have(json_copy(item));
        if (!keeps_reasoning)
            json_object_del(replayed, "id");
        json_array_append_new(messages, replayed);
    }
    if (count == 0)
        json_array_append_new(messages,
                              must_have(json_pack("{ss ss}", "role", "assistant", "content", EMPTY_REPLY_TEXT)));
}

/* Without ids of their own, the API looks for no reasoning that went with these items. */
static void add_given(json_t *messages, const struct reply *reply)
{
    if (reply->text.length > 0)
        json_array_append_new(messages, must_have(json_pack("{ss so}", "role", "assistant", "content",
                                                            json_text(span_of_buffer(&reply->text)))));
    for (const struct tool_call *call = reply->calls; call && call < reply->calls + reply->call_count; call++)
        json_array_append_new(
            messages, must_have(json_pack("{ss ss ss so}", "type", "function_call", "call_id", call->id, "name",
                                          call_replayed_name(call), "arguments", call_replayed_arguments(call))));
}

const struct protocol openai_responses_protocol = {
    .url_variable = "OPENAI_BASE_URL",
    .default_url = "https://api.openai.com/v1",
    .version_path = "",
    .path = "/responses",
    .stream_members = ",\"stream\":true",
    .key_variable = "OPENAI_API_KEY",
    .key_header = "Authorization: Bearer ",
    .serves_without_key = true,
    .default_settings = "{}",
    .reserved_settings = (const char *const[]){ "model", "input", "instructions", "tools", "stream", "stream_options",
                                                "store", "previous_response_id", "conversation", "prompt", "background",
                                                "truncation", "context_management", NULL },
    .shortcuts =
        (const struct shortcut[]){
            { "reasoning_effort", "reasoning.effort" },
            { "reasoning_summary", "reasoning.summary" },
            { "verbosity", "text.verbosity" },
            { "max_tokens", "max_output_tokens" },
            { "max_completion_tokens", "max_output_tokens" },
            { 0 },
        },
    .history_member = "input",
    .folder = &openai_responses_folder,
    .begin = begin,
    .add_user = add_user,
    .add_result = add_result,
    .read_usage = read_usage,
    .read_reply = read_reply,
    .add_reply = add_reply,
    .add_given = add_given,
};
