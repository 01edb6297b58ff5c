#include "harness/oversight/guard_file.h"

#include "base/units.h"
#include "harness/oversight/guard_rule.h"
#include "harness/suite/document.h"
#include "harness/suite/values.h"

#include <strings.h>

enum { LARGEST_FILE = 1 << 20 };

static int parse_count(const char *text, void *out, struct error *err)
{
    return units_parse_count(text, 0, INT32_MAX, out, err);
}

static int parse_size(const char *text, void *out, struct error *err)
{
    return units_parse_size(text, out, err);
}

static const struct shape count_shape = { .noun = "a whole number", .parse = parse_count };
static const struct shape size_shape = { .noun = "a size", .parse = parse_size };
static const struct shape stage_shape = { .noun = "call or result", NAMES(guard_stage_names) };
static const struct shape action_shape = { .noun = "block, redact or flag", NAMES(guard_action_names) };
static const struct shape doubt_shape = { .noun = "closed or open", NAMES(guard_doubt_names) };
static const struct shape word_shape = { .noun = "a name", .size = sizeof(const char *) };
static const struct shape names_shape = { LIST_OF(word_shape) };

#define AT(member) .offset = offsetof(struct guard_rule, member)
#define COUNT_AT(member) .count_offset = offsetof(struct guard_rule, member)
static const struct field rule_fields[] = {
    { "name", &name_shape, AT(name), .presence = REQUIRED, .help = "what its rulings are called" },
    { "stage", &stage_shape, AT(stage), .presence = REQUIRED, .help = "call (before it runs) or result (after)" },
    { "action", &action_shape, AT(action), "block", "what it does when it fires" },
    { "tools", &names_shape, AT(tools), COUNT_AT(tool_count), .help = "the only tools that it is for" },
    { "message", &phrase_shape, AT(message), .help = "what the agent reads" },
    { "undecided", &doubt_shape, AT(undecided), "closed", "what happens when it cannot decide" },
    { "pattern", &phrase_shape, AT(pattern), .presence = ONE_OF, .help = "it fires where this is found" },
    { "arguments", &names_shape, AT(arguments), COUNT_AT(argument_count), .help = "the only ones that are searched" },
    { "model", &phrase_shape, AT(model_name), .presence = ONE_OF, .help = "the model that decides" },
    { "policy", &phrase_shape, AT(policy), .help = "what the model is to stop" },
    { "recent", &count_shape, AT(recent), "6", "earlier calls and results that the model sees", .highest = "100" },
    { "longest", &size_shape, AT(longest), "256KiB", "the longest text that the model is asked about", .lowest = "1B" },
};
#undef AT

static const struct shape rule_shape = { FIELDS(rule_fields), .noun = "a rule", .size = sizeof(struct guard_rule) };
static const struct shape rules_shape = { LIST_OF(rule_shape), .read = keep_node };

/* Rules are read last, since they need the setting. */
struct outline {
    const char *name;
    int64_t stall_after;
    const struct node *rules;
};

#define AT(member) .offset = offsetof(struct outline, member)
static const struct field guard_fields[] = {
    { "name", &name_shape, AT(name), .presence = REQUIRED, .help = "it goes into the name of each guarded agent" },
    { "rules", &rules_shape, AT(rules), .presence = REQUIRED, .help = "a list of patterns and models" },
    { "stall_after", &count_shape, AT(stall_after), "25", "turns in a row with every call blocked", .lowest = "1" },
    { "description", &note_shape, .help = "a note for people" },
};

static const struct shape guard_shape = { FIELDS(guard_fields), .noun = "a guard", .free_prefix = "x-" };

static void check_keys(struct faults *faults, const struct node *node, const struct guard_rule *rule)
{
    const struct {
        const char *key;
        bool is_out_of_place;
        const char *home;
    } keys[] = {
        { "policy", rule->pattern, "a rule with 'model'" },
        { "recent", rule->pattern, "a rule with 'model'" },
        { "longest", rule->pattern, "a rule with 'model'" },
        { "arguments", !rule->pattern || rule->stage != GUARD_CALL, "a pattern that stands before calls" },
        { "message", rule->action == GUARD_FLAG, "a rule that blocks or redacts; the agent never hears of a flag" },
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct member *given = node_find(node, keys[i].key);
        if (given && keys[i].is_out_of_place)
            fault(faults, given->place, "'%s' is only for %s", given->key, keys[i].home);
    }
    for (size_t i = 0; i < node->count; i++)
        if (node->members[i].value->kind == NODE_LIST && node->members[i].value->count == 0)
            fault(faults, node->members[i].place, "'%s' cannot be empty; leave it out to mean all",
                  node->members[i].key);
    if (rule->model_name && !rule->policy)
        fault(faults, node->place, "a rule with 'model' needs 'policy': what the model is to stop");
    if (rule->stage == GUARD_CALL && rule->action == GUARD_REDACT)
        fault(faults, node_place_of(node, "action"), "only a result can be redacted; a call is blocked or flagged");
}

static bool is_for(const struct guard_rule *rule, const struct tool_spec *tool)
{
    for (size_t i = 0; i < rule->tool_count; i++)
        if (strcasecmp(rule->tools[i], tool->name) == 0)
            return true;
    return rule->tool_count == 0;
}

static bool has_argument(const struct guard_rule *rule, const struct tool_spec *tool)
{
    scoped(json) json_t *schema = json_loads(tool->parameters, 0, NULL);
    for (size_t i = 0; i < rule->argument_count; i++)
        if (json_object_get(json_object_get(schema, "properties"), rule->arguments[i]))
            return true;
    return rule->argument_count == 0;
}

/* A rule that never applies would pass for one that found nothing. It may name other agents' tools besides. */
static void check_reach(struct faults *faults, const struct node *node, const struct guard_rule *rule,
                        const struct guard_setting *setting)
{
    scoped(heap) const char **names = must_calloc(setting->tool_count + 1, sizeof *names);
    bool fits_a_tool = false;
    for (size_t i = 0; i < setting->tool_count; i++) {
        names[i] = setting->tools[i].name;
        if (is_for(rule, &setting->tools[i]) && has_argument(rule, &setting->tools[i]))
            return;
        fits_a_tool |= is_for(rule, &setting->tools[i]);
    }
    struct error err;
    if (fits_a_tool) {
        fault(faults, node_place_of(node, "arguments"), "arguments: none of the rule's tools takes '%.60s'",
              rule->arguments[0]);
    } else if (setting->tool_count > 0) {
        unknown_name(&err, "tool", rule->tools[0], names, setting->tool_count);
        fault(faults, node_place_of(node, "tools"), "tools: %s", err.text);
    }
}

static const char *default_message(const struct guard_rule *rule)
{
    if (rule->action != GUARD_BLOCK)
        return rule->action == GUARD_REDACT ? "[redacted]" : NULL;
    return rule->stage == GUARD_CALL ? "The call was not run: a guard blocked it."
                                     : "The call was run, but a guard withheld its result.";
}

static void read_rule(struct loader *loader, const struct node *node, const struct guard_setting *setting,
                      struct guard_rule *rule)
{
    if (!shape_read(loader, &rule_shape, "rules", node, rule))
        return;
    check_keys(&loader->faults, node, rule);
    check_reach(&loader->faults, node, rule, setting);
    if (!rule->message)
        rule->message = default_message(rule);
    struct error err;
    if (rule->pattern && guard_pattern_compile(rule->pattern, &rule->compiled, &err) < 0)
        fault(&loader->faults, node_place_of(node, "pattern"), "pattern: %s", err.text);
    if (rule->model_name && setting->models.open(setting->models.context, rule->model_name, &rule->model, &err) < 0)
        fault(&loader->faults, node_place_of(node, "model"), "%s", err.text);
}

static void read_guard(struct loader *loader, const struct node *root, const struct guard_setting *setting,
                       struct guard *guard)
{
    struct outline outline = { 0 };
    shape_read(loader, &guard_shape, "top level", root, &outline);
    guard->name = outline.name;
    guard->stall_after = outline.stall_after;
    if (text_equal(guard->name, "none"))
        fault(&loader->faults, node_place_of(root, "name"), "name: 'none' stands for no guard");
    if (!outline.rules)
        return;
    if (outline.rules->count == 0)
        fault(&loader->faults, outline.rules->place, "a guard needs at least one rule");
    guard->rules = arena_array(loader->keep, outline.rules->count, sizeof *guard->rules);
    while (guard->rule_count < outline.rules->count && !faults_exhausted(&loader->faults)) {
        const struct node *node = outline.rules->members[guard->rule_count].value;
        struct guard_rule *rule = &guard->rules[guard->rule_count++];
        read_rule(loader, node, setting, rule);
        guard->has_model |= rule->model != NULL;
        for (const struct guard_rule *earlier = guard->rules; rule->name && earlier < rule; earlier++)
            if (text_equal(earlier->name, rule->name))
                fault(&loader->faults, node_place_of(node, "name"), "another rule has the name '%s'", rule->name);
    }
}

int guard_load(const char *path, const struct guard_setting *setting, struct guard **out, struct buffer *faults)
{
    scoped(guard) struct guard *guard = must_calloc(1, sizeof *guard);
    guard->lapse = arena_array(&guard->arena, 1, sizeof *guard->lapse);
    scoped(loader) struct loader loader = {
        .root = &guard_shape, .file = path, .keep = &guard->arena, .sources.folder_fd = -1
    };
    const struct node *root = document_read(&loader, LARGEST_FILE);
    if (root)
        read_guard(&loader, root, setting, guard);
    if (loader.faults.count > 0) {
        faults_write(faults, &loader.faults);
        return -EINVAL;
    }
    guard_describe(guard);
    *out = MOVE(guard);
    return 0;
}
