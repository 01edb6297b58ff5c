/* Anthropic's Messages. */
#include "base/hash.h"
#include "tests/mock_api/dialect.h"
#include "tests/mock_api/server.h"

static bool check_headers(struct review *review, const char *head, bool key_is_optional)
{
    (void)key_is_optional;
    if (!span_equal(server_header(head, "x-api-key"), span_of(MOCK_KEY))) {
        review_reject(review, 401, "invalid x-api-key");
        return false;
    }
    return span_equal(server_header(head, "anthropic-version"), span_of("2023-06-01")) ||
           REJECT(review, "anthropic-version: a valid version is required");
}

static bool check_text(struct review *review, struct span text)
{
    return span_trim(text).length > 0 || REJECT(review, "messages: text content must contain non-whitespace text");
}

static bool check_text_block(struct review *review, const json_t *block)
{
    static const struct member members[] = { { "type", "S!" }, { "text", "S!" }, { "cache_control", "O" }, { 0 } };
    if (!has_string(block, "type", "text"))
        return REJECT(review, "messages.content: a block of this type cannot stand here");
    return check_members(review, block, members, "text") && check_text(review, json_get_span(block, "text"));
}

static bool check_call(struct review *review, const json_t *block)
{
    static const struct member members[] = {
        { "type", "S!" }, { "id", "S!" }, { "name", "S!" }, { "input", "O!" }, { "cache_control", "O" }, { 0 },
    };
    return check_members(review, block, members, "tool_use") &&
           check_word(review, json_get_span(block, "id"), "tool_use.id") &&
           check_word(review, json_get_span(block, "name"), "tool_use.name") &&
           check_call_id(review, json_get_string(block, "id"));
}

static bool check_result_block(struct review *review, const json_t *block)
{
    static const struct member members[] = {
        { "type", "S!" },    { "tool_use_id", "S!" },  { "content", "S!" },
        { "is_error", "B" }, { "cache_control", "O" }, { 0 },
    };
    return check_members(review, block, members, "tool_result") &&
           check_text(review, json_get_span(block, "content")) &&
           check_result(review, json_get_string(block, "tool_use_id"), json_object_get(block, "content"));
}

static bool is_thinking(const json_t *block)
{
    return has_string(block, "type", "thinking") || has_string(block, "type", "redacted_thinking");
}

static json_t *thinking_blocks(const json_t *content)
{
    json_t *blocks = json_array();
    for (size_t i = 0; i < json_array_size(content); i++)
        if (is_thinking(json_array_get(content, i)))
            json_array_append(blocks, json_array_get(content, i));
    return blocks;
}

static bool check_thinking(struct review *review, const json_t *content)
{
    scoped(json) json_t *raw = review_raw_body(review);
    scoped(json) json_t *wanted = thinking_blocks(json_object_get(raw, "content"));
    scoped(json) json_t *given = thinking_blocks(content);
    const char *thinking = review_step(review)->thinking;
    const json_t *first = json_array_get(content, 0);
    bool same = !thinking ? json_equal(given, wanted)
                          : json_array_size(given) == 1 && matches_sent(json_object_get(first, "thinking"), thinking) &&
                                has_string(first, "signature", digest_of(span_of(thinking)).hex);
    if (!same)
        return REJECT(review, "messages.content: thinking blocks and their signatures cannot be modified");
    return !is_thinking(json_array_get(content, json_array_size(content) - 1)) ||
           REJECT(review, "messages.content: the final block in an assistant message cannot be thinking");
}

static bool check_block(struct review *review, const json_t *block, bool from_assistant)
{
    if (from_assistant && is_thinking(block))
        return true;
    if (from_assistant && has_string(block, "type", "tool_use"))
        return check_call(review, block);
    if (!from_assistant && has_string(block, "type", "tool_result"))
        return check_result_block(review, block);
    return check_text_block(review, block) && (from_assistant || check_all_answered(review));
}

static bool check_message(struct review *review, const json_t *message)
{
    static const struct member members[] = { { "role", "S!" }, { "content", "SA!" }, { 0 } };
    bool from_assistant = has_string(message, "role", "assistant");
    const json_t *content = json_object_get(message, "content");
    if (!check_members(review, message, members, "messages"))
        return false;
    if (!from_assistant && !has_string(message, "role", "user"))
        return REJECT(review, "messages.role: unknown role");
    if (json_array_size(content) == 0 && !check_text(review, json_get_span(message, "content")))
        return false;
    if (from_assistant && (!check_all_answered(review) || !check_thinking(review, content)))
        return false;
    for (size_t i = 0; i < json_array_size(content); i++)
        if (!check_block(review, json_array_get(content, i), from_assistant))
            return false;
    review->turns += from_assistant;
    return from_assistant || check_all_answered(review);
}

static bool check_body(struct review *review, const json_t *body)
{
    static const struct member members[] = {
        { "model", "S!" },        { "messages", "A!" },      { "max_tokens", "I!" },
        { "system", "SA" },       { "tools", "A" },          { "tool_choice", "O" },
        { "temperature", "IR" },  { "top_p", "IR" },         { "top_k", "I" },
        { "thinking", "O" },      { "output_config", "O" },  { "metadata", "O" },
        { "cache_control", "O" }, { "stop_sequences", "A" }, { 0 },
    };
    if (!check_members(review, body, members, "request") || !check_range(review, body, "temperature", 0, 1) ||
        !check_range(review, body, "max_tokens", 1, 128000))
        return false;
    const json_t *tools = json_object_get(body, "tools");
    scoped(json) json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(tools); i++)
        if (!check_tool(review, json_array_get(tools, i), "input_schema", names))
            return false;
    const json_t *message = NULL;
    size_t index = 0;
    json_array_foreach(json_object_get(body, "messages"), index, message)
        if (!check_message(review, message))
            return false;
    return has_string(json_array_get(json_object_get(body, "messages"), index - 1), "role", "user") ||
           REJECT(review, "messages: the conversation must end with a user message");
}

static void write_error(struct buffer *out, int status, const char *code, const char *message)
{
    (void)code;
    static const struct {
        int status;
        const char *type;
    } types[] = {
        { 400, "invalid_request_error" }, { 401, "authentication_error" }, { 402, "billing_error" },
        { 403, "permission_error" },      { 404, "not_found_error" },      { 413, "request_too_large" },
        { 429, "rate_limit_error" },      { 529, "overloaded_error" },
    };
    const char *type = "api_error";
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].status == status)
            type = types[i].type;
    buffer_printf(out, "{\"type\":\"error\",\"error\":{\"type\":\"%s\",\"message\":", type);
    write_string(out, message);
    buffer_puts(out, "},\"request_id\":\"req_mock\"}");
}

static void write_input(struct buffer *out, const struct mock_call *call)
{
    scoped(buffer) struct buffer arguments = { 0 };
    write_arguments(&arguments, call);
    scoped(json) json_t *input = NULL;
    struct error err;
    if (json_parse(span_of_buffer(&arguments), &input, &err) == 0 && json_is_object(input))
        buffer_puts(out, arguments.data);
    else
        write_string(out, buffer_text(&arguments));
}

/* Each block is followed by a comma. */
static void write_blocks(struct buffer *out, const struct mock_step *step, size_t turn)
{
    if (step->thinking) {
        buffer_puts(out, "{\"type\":\"thinking\",\"thinking\":");
        write_string(out, step->thinking);
        buffer_printf(out, ",\"signature\":\"%s\"},", digest_of(span_of(step->thinking)).hex);
    }
    if (step->text) {
        buffer_puts(out, "{\"type\":\"text\",\"text\":");
        write_string(out, step->text);
        buffer_puts(out, "},");
    }
    for (size_t i = 0; i < step_call_count(step); i++) {
        buffer_puts(out, "{\"type\":\"tool_use\",\"id\":");
        write_call_id(out, step, turn, i);
        buffer_puts(out, ",\"name\":");
        write_string(out, step->calls[i].name);
        buffer_puts(out, ",\"input\":");
        write_input(out, &step->calls[i]);
        buffer_puts(out, "},");
    }
}

static void write_reply(struct buffer *out, const struct mock_step *step, size_t turn, const char *model)
{
    buffer_puts(out, "{\"id\":\"msg_mock\",\"type\":\"message\",\"role\":\"assistant\",\"model\":");
    write_string(out, model);
    buffer_puts(out, ",\"content\":[");
    write_blocks(out, step, turn);
    buffer_resize(out, out->length - (out->data[out->length - 1] == ','));
    const char *usual = step_call_count(step) > 0 ? "tool_use" : "end_turn";
    buffer_printf(out, "],\"stop_reason\":\"%s\"",
                  step->end == MOCK_COMPLETE  ? usual
                  : step->end == MOCK_CUT_OFF ? "max_tokens"
                                              : "refusal");
    enum { READ = MOCK_INPUT_TOKENS / 2, CREATED = MOCK_INPUT_TOKENS / 5 };
    if (!step->without_usage)
        buffer_printf(out,
                      ",\"usage\":{\"input_tokens\":%d,\"cache_read_input_tokens\":%d,"
                      "\"cache_creation_input_tokens\":%d,\"output_tokens\":%d}",
                      MOCK_INPUT_TOKENS - READ - CREATED, READ, CREATED, MOCK_OUTPUT_TOKENS);
    buffer_putc(out, '}');
}

const struct dialect anthropic_dialect = {
    .request_line = "POST /v1/messages",
    .check_headers = check_headers,
    .check_body = check_body,
    .write_error = write_error,
    .write_reply = write_reply,
    .blocked_message = "Output blocked by content filtering policy",
    .context_full_message = "prompt is too long: 200251 tokens > 200000 maximum",
};
