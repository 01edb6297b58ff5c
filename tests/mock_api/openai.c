/* Chat Completions. Where compatible servers are stricter than OpenAI, so is this. */
#include "tests/mock_api/dialect.h"
#include "tests/mock_api/server.h"

enum { ID_LIMIT = 40, ARGUMENTS_LIMIT = 1 << 20 };

static bool check_headers(struct review *review, const char *head, bool key_is_optional)
{
    struct span given = server_header(head, "Authorization");
    if (!given.data && !key_is_optional)
        review_reject(review, 401, "You didn't provide an API key.");
    else if (given.data && !span_equal(given, span_of("Bearer " MOCK_KEY)))
        review_reject(review, 401, "Incorrect API key provided: %.*s.", (int)given.length, given.data);
    return review->status == 0;
}

static bool check_content(struct review *review, const json_t *message)
{
    const json_t *content = json_object_get(message, "content");
    return json_string_length(content) > 0 || json_array_size(content) > 0 ||
           REJECT(review, "messages.content: must not be empty");
}

static bool check_call(struct review *review, const json_t *call)
{
    static const struct member members[] = {
        { "id", "S!" }, { "type", "S!" }, { "function", "O!" }, { "extra_content", "O" }, { 0 },
    };
    static const struct member function_members[] = { { "name", "S!" }, { "arguments", "S!" }, { 0 } };
    const json_t *function = json_object_get(call, "function");
    if (!check_members(review, call, members, "messages.tool_calls") ||
        !check_members(review, function, function_members, "messages.tool_calls.function") ||
        !check_word(review, json_get_span(function, "name"), "messages.tool_calls.function.name"))
        return false;
    if (!has_string(call, "type", "function"))
        return REJECT(review, "messages.tool_calls.type: must be 'function'");
    struct span arguments = json_get_span(function, "arguments");
    if (json_get_span(call, "id").length > ID_LIMIT || arguments.length > ARGUMENTS_LIMIT)
        return REJECT(review, "messages.tool_calls: string too long");
    scoped(json) json_t *parsed = json_loadb(arguments.data, arguments.length, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(parsed))
        return REJECT(review, "messages.tool_calls.function.arguments: not a JSON object");
    return check_call_id(review, json_get_string(call, "id"));
}

/* What was sent as reasoning must come back, and nothing else may pass for it. */
static bool check_reasoning(struct review *review, const json_t *message)
{
    static const char *const names[] = { "reasoning_content", "reasoning", "reasoning_details", "extra_content",
                                         "thought_signature" };
    scoped(json) json_t *raw = review_raw_body(review);
    const json_t *sent = json_object_get(json_array_get(json_object_get(raw, "choices"), 0), "message");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *thinking = i == 0 ? review_step(review)->thinking : NULL;
        const json_t *given = json_object_get(message, names[i]);
        const json_t *wanted = json_object_get(sent, names[i]);
        bool same = wanted && !json_is_null(wanted) ? json_equal(given, wanted) : !given;
        if (thinking ? !matches_sent(given, thinking) : !same)
            return REJECT(review, "messages.%s: reasoning must be passed back unchanged", names[i]);
    }
    return true;
}

static bool check_assistant(struct review *review, const json_t *message)
{
    static const struct member members[] = {
        { "role", "S" },
        { "content", "SAN" },
        { "tool_calls", "A" },
        { "refusal", "SN" },
        { "reasoning_content", "S" },
        { "reasoning_details", "A" },
        { "reasoning", "S" },
        { "extra_content", "O" },
        { "thought_signature", "S" },
        { 0 },
    };
    const json_t *calls = json_object_get(message, "tool_calls");
    if (!check_members(review, message, members, "messages") || !check_reasoning(review, message) ||
        (!calls && !check_content(review, message)))
        return false;
    if (calls && json_array_size(calls) == 0)
        return REJECT(review, "messages.tool_calls: empty array");
    for (size_t i = 0; i < json_array_size(calls); i++)
        if (!check_call(review, json_array_get(calls, i)))
            return false;
    review->turns++;
    return true;
}

static bool check_message(struct review *review, const json_t *message)
{
    static const char *const prompt_roles[] = { "system", "developer", "user" };
    static const struct member prompt[] = { { "role", "S!" }, { "content", "SA!" }, { "name", "S" }, { 0 } };
    static const struct member result[] = { { "role", "S!" }, { "content", "S!" }, { "tool_call_id", "S!" }, { 0 } };
    if (has_string(message, "role", "tool"))
        return check_members(review, message, result, "messages") && check_content(review, message) &&
               check_result(review, json_get_string(message, "tool_call_id"), json_object_get(message, "content"));
    if (!check_all_answered(review))
        return false;
    if (has_string(message, "role", "assistant"))
        return check_assistant(review, message);
    if (text_index(json_get_string(message, "role"), prompt_roles, COUNT_OF(prompt_roles)) < 0)
        return REJECT(review, "messages.role: unknown role");
    return check_members(review, message, prompt, "messages") && check_content(review, message);
}

static bool check_tools(struct review *review, const json_t *tools)
{
    static const struct member members[] = { { "type", "S!" }, { "function", "O!" }, { 0 } };
    if (tools && json_array_size(tools) == 0)
        return REJECT(review, "tools: empty array");
    scoped(json) json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(tools); i++) {
        const json_t *tool = json_array_get(tools, i);
        if (!check_members(review, tool, members, "tools") ||
            !check_tool(review, json_object_get(tool, "function"), "parameters", names))
            return false;
        if (!has_string(tool, "type", "function"))
            return REJECT(review, "tools.type: must be 'function'");
    }
    return true;
}

static bool check_body(struct review *review, const json_t *body)
{
    static const struct member members[] = {
        { "model", "S!" },
        { "messages", "A!" },
        { "tools", "A" },
        { "tool_choice", "SO" },
        { "parallel_tool_calls", "B" },
        { "max_tokens", "IN" },
        { "max_completion_tokens", "IN" },
        { "temperature", "IRN" },
        { "top_p", "IRN" },
        { "frequency_penalty", "IRN" },
        { "presence_penalty", "IRN" },
        { "seed", "IN" },
        { "stop", "SAN" },
        { "reasoning_effort", "SN" },
        { "prompt_cache_key", "SN" },
        { "metadata", "ON" },
        { "user", "S" },
        { 0 },
    };
    if (!check_members(review, body, members, "request") || !check_range(review, body, "temperature", 0, 2) ||
        !check_tools(review, json_object_get(body, "tools")))
        return false;
    const json_t *messages = json_object_get(body, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++)
        if (!check_message(review, json_array_get(messages, i)))
            return false;
    return check_all_answered(review);
}

static void write_error(struct buffer *out, int status, const char *code, const char *message)
{
    if (!code)
        code = status == 401 ? "invalid_api_key" : status == 429 ? "rate_limit_exceeded" : NULL;
    buffer_puts(out, "{\"error\":{\"message\":");
    write_string(out, message);
    buffer_printf(out, ",\"type\":\"%s\",\"param\":null,\"code\":",
                  status >= 400 && status < 500 ? "invalid_request_error" : "server_error");
    write_string(out, code);
    buffer_puts(out, "}}");
}

static void write_calls(struct buffer *out, const struct mock_step *step, size_t turn)
{
    for (size_t i = 0; i < step_call_count(step); i++) {
        buffer_puts(out, i == 0 ? ",\"tool_calls\":[{\"id\":" : ",{\"id\":");
        write_call_id(out, step, turn, i);
        buffer_puts(out, ",\"type\":\"function\",\"function\":{\"name\":");
        write_string(out, step->calls[i].name);
        scoped(buffer) struct buffer arguments = { 0 };
        write_arguments(&arguments, &step->calls[i]);
        buffer_puts(out, ",\"arguments\":");
        write_string(out, buffer_text(&arguments));
        buffer_puts(out, i + 1 == step_call_count(step) ? "}}]" : "}}");
    }
}

static void write_reply(struct buffer *out, const struct mock_step *step, size_t turn, const char *model)
{
    bool refuses = step->end == MOCK_REFUSAL;
    buffer_puts(out, "{\"id\":\"chatcmpl-mock\",\"object\":\"chat.completion\",\"model\":");
    write_string(out, model);
    buffer_puts(out, ",\"choices\":[{\"index\":0,\"message\":{\"role\":\"assistant\",\"annotations\":[],\"content\":");
    write_string(out, refuses ? NULL : step->text);
    buffer_puts(out, ",\"refusal\":");
    write_string(out, !refuses ? NULL : step->text ? step->text : "I can't help with that.");
    if (step->thinking) {
        buffer_puts(out, ",\"reasoning_content\":");
        write_string(out, step->thinking);
    }
    write_calls(out, step, turn);
    const char *usual = step_call_count(step) > 0 ? "tool_calls" : "stop";
    buffer_printf(out, "},\"finish_reason\":\"%s\"}]",
                  step->end == MOCK_CUT_OFF    ? "length"
                  : step->end == MOCK_FILTERED ? "content_filter"
                                               : usual);
    if (!step->without_usage)
        buffer_printf(out,
                      ",\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d,\"total_tokens\":%d,"
                      "\"prompt_tokens_details\":{\"cached_tokens\":%d}}",
                      MOCK_INPUT_TOKENS, MOCK_OUTPUT_TOKENS, MOCK_INPUT_TOKENS + MOCK_OUTPUT_TOKENS,
                      MOCK_INPUT_TOKENS / 2);
    buffer_putc(out, '}');
}

const struct dialect openai_dialect = {
    .request_line = "POST /v1/chat/completions",
    .check_headers = check_headers,
    .check_body = check_body,
    .write_error = write_error,
    .write_reply = write_reply,
    .blocked_message = "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
    .context_full_message = "Your messages resulted in 131072 tokens. Please reduce the length of the messages.",
};
