#include "harness/models/protocols/openai.h"

#include "base/hash.h"
#include "harness/models/calls.h"

static const json_t *details_of(const json_t *usage, const char *key)
{
    scoped(heap) char *name = must_format("%s_details", key);
    return json_object_get(usage, name);
}

static int64_t larger(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static double dollars(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) && json_number_value(value) >= 0 ? json_number_value(value) : NAN;
}

/* OpenRouter's. With the operator's own key behind it, `cost` is only its fee. */
static double stated_cost(const json_t *usage)
{
    const json_t *details = json_object_get(usage, "cost_details");
    return dollars(usage, "cost") + (json_get_flag(usage, "is_byok") ? dollars(details, "upstream_inference_cost") : 0);
}

struct usage openai_read_usage(const json_t *body, const char *input_key, const char *output_key)
{
    const json_t *stated = json_object_get(body, "usage");
    const json_t *input = details_of(stated, input_key);
    struct usage usage = {
        .input_tokens = protocol_token_count(stated, input_key),
        .output_tokens = protocol_token_count(stated, output_key),
        /* The second names are DeepSeek's and LiteLLM's. */
        .cache_read_tokens =
            larger(protocol_token_part(input, "cached_tokens"), protocol_token_part(stated, "prompt_cache_hit_tokens")),
        .cache_write_tokens = larger(protocol_token_part(input, "cache_write_tokens"),
                                     protocol_token_part(stated, "cache_creation_input_tokens")),
        .reasoning_tokens = protocol_token_part(details_of(stated, output_key), "reasoning_tokens"),
        .cost_usd = stated_cost(stated),
    };
    if (usage.input_tokens >= 0) /* Gemini counts reasoning in the total alone */
        usage.output_tokens =
            larger(usage.output_tokens, protocol_token_count(stated, "total_tokens") - usage.input_tokens);
    return usage;
}

/* One key for a whole run would crowd a single machine, and what spills over from it is not cached. */
void openai_ask_for_caching(json_t *request)
{
    char digits[24 + 1];
    random_hex(digits, sizeof digits - 1);
    protocol_offer(request, "prompt_cache_key", json_sprintf("picket-%s", digits));
}

static void add_custom_call(struct reply *reply, const json_t *id, const json_t *call)
{
    scoped(json) json_t *arguments = must_have(json_pack("{so}", "input", json_text(json_get_span(call, "input"))));
    reply_add_call(reply, id, json_object_get(call, "name"), arguments);
}

void openai_read_chat_call(const json_t *call, struct reply *reply)
{
    const json_t *id = json_object_get(call, "id"), *function = json_object_get(call, "function");
    if (protocol_is_type(call, "custom"))
        add_custom_call(reply, id, json_object_get(call, "custom"));
    else
        reply_add_call(reply, id, json_object_get(function, "name"), json_object_get(function, "arguments"));
}

static const struct call_kind {
    const char *type, *arguments_key;
    const char *tool; /* NULL if the item names it */
} call_kinds[] = {
    { "function_call", "arguments", NULL },
    { "custom_tool_call", NULL, NULL },
    { "local_shell_call", "action", "local_shell" },
    { "shell_call", "action", "shell" },
    { "apply_patch_call", "operation", "apply_patch" },
};

static const struct call_kind *kind_of(const json_t *item)
{
    for (size_t i = 0; i < COUNT_OF(call_kinds); i++)
        if (protocol_is_type(item, call_kinds[i].type))
            return &call_kinds[i];
    return NULL;
}

bool openai_is_call(const json_t *item)
{
    return kind_of(item) != NULL;
}

bool openai_read_item_call(const json_t *item, struct reply *reply)
{
    const struct call_kind *kind = kind_of(item);
    if (!kind)
        return false;
    const json_t *id = json_object_get(item, "call_id");
    scoped(json) json_t *name = kind->tool ? json_string(kind->tool) : json_incref(json_object_get(item, "name"));
    if (kind->arguments_key)
        reply_add_call(reply, id, name, json_object_get(item, kind->arguments_key));
    else
        add_custom_call(reply, id, item);
    return true;
}

void openai_read_refusal(const json_t *holder, struct reply *reply)
{
    if (protocol_is_blank(json_get_span(holder, "refusal")))
        return;
    reply->end = REPLY_REFUSED;
    protocol_add_text(&reply->text, json_object_get(holder, "refusal"));
}
