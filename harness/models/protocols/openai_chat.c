/* OpenAI's Chat Completions, and the many servers that imitate it. */
#include "harness/models/calls.h"
#include "harness/models/fold.h"
#include "harness/models/protocols/openai.h"

#include <string.h>

static void add_message(json_t *messages, const char *role, json_t *text)
{
    json_array_append_new(messages, must_have(json_pack("{ss so}", "role", role, "content", text)));
}

static json_t *describe_tool(const struct tool_spec *tool)
{
    return json_pack("{ss so}", "type", "function", "function", protocol_describe_tool(tool, "parameters"));
}

/* Other servers cache without being asked, and may refuse a member that they do not know. */
static void ask_for_caching(json_t *request, const struct opening *opening)
{
    if (text_equal(opening->provider, "openai-chat") && opening->is_at_vendor)
        openai_ask_for_caching(request);
    else if (text_equal(opening->provider, "openrouter") && strstr(opening->model, "anthropic/"))
        protocol_offer(request, "cache_control", json_pack("{ss}", "type", "ephemeral"));
}

static void begin(json_t *request, json_t *messages, const struct opening *opening)
{
    const struct conversation_spec *spec = opening->spec;
    json_object_set_new(request, "model", json_string(opening->model));
    if (!protocol_is_blank(span_of(spec->system_prompt)))
        add_message(messages, "system", json_text(span_of(spec->system_prompt)));
    if (spec->tool_count > 0)
        json_object_set_new(request, "tools", protocol_describe_tools(spec, describe_tool));
    ask_for_caching(request, opening);
}

static void add_user(json_t *messages, json_t *text)
{
    add_message(messages, "user", text);
}

static void add_result(json_t *messages, const struct call_name *call, json_t *text, bool failed)
{
    (void)failed; /* the protocol has no such flag */
    json_array_append_new(
        messages, must_have(json_pack("{ss ss so}", "role", "tool", "tool_call_id", call->id, "content", text)));
}

static const json_t *first_choice(const json_t *body)
{
    return json_array_get(json_object_get(body, "choices"), 0);
}

static int read_end(const json_t *choice, enum reply_end *end, struct error *err)
{
    static const char *const failures[] = { "error", "abort", "insufficient_system_resource" };
    const char *reason = json_get_string(choice, "finish_reason");
    if (text_index(reason, failures, COUNT_OF(failures)) >= 0)
        return protocol_broke_off("finish reason", reason, err);

    if ((reason && text_starts_with(reason, "content_filter")) ||
        text_equal(json_get_string(choice, "native_finish_reason"), "refusal"))
        *end = REPLY_REFUSED;
    else if (!json_is_object(json_object_get(choice, "message")))
        return error_set(err, EIO, "the response holds no message");
    else if (text_equal(reason, "length"))
        *end = REPLY_CUT_OFF;
    else if (text_equal(reason, "model_length"))
        *end = REPLY_CONTEXT_FULL;
    return 0;
}

static void read_message(const json_t *message, struct reply *reply)
{
    const json_t *content = json_object_get(message, "content");
    protocol_add_text(&reply->text, content);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(content, index, item) {
        protocol_add_text(&reply->text, json_object_get(item, "text"));
        openai_read_refusal(item, reply);
    }
    openai_read_refusal(message, reply);

    protocol_add_text(&reply->reasoning, json_object_get(message, "reasoning_content"));
    if (reply->reasoning.length == 0) /* some servers send it under both names */
        protocol_add_text(&reply->reasoning, json_object_get(message, "reasoning"));

    json_array_foreach(json_object_get(message, "tool_calls"), index, item)
        openai_read_chat_call(item, reply);
}

static struct usage read_usage(const json_t *body)
{
    return openai_read_usage(body, "prompt_tokens", "completion_tokens");
}

/* Gemini's compatible endpoint and OpenRouter pass its finish reason on, each in its own way. */
static bool is_malformed(const json_t *choice)
{
    const char *native = json_get_string(choice, "native_finish_reason");
    const char *reason = native ? native : json_get_string(choice, "finish_reason");
    return reason && strcasestr(reason, "MALFORMED_FUNCTION_CALL");
}

static int read_reply(const json_t *body, struct reply *reply, struct error *err)
{
    reply->usage = read_usage(body);
    reply->model_served = must_strdup(json_get_string(body, "model"));
    reply->is_malformed = is_malformed(first_choice(body));
    if (reply->is_malformed) {
        buffer_puts(&reply->text, "MALFORMED_FUNCTION_CALL");
        return 0;
    }
    if (read_end(first_choice(body), &reply->end, err) < 0)
        return error_status(err);
    read_message(json_object_get(first_choice(body), "message"), reply);
    /* A gateway sends such a shell when the server behind it has failed. */
    bool is_empty = reply->text.length + reply->reasoning.length + reply->call_count == 0;
    if (is_empty && reply->end == REPLY_COMPLETE && reply->usage.output_tokens <= 0 &&
        json_get_span(first_choice(body), "finish_reason").length == 0)
        return error_set(err, EIO, "the response holds an empty message, and no finish reason");
    return 0;
}

/* A server wants its reasoning and signatures back under the names that it used, and may refuse other members. */
static json_t *with_reasoning(json_t *replayed, const json_t *received)
{
    static const char *const names[] = { "reasoning_content", "reasoning",     "reasoning_details",
                                         "thinking_blocks",   "extra_content", "thought_signature" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *value = json_object_get(received, names[i]);
        if (value && !json_is_null(value))
            json_object_set(replayed, names[i], value);
    }
    return must_have(replayed);
}

static json_t *replayed_content(const json_t *message, const struct reply *reply)
{
    json_t *parts = json_object_get(message, "content");
    if (json_array_size(parts) > 0) /* they may hold reasoning */
        return json_incref(parts);
    if (!protocol_is_blank(span_of_buffer(&reply->text)))
        return json_text(span_of_buffer(&reply->text));
    return reply->call_count > 0 ? json_null() : json_string(EMPTY_REPLY_TEXT);
}

static json_t *replayed_call(const json_t *received, const struct tool_call *call)
{
    json_t *custom = json_object_get(received, "custom");
    if (protocol_is_type(received, "custom") && custom)
        return json_pack("{ss ss sO}", "id", call->id, "type", "custom", "custom", custom);
    return json_pack("{ss ss s{ss so}}", "id", call->id, "type", "function", "function", "name",
                     call_replayed_name(call), "arguments", call_replayed_arguments(call));
}

static void add_reply(json_t *messages, const json_t *body, const struct reply *reply)
{
    const json_t *message = json_object_get(first_choice(body), "message");
    json_t *calls = reply->call_count > 0 ? must_have(json_array()) : NULL;
    for (size_t i = 0; i < reply->call_count; i++) {
        const json_t *received = json_array_get(json_object_get(message, "tool_calls"), i);
        json_array_append_new(calls, with_reasoning(replayed_call(received, &reply->calls[i]), received));
    }
    json_t *replayed =
        json_pack("{ss so so*}", "role", "assistant", "content", replayed_content(message, reply), "tool_calls", calls);
    json_array_append_new(messages, with_reasoning(replayed, message));
}

static void add_given(json_t *messages, const struct reply *reply)
{
    add_reply(messages, NULL, reply);
}

const struct protocol openai_chat_protocol = {
    .url_variable = "OPENAI_BASE_URL",
    .default_url = "https://api.openai.com/v1",
    .version_path = "",
    .path = "/chat/completions",
    .stream_members = ",\"stream\":true,\"stream_options\":{\"include_usage\":true}",
    .key_variable = "OPENAI_API_KEY",
    .key_header = "Authorization: Bearer ",
    .serves_without_key = true,
    .default_settings = "{}",
    .reserved_settings = (const char *const[]){ "model", "messages", "tools", "stream", "stream_options", "n",
                                                "functions", "function_call", NULL },
    .history_member = "messages",
    .folder = &openai_chat_folder,
    .begin = begin,
    .add_user = add_user,
    .add_result = add_result,
    .read_usage = read_usage,
    .read_reply = read_reply,
    .add_reply = add_reply,
    .add_given = add_given,
};
