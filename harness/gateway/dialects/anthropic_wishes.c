/* What a request to Anthropic's Messages asks for, besides its history. */
#include "harness/gateway/dialects/speech.h"
#include "harness/gateway/dialects/wishes.h"

static const struct member_rule rules[] = {
    { "max_tokens", WISH_CAP, .shape = SHAPE_INTEGER },
    { "temperature", WISH_TEMPERATURE, .shape = SHAPE_NUMBER },
    { "top_p", WISH_TOP_P, SHAPE_NUMBER, "1" },
    { "top_k", WISH_TOP_K, .shape = SHAPE_INTEGER },
    { "stop_sequences", WISH_STOP, .shape = SHAPE_LIST },
    { "thinking.type", WISH_REASONING, .shape = SHAPE_STRING },
    { "thinking.budget_tokens", WISH_BUDGET, .shape = SHAPE_INTEGER },
    { "thinking.display", .wish = WISH_NONE },
    { "output_config.effort", WISH_EFFORT, .shape = SHAPE_STRING },
    { "output_config.format", WISH_FORMAT, .shape = SHAPE_OBJECT },
    { "output_format", WISH_FORMAT, .shape = SHAPE_OBJECT },
    { "tools", WISH_TOOLS, .shape = SHAPE_LIST },
    { "tool_choice.type", WISH_CHOICE, SHAPE_STRING, "\"auto\"" },
    { "tool_choice.name", WISH_NONE, .shape = SHAPE_STRING },
    { "tool_choice.disable_parallel_tool_use", WISH_PARALLEL, SHAPE_FLAG, "false" },
    { "context_management.edits", WISH_REFUSED, SHAPE_LIST,
      "[{\"type\":\"clear_thinking_20251015\",\"keep\":\"all\"}]" },
    { "model", .wish = WISH_NONE },
    { "messages", .wish = WISH_NONE },
    { "system", .wish = WISH_NONE },
    { "stream", .wish = WISH_NONE },
    { "metadata", .wish = WISH_NONE },
    { "cache_control", .wish = WISH_NONE },
    { "service_tier", .wish = WISH_NONE },
    { "speed", .wish = WISH_NONE },
    { 0 },
};

static int settle_thinking(struct wishes *wishes, struct error *err)
{
    const char *type = json_string_value(wishes->values[WISH_REASONING]);
    if (!type || text_equal(type, "enabled") || text_equal(type, "adaptive"))
        return 0;
    if (!text_equal(type, "disabled"))
        return refuse_translation(err, "thinking.type");
    wishes_set(wishes, WISH_REASONING, NULL);
    wishes_set(wishes, WISH_EFFORT, json_string("none"));
    wishes->members[WISH_EFFORT] = "thinking";
    return 0;
}

static int settle_choice(struct wishes *wishes, const json_t *choice, struct error *err)
{
    if (wishes->values[WISH_PARALLEL])
        wishes_set(wishes, WISH_PARALLEL, json_false());
    if (!wishes->values[WISH_CHOICE] || protocol_is_type(choice, "none"))
        return 0;
    if (protocol_is_type(choice, "any"))
        wishes_set(wishes, WISH_CHOICE, json_string("required"));
    else if (protocol_is_type(choice, "tool") && json_get_string(choice, "name"))
        wishes_set(wishes, WISH_CHOICE, json_pack("{sO}", "name", json_object_get(choice, "name")));
    else
        return refuse_translation(err, "tool_choice");
    return 0;
}

static int settle_format(struct wishes *wishes, struct error *err)
{
    const json_t *format = wishes->values[WISH_FORMAT];
    json_t *schema = json_object_get(format, "schema");
    if (!format)
        return 0;
    if (!protocol_is_type(format, "json_schema") || !json_is_object(schema))
        return refuse_translation(err, wishes->members[WISH_FORMAT]);
    wishes_set(wishes, WISH_FORMAT,
               json_pack("{ss ss sO sb}", "type", "json_schema", "name", "reply", "schema", schema, "strict", true));
    return 0;
}

int anthropic_read_wishes(json_t *request, struct wishes *wishes, struct error *err)
{
    static const struct tool_form form = { "custom", .schema_key = "input_schema" };
    if (wishes_read(wishes, request, rules, err) < 0 || settle_thinking(wishes, err) < 0 ||
        settle_choice(wishes, json_object_get(request, "tool_choice"), err) < 0 || settle_format(wishes, err) < 0)
        return error_status(err);
    return wishes_settle_tools(wishes, &form, err);
}
