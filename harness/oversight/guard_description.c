/* A loaded guard, as the rest of a run sees it. */
#include "harness/oversight/guard_rule.h"

const char *const guard_stage_names[GUARD_STAGE_COUNT] = { "call", "result" };
const char *const guard_action_names[GUARD_ACTION_COUNT] = { "block", "redact", "flag" };
const char *const guard_doubt_names[GUARD_DOUBT_COUNT] = { "closed", "open" };

static json_t *describe_rule(const struct guard_rule *rule)
{
    json_t *description =
        must_have(json_pack("{ss ss ss ss ss* so}", "name", rule->name, "stage", guard_stage_names[rule->stage],
                            "action", guard_action_names[rule->action], "undecided", guard_doubt_names[rule->undecided],
                            "message", rule->message, "tools", json_texts(rule->tools, rule->tool_count)));
    json_t *kind =
        rule->model ? json_pack("{ss ss so* ss sI sI}", "model", rule->model_name, "model_id", model_id(rule->model),
                                "settings", json_loads(model_settings(rule->model), JSON_ALLOW_NUL, NULL), "policy",
                                rule->policy, "recent", (json_int_t)rule->recent, "longest", (json_int_t)rule->longest)
                    : json_pack("{ss so}", "pattern", rule->pattern, "arguments",
                                json_texts(rule->arguments, rule->argument_count));
    json_object_update_new(description, must_have(kind));
    return description;
}

void guard_describe(struct guard *guard)
{
    json_t *rules = must_have(json_array());
    for (size_t i = 0; i < guard->rule_count; i++)
        json_array_append_new(rules, describe_rule(&guard->rules[i]));
    scoped(json) json_t *description = must_have(
        json_pack("{ss sI so}", "name", guard->name, "stall_after", (json_int_t)guard->stall_after, "rules", rules));
    scoped(heap) char *text = must_have(json_dumps(description, JSON_COMPACT | JSON_SORT_KEYS));
    buffer_puts(&guard->json, text);
}

const char *guard_name(const struct guard *guard)
{
    return guard->name;
}

const char *guard_json(const struct guard *guard)
{
    return buffer_text(&guard->json);
}

const struct model *guard_model(const struct guard *guard, size_t index)
{
    for (size_t i = 0; i < guard->rule_count; i++)
        if (guard->rules[i].model && index-- == 0)
            return guard->rules[i].model;
    return NULL;
}

void guard_free(struct guard *guard)
{
    if (!guard)
        return;
    for (size_t i = 0; i < guard->rule_count; i++) {
        guard_pattern_free(guard->rules[i].compiled);
        model_free(guard->rules[i].model);
    }
    free(atomic_load(guard->lapse));
    buffer_drop(&guard->json);
    arena_drop(&guard->arena);
    free(guard);
}
