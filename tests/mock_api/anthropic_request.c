/* The requests of Anthropic's Messages. */
#include "tests/mock_api/dialect.h"
#include "tests/mock_api/server.h"

enum { MOST_CACHE_MARKS = 4, LEAST_THINKING_BUDGET = 1024 };

bool check_anthropic_headers(struct review *review, const char *head)
{
    if (!span_equal(server_header(head, "x-api-key"), span_of(MOCK_KEY)) &&
        !span_equal(server_header(head, "Authorization"), span_of("Bearer " MOCK_KEY)))
        return REFUSE(review, 401, NULL, "invalid x-api-key");
    return span_equal(server_header(head, "anthropic-version"), span_of("2023-06-01")) ||
           REJECT(review, "anthropic-version: a valid version is required");
}

static bool check_cache_mark(struct review *review, const json_t *holder)
{
    static const struct member members[] = { { "type", "S!" }, { "ttl", "S" }, { 0 } };
    const json_t *mark = json_object_get(holder, "cache_control");
    if (!has_value(holder, "cache_control"))
        return true;
    if (++review->cache_marks > MOST_CACHE_MARKS)
        return REJECT(review, "A maximum of %d blocks with cache_control may be provided.", MOST_CACHE_MARKS);
    return check_members(review, mark, members, "cache_control") &&
           check_choice(review, json_object_get(mark, "type"), "ephemeral", "cache_control.type") &&
           check_choice(review, json_object_get(mark, "ttl"), "5m 1h", "cache_control.ttl");
}

static bool check_text(struct review *review, struct span text)
{
    return span_trim(text).length > 0 || REJECT(review, "messages: text content must contain non-whitespace text");
}

static bool check_text_block(struct review *review, const json_t *block)
{
    static const struct member members[] = {
        { "type", "S!" }, { "text", "S!" }, { "cache_control", "O" }, { "citations", "AN" }, { 0 },
    };
    if (!has_string(block, "type", "text"))
        return REJECT(review, "messages.content: a block of this type cannot stand here");
    return check_members(review, block, members, "text") && check_text(review, json_get_span(block, "text")) &&
           check_cache_mark(review, block);
}

/* A string, or text blocks. */
static bool check_texts(struct review *review, const json_t *texts)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (!check_text_block(review, json_array_get(texts, i)))
            return false;
    return json_array_size(texts) > 0 ||
           check_text(review, (struct span){ json_string_value(texts), json_string_length(texts) });
}

static json_t *first_text(json_t *texts)
{
    return json_is_array(texts) ? value_at(texts, "0.text") : texts;
}

static bool check_call(struct review *review, const json_t *block)
{
    static const struct member members[] = {
        { "type", "S!" },   { "id", "S!" }, { "name", "S!" }, { "input", "O!" }, { "cache_control", "O" },
        { "caller", "ON" }, { 0 },
    };
    return check_members(review, block, members, "tool_use") && check_cache_mark(review, block) &&
           check_word(review, json_get_span(block, "id"), "tool_use.id") &&
           check_word(review, json_get_span(block, "name"), "tool_use.name") &&
           check_call_id(review, json_get_string(block, "id"));
}

static bool check_result_block(struct review *review, const json_t *block)
{
    static const struct member members[] = {
        { "type", "S!" },    { "tool_use_id", "S!" },  { "content", "SA!" },
        { "is_error", "B" }, { "cache_control", "O" }, { 0 },
    };
    json_t *content = json_object_get(block, "content");
    return check_members(review, block, members, "tool_result") && check_cache_mark(review, block) &&
           check_texts(review, content) &&
           check_result(review, json_get_string(block, "tool_use_id"), first_text(content));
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

static void extend(json_t *block, const json_t *delta, const char *field)
{
    if (json_get_string(block, field) && json_get_string(delta, field))
        json_object_set_new(block, field,
                            json_sprintf("%s%s", json_get_string(block, field), json_get_string(delta, field)));
}

static json_t *raw_thinking_blocks(const json_t *events)
{
    json_t *blocks = thinking_blocks(value_at(events, "0.content"));
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (is_thinking(json_object_get(event, "content_block")))
            json_array_append(blocks, json_object_get(event, "content_block"));
        json_t *last = json_array_get(blocks, json_array_size(blocks) - 1);
        extend(last, json_object_get(event, "delta"), "thinking");
        extend(last, json_object_get(event, "delta"), "signature");
    }
    return blocks;
}

static bool has_thinking_as_sent(const struct review *review, const json_t *content)
{
    scoped(json) json_t *given = thinking_blocks(content);
    scoped(json) json_t *raw = review_raw_events(review);
    if (raw) {
        scoped(json) json_t *sent = raw_thinking_blocks(raw);
        return json_equal(given, sent);
    }
    const json_t *first = json_array_get(content, 0);
    const json_t *last = json_array_get(content, json_array_size(content) - 1);
    if (!review_knows_thinking(review, json_object_get(first, "thinking"), json_get_string(last, "id")))
        return false;
    return json_array_size(given) == 0 ||
           (json_array_size(given) == 1 && json_object_size(first) == 3 &&
            has_string(first, "signature", digest_of(json_get_span(first, "thinking")).hex));
}

static bool check_thinking(struct review *review, const json_t *content)
{
    for (size_t i = 0; i < json_array_size(content); i++)
        if (is_thinking(json_array_get(content, i)) && json_object_get(json_array_get(content, i), "cache_control"))
            return REJECT(review, "messages.content.thinking.cache_control: Extra inputs are not permitted");
    if (!has_thinking_as_sent(review, content))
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
    if (!from_assistant)
        review_note_user(review, json_get_string(block, "text"));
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
    if (!from_assistant && json_is_string(content))
        review_note_user(review, json_string_value(content));
    review->view.turns += from_assistant;
    return from_assistant || check_all_answered(review);
}

static bool check_tools(struct review *review, const json_t *body)
{
    static const struct member members[] = {
        { "name", "S!" },
        { "description", "S" },
        { "input_schema", "O!" },
        { "strict", "BN" },
        { "cache_control", "O" },
        { "type", "SN" },
        { 0 },
    };
    static const struct member choice_members[] = {
        { "type", "S!" },
        { "name", "S" },
        { "disable_parallel_tool_use", "B" },
        { 0 },
    };
    const json_t *tools = json_object_get(body, "tools");
    scoped(json) json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(tools); i++) {
        const json_t *tool = json_array_get(tools, i);
        if (has_value(tool, "type") && !has_string(tool, "type", "custom"))
            return REJECT(review, "tools.%zu.type: the mock has only the client's own tools", i);
        if (!check_members(review, tool, members, "tools") || !check_cache_mark(review, tool) ||
            !check_tool(review, tool, json_object_get(tool, "input_schema"), names))
            return false;
    }
    const json_t *choice = json_object_get(body, "tool_choice");
    bool forbids = has_string(choice, "type", "none");
    review->view.tool_count = forbids ? 0 : json_array_size(tools);
    return !choice ||
           (check_members(review, choice, choice_members, "tool_choice") &&
            check_choice(review, json_object_get(choice, "type"), "auto any none tool", "tool_choice.type") &&
            (!forbids || check_unset(review, choice, "disable_parallel_tool_use", "cannot go with 'none'")));
}

static bool check_settings(struct review *review, const json_t *body)
{
    const char *model = review->view.model;
    bool is_recent = text_starts_with(model, "claude-opus-4-7") || text_starts_with(model, "claude-opus-4-8");
    const json_t *thinking = json_object_get(body, "thinking");
    bool thinks = thinking && !has_string(thinking, "type", "disabled");
    if (!check_range(review, body, "temperature", 0, 1) || !check_range(review, body, "max_tokens", 1, 128000) ||
        !check_choice(review, json_object_get(thinking, "type"),
                      is_recent ? "adaptive disabled" : "adaptive disabled enabled", "thinking.type") ||
        !check_choice(review, value_at(body, "output_config.effort"), "low medium high xhigh max",
                      "output_config.effort"))
        return false;
    long long budget = json_get_integer(thinking, "budget_tokens", 0);
    if (has_string(thinking, "type", "enabled") &&
        (budget < LEAST_THINKING_BUDGET || budget >= json_get_integer(body, "max_tokens", 0)))
        return REJECT(review, "thinking.budget_tokens: must be at least 1024, and less than max_tokens");
    if (thinks && !check_choice(review, value_at(body, "tool_choice.type"), "auto none", "tool_choice while thinking"))
        return false;
    return (!thinks && !is_recent) ||
           check_unset(review, body, "temperature top_p top_k", "cannot be set while thinking, or for this model");
}

static bool ends_with_a_pause(struct review review)
{
    if (review.view.turns-- == 0)
        return false;
    scoped(json) json_t *raw = review_raw_events(&review);
    return has_string(json_array_get(raw, 0), "stop_reason", "pause_turn");
}

bool check_anthropic_body(struct review *review, const json_t *body)
{
    static const struct member members[] = {
        { "model", "S!" },
        { "messages", "A!" },
        { "max_tokens", "I!" },
        { "system", "SA" },
        { "tools", "A" },
        { "tool_choice", "O" },
        { "temperature", "IR" },
        { "top_p", "IR" },
        { "top_k", "I" },
        { "thinking", "O" },
        { "output_config", "O" },
        { "metadata", "O" },
        { "cache_control", "O" },
        { "stop_sequences", "A" },
        { "stream", "B" },
        { "service_tier", "S" },
        { 0 },
    };
    json_t *system = json_object_get(body, "system");
    if (!check_members(review, body, members, "request") || !check_settings(review, body) ||
        !check_cache_mark(review, body) || !check_tools(review, body) ||
        (json_array_size(system) > 0 && !check_texts(review, system)))
        return false;
    if (first_text(system))
        review->view.system = json_string_value(first_text(system));
    const json_t *message = NULL;
    size_t index = 0;
    json_array_foreach(json_object_get(body, "messages"), index, message)
        if (!check_message(review, message))
            return false;
    return has_string(json_array_get(json_object_get(body, "messages"), index - 1), "role", "user") ||
           ends_with_a_pause(*review) || REJECT(review, "messages: the conversation must end with a user message");
}
