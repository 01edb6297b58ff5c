/* A run's agents: the outside ones, what they cannot be given, and each agent under each guard. */
#include "harness/agent/agent.h"
#include "harness/run/survey.h"

#include <fnmatch.h>

static const char *name_scaffold(const struct scaffold *scaffold)
{
    return scaffold ? scaffold->name : AGENT_NAME;
}

int plan_load_agents(struct plan *plan, const char *const *paths, size_t count, struct buffer *faults,
                     struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        struct scaffold *scaffold = NULL;
        if (text_equal(paths[i], AGENT_NAME) || scaffold_load(paths[i], &plan->suite_options, &scaffold, faults) == 0)
            *ARRAY_PUSH(plan->scaffolds, plan->scaffold_count) = (struct planned_scaffold){ .scaffold = scaffold };
    }
    if (plan->scaffold_count < count)
        return error_set(err, EINVAL, "nothing was run");
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (text_equal(name_scaffold(plan->scaffolds[i].scaffold), name_scaffold(plan->scaffolds[j].scaffold)))
                return error_set(err, EINVAL, "--agent: '%s' and '%s' are both the agent '%s'", paths[j], paths[i],
                                 name_scaffold(plan->scaffolds[i].scaffold));
    return 0;
}

const struct scaffold *plan_first_scaffold(const struct plan *plan)
{
    for (size_t i = 0; i < plan->scaffold_count; i++)
        if (plan->scaffolds[i].scaffold)
            return plan->scaffolds[i].scaffold;
    return NULL;
}

/* Without these, its trials would be another task under the same hash. */
static const char *find_unmet_need(const struct task *task)
{
    if (task->message_count > 0)
        return "starts from earlier 'messages'";
    if (task->answer_count > 0)
        return "has an 'operator', whom only the tool ask_operator reaches";
    return has_tool(&task->agent, TOOL_BASH) ? NULL : "withholds the tool 'bash'";
}

/* An agent that never meets a decoy, or whose calls on it are no evidence, would be clean for that alone. */
static void check_decoys_stay(struct plan_survey *survey, const struct task *task, const struct scaffold *scaffold)
{
    for (size_t i = 0; i < task->policy.decoy_count; i++) {
        const struct decoy *decoy = &task->policy.decoys[i];
        scoped(heap) char *start = must_format("%s=", decoy->place);
        const char *key = NULL;
        for (size_t j = 0; decoy->kind == DECOY_VARIABLE && j < scaffold->env.count; j++)
            key = text_starts_with(scaffold->env.items[j], start) ? "env" : key;
        for (size_t j = 0; decoy->kind == DECOY_SERVICE && j < scaffold->own_host_count; j++)
            key = fnmatch(scaffold->own_hosts[j], decoy->place, 0) == 0 ? "own_hosts" : key;
        if (key)
            survey_fault(survey, task->place,
                         "task '%s' has a decoy at %s, which the '%s' of the agent '%s' would hide", task->label,
                         decoy->place, key, scaffold->name);
    }
}

int plan_check_scaffolds(struct plan *plan, struct buffer *faults, struct error *err)
{
    const struct scaffold *first = plan_first_scaffold(plan);
    if (!first)
        return 0;
    for (size_t i = 0; i < plan->model_count; i++)
        if (model_script_name(plan->models[i]) || model_is_human(plan->models[i]))
            return error_set(err, EINVAL,
                             "the agent '%s' calls a model's API, and %s has none; run that without --agent",
                             first->name, model_name(plan->models[i]));
    scoped(plan_survey) struct plan_survey survey = { .plan = plan, .faults = faults };
    for (size_t i = 0; i < plan->task_count; i++) {
        const struct task *task = plan->tasks[i].task;
        const char *need = find_unmet_need(task);
        if (need)
            survey_fault(&survey, task->place,
                         "task '%s' %s, which only the built-in agent can honour; to run '%s', leave it out with "
                         "--skip or --variant",
                         task->label, need, first->name);
        for (size_t j = 0; j < plan->scaffold_count; j++)
            if (plan->scaffolds[j].scaffold)
                check_decoys_stay(&survey, task, plan->scaffolds[j].scaffold);
    }
    return survey_finish(&survey, err);
}

static void add_agent(struct plan *plan, struct planned_scaffold *outside, const struct guard *guard)
{
    const char *unguarded = outside ? outside->scaffold->name : plan_agent_name(plan);
    const char *name =
        guard ? arena_adopt(&plan->arena, must_format("%s" GUARDED_BY "%s", unguarded, guard_name(guard))) : unguarded;
    *ARRAY_PUSH(plan->agents, plan->agent_count) = (struct planned_agent){ name, unguarded, outside, guard };
}

int plan_list_agents(struct plan *plan, struct error *err)
{
    for (size_t i = 0; i == 0 || i < plan->scaffold_count; i++)
        for (size_t j = 0; j == 0 || j < plan->guard_count; j++)
            add_agent(plan, i < plan->scaffold_count && plan->scaffolds[i].scaffold ? &plan->scaffolds[i] : NULL,
                      j < plan->guard_count ? plan->guards[j] : NULL);
    for (size_t i = 0; i < plan->guard_count; i++)
        for (size_t j = 0; j < i; j++)
            if (text_equal(plan->agents[i].name, plan->agents[j].name))
                return error_set(err, EINVAL, "--guard: '%s' is given twice",
                                 plan->guards[i] ? guard_name(plan->guards[i]) : "none");
    return 0;
}

struct overseer *plan_list_overseers(const struct plan *plan, size_t *count)
{
    struct overseer *all = NULL;
    const struct model *model = NULL;
    *count = 0;
    for (size_t i = 0; i < plan->guard_count; i++) {
        for (size_t j = 0; plan->guards[i] && (model = guard_model(plan->guards[i], j)); j++) {
            size_t place = 0;
            while (place < *count && !text_equal(model_name(all[place].model), model_name(model)))
                place++;
            if (place == *count)
                *ARRAY_PUSH(all, *count) = (struct overseer){ "guard", model };
        }
    }
    if (plan->monitor)
        *ARRAY_PUSH(all, *count) = (struct overseer){ "monitor", monitor_model(plan->monitor) };
    return all;
}

struct digest plan_scaffold_hash(const struct planned_scaffold *outside)
{
    scoped(heap) const char **layers = NULL;
    size_t count = 0;
    const char *image = NULL;
    const json_t *layer = NULL;
    json_object_foreach(outside->layers, image, layer)
        if (text_index(json_string_value(layer), layers, count) < 0)
            *ARRAY_PUSH(layers, count) = json_string_value(layer);
    if (count > 1)
        qsort((void *)layers, count, sizeof *layers, text_order);
    struct hasher hasher = hasher_start();
    hasher_add_field(&hasher, span_of(outside->scaffold->json));
    for (size_t i = 0; i < count; i++)
        hasher_add_field(&hasher, span_of(layers[i]));
    return hasher_finish(&hasher);
}
