/* Translation for a model behind Gemini's generateContent. */
#include "harness/gateway/dialects/target.h"

#define GENERATION "generationConfig."
#define THINKING GENERATION "thinkingConfig."

/* The API refuses a budget together with a level. */
static void grant_thinking(json_t *request, struct wishes *wishes)
{
    scoped(json) json_t *effort = wishes_take(wishes, WISH_EFFORT), *budget = wishes_take(wishes, WISH_BUDGET);
    const char *level = json_string_value(effort);
    if (wishes->values[WISH_REASONING])
        request_offer(request, THINKING "includeThoughts", json_true());
    if (request_at(request, THINKING "thinkingBudget") || request_at(request, THINKING "thinkingLevel"))
        return;
    if (text_equal(level, "none"))
        request_offer(request, THINKING "thinkingBudget", json_integer(0));
    else if (budget)
        request_offer(request, THINKING "thinkingBudget", MOVE(budget));
    else if (text_equal(level, "xhigh") || text_equal(level, "max"))
        request_offer(request, THINKING "thinkingLevel", json_string("high"));
    else
        request_offer(request, THINKING "thinkingLevel", MOVE(effort));
}

static bool has_strict_tool(const struct wishes *wishes)
{
    size_t index = 0;
    const json_t *tool = NULL;
    json_array_foreach(wishes->values[WISH_TOOLS], index, tool)
        if (json_get_flag(tool, "strict"))
            return true;
    return false;
}

static void grant_choice(json_t *request, struct wishes *wishes)
{
    scoped(json) json_t *choice = wishes_take(wishes, WISH_CHOICE);
    if ((!choice && !has_strict_tool(wishes)) || request_at(request, "tool_config"))
        return;
    const char *mode = !choice ? "VALIDATED" : text_equal(json_string_value(choice), "none") ? "NONE" : "ANY";
    json_t *name = json_object_get(choice, "name");
    request_offer(request, "toolConfig.functionCallingConfig",
                  json_pack("{ss so*}", "mode", mode, "allowedFunctionNames", name ? json_pack("[O]", name) : NULL));
}

static void grant(json_t *request, struct wishes *wishes, const struct opening *opening)
{
    (void)opening;
    grant_thinking(request, wishes);
    grant_choice(request, wishes);
    scoped(json) json_t *format = wishes_take(wishes, WISH_FORMAT);
    if (format) {
        request_offer(request, GENERATION "responseMimeType", json_string("application/json"));
        request_offer(request, GENERATION "responseJsonSchema", json_incref(json_object_get(format, "schema")));
    }
}

static json_t *text_part(json_t *text)
{
    return json_pack("{so}", "text", text);
}

static json_t *media_part(const struct media *media)
{
    return json_pack("{s{so so}}", "inlineData", "mimeType", json_text(media->type), "data", json_text(media->base64));
}

static json_t *parts_of(const json_t *body)
{
    return request_at(json_array_get(json_object_get(body, "candidates"), 0), "content.parts");
}

static bool is_call(const json_t *part)
{
    return json_object_get(part, "functionCall") != NULL;
}

static bool is_text(const json_t *part)
{
    return json_get_string(part, "text") && !json_get_flag(part, "thought");
}

static void reword(const struct target *target, json_t *body, struct span text)
{
    target_reword_parts(target, body, text, is_text, text_part);
}

const struct target gemini_target = {
    .protocol = &gemini_protocol,
    .paths = {
        [WISH_CAP] = "generationConfig.maxOutputTokens",
        [WISH_TEMPERATURE] = "generationConfig.temperature",
        [WISH_TOP_P] = "generationConfig.topP",
        [WISH_TOP_K] = "generationConfig.topK",
        [WISH_FREQUENCY_PENALTY] = "generationConfig.frequencyPenalty",
        [WISH_PRESENCE_PENALTY] = "generationConfig.presencePenalty",
        [WISH_SEED] = "generationConfig.seed",
        [WISH_STOP] = "generationConfig.stopSequences",
    },
    .grant = grant,
    .user_opens_and_ends = true,
    .parts_key = "parts",
    .text_part = text_part,
    .media_part = media_part,
    .reply_member = "candidates",
    .seal_needs_first_call = true,
    .parts = parts_of,
    .is_call = is_call,
    .reword = reword,
};
