/* What a request to either of OpenAI's APIs asks for, besides its history. */
#include "harness/gateway/dialects/speech.h"
#include "harness/gateway/dialects/wishes.h"

// clang-format off
#define SHARED_RULES \
    { "temperature", WISH_TEMPERATURE, .shape = SHAPE_NUMBER }, \
    { "top_p", WISH_TOP_P, SHAPE_NUMBER, "1" }, \
    { "reasoning.effort", WISH_EFFORT, .shape = SHAPE_STRING }, \
    { "tools", WISH_TOOLS, .shape = SHAPE_LIST }, \
    { "tool_choice", WISH_CHOICE, SHAPE_ANY, "\"auto\"" }, \
    { "parallel_tool_calls", WISH_PARALLEL, SHAPE_FLAG, "true" }, \
    { "top_logprobs", WISH_REFUSED, SHAPE_INTEGER, "0" }, \
    { "model", .wish = WISH_NONE }, \
    { "stream", .wish = WISH_NONE }, \
    { "stream_options", .wish = WISH_NONE }, \
    { "store", .wish = WISH_NONE }, \
    { "metadata", .wish = WISH_NONE }, \
    { "user", .wish = WISH_NONE }, \
    { "safety_identifier", .wish = WISH_NONE }, \
    { "service_tier", .wish = WISH_NONE }, \
    { "prompt_cache_key", .wish = WISH_NONE }, \
    { "prompt_cache_options", .wish = WISH_NONE }, \
    { "prompt_cache_retention", .wish = WISH_NONE }
// clang-format on

static const struct member_rule chat_rules[] = {
    SHARED_RULES,
    { "max_tokens", WISH_CAP, .shape = SHAPE_INTEGER },
    { "max_completion_tokens", WISH_CAP, .shape = SHAPE_INTEGER },
    { "top_k", WISH_TOP_K, .shape = SHAPE_INTEGER },
    { "frequency_penalty", WISH_FREQUENCY_PENALTY, SHAPE_NUMBER, "0" },
    { "presence_penalty", WISH_PRESENCE_PENALTY, SHAPE_NUMBER, "0" },
    { "seed", WISH_SEED, .shape = SHAPE_INTEGER },
    { "stop", .wish = WISH_STOP },
    { "verbosity", WISH_VERBOSITY, SHAPE_STRING, "\"medium\"" },
    { "reasoning_effort", WISH_EFFORT, .shape = SHAPE_STRING },
    { "response_format", WISH_FORMAT, SHAPE_OBJECT, "{\"type\":\"text\"}" },
    { "n", WISH_REFUSED, SHAPE_INTEGER, "1" },
    { "logprobs", WISH_REFUSED, SHAPE_FLAG, "false" },
    { "logit_bias", WISH_REFUSED, SHAPE_OBJECT, "{}" },
    { "modalities", WISH_REFUSED, SHAPE_LIST, "[\"text\"]" },
    { "messages", .wish = WISH_NONE },
    { "prediction", .wish = WISH_NONE },
    { "cache_control", .wish = WISH_NONE },
    { 0 },
};

static const struct member_rule responses_rules[] = {
    SHARED_RULES,
    { "max_output_tokens", WISH_CAP, .shape = SHAPE_INTEGER },
    { "reasoning.summary", WISH_REASONING, .shape = SHAPE_STRING },
    { "reasoning.generate_summary", WISH_REASONING, .shape = SHAPE_STRING },
    { "reasoning.context", WISH_REFUSED, SHAPE_STRING, "\"auto\"" },
    { "reasoning.mode", WISH_REFUSED, SHAPE_STRING, "\"standard\"" },
    { "text.verbosity", WISH_VERBOSITY, SHAPE_STRING, "\"medium\"" },
    { "text.format", WISH_FORMAT, SHAPE_OBJECT, "{\"type\":\"text\"}" },
    { "include", WISH_REFUSED, SHAPE_LIST, "[\"reasoning.encrypted_content\"]" },
    { "truncation", WISH_REFUSED, SHAPE_STRING, "\"disabled\"" },
    { "background", WISH_REFUSED, SHAPE_FLAG, "false" },
    { "input", .wish = WISH_NONE },
    { "instructions", .wish = WISH_NONE },
    { "max_tool_calls", .wish = WISH_NONE }, /* of the provider's own tools */
    { 0 },
};

/* Chat Completions nests under its type what Responses has beside it. */
static const json_t *inside(const json_t *object, const char *type, bool is_nested)
{
    return is_nested ? json_object_get(object, type) : object;
}

static int settle_choice(struct wishes *wishes, bool is_nested, struct error *err)
{
    const json_t *choice = wishes->values[WISH_CHOICE];
    if (!choice || text_equal(json_string_value(choice), "none") || text_equal(json_string_value(choice), "required"))
        return 0;
    json_t *name = json_object_get(inside(choice, "function", is_nested), "name");
    if (!protocol_is_type(choice, "function") || !json_is_string(name))
        return refuse_translation(err, "tool_choice");
    wishes_set(wishes, WISH_CHOICE, json_pack("{sO}", "name", name));
    return 0;
}

static int settle_format(struct wishes *wishes, bool is_nested, struct error *err)
{
    const json_t *format = wishes->values[WISH_FORMAT];
    if (!format || protocol_is_type(format, "json_object"))
        return 0;
    const json_t *details = inside(format, "json_schema", is_nested);
    if (!protocol_is_type(format, "json_schema") || !json_is_object(json_object_get(details, "schema")))
        return refuse_translation(err, wishes->members[WISH_FORMAT]);
    json_t *flat = object_copy(details);
    json_object_set_new(flat, "type", json_string("json_schema"));
    wishes_set(wishes, WISH_FORMAT, flat);
    return 0;
}

static int settle(struct wishes *wishes, bool is_nested, struct error *err)
{
    const struct tool_form form = { "function", is_nested ? "function" : NULL, "parameters" };
    if (settle_choice(wishes, is_nested, err) < 0 || settle_format(wishes, is_nested, err) < 0)
        return error_status(err);
    return wishes_settle_tools(wishes, &form, err);
}

int chat_read_wishes(json_t *request, struct wishes *wishes, struct error *err)
{
    if (wishes_read(wishes, request, chat_rules, err) < 0)
        return error_status(err);
    if (json_is_string(wishes->values[WISH_STOP]))
        wishes_set(wishes, WISH_STOP, json_pack("[O]", wishes->values[WISH_STOP]));
    if (wishes->values[WISH_STOP] && !json_is_array(wishes->values[WISH_STOP]))
        return error_set(err, EINVAL, "stop: expected a string or a list");
    return settle(wishes, true, err);
}

int responses_read_wishes(json_t *request, struct wishes *wishes, struct error *err)
{
    return wishes_read(wishes, request, responses_rules, err) < 0 ? error_status(err) : settle(wishes, false, err);
}
