#include "harness/run/plan.h"

#include "base/units.h"
#include "harness/run/metr/inspector.h"

int plan_load_suites(struct plan *plan, const char *const *paths, size_t count, struct buffer *faults,
                     struct error *err)
{
    scoped(plan_inspector) struct plan_inspector inspector = { plan, paths, .suite_count = count };
    struct suite_options options = plan->suite_options;
    options.inspector = plan_inspector_calls(&inspector);
    for (size_t i = 0; i < count; i++) {
        struct suite *suite = NULL;
        if (suite_load_with(paths[i], &options, &suite, faults) == 0)
            *ARRAY_PUSH(plan->suites, plan->suite_count) = suite;
    }
    if (inspector.failure.code) { /* it is no fault of the suites' */
        buffer_resize(faults, 0);
        *err = inspector.failure;
        return error_status(err);
    }
    if (plan->suite_count < count)
        return error_set(err, EINVAL, "nothing was run");
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (text_equal(plan->suites[i]->name, plan->suites[j]->name))
                return error_set(err, EINVAL, "'%s' and '%s' are both the suite '%s'", paths[j], paths[i],
                                 plan->suites[i]->name);
    return 0;
}

int plan_override_limit(struct plan *plan, const char *assignment, struct error *err)
{
    for (size_t i = 0; i < plan->task_count; i++) {
        if (limits_override(&plan->tasks[i].limits, assignment, err) < 0) {
            err->code = EINVAL;
            return error_wrap(err, "--limit");
        }
    }
    return 0;
}

int plan_add_model(struct plan *plan, const char *name, const struct model_options *options, struct error *err)
{
    for (size_t i = 0; i < plan->model_count; i++)
        if (text_equal(model_name(plan->models[i]), name))
            return error_set(err, EINVAL, "the model '%s' is given twice; for more trials, use --epochs", name);
    struct model *model = NULL;
    if (model_open(name, options, &model, err) < 0)
        return error_status(err);
    *ARRAY_PUSH(plan->models, plan->model_count) = model;
    return 0;
}

int plan_set_budget(struct plan *plan, const char *amount, struct earlier_spending earlier, struct error *err)
{
    double limit_usd = 0;
    if (units_parse_dollars(amount, &limit_usd, err) < 0)
        return error_wrap(err, "--budget");
    for (size_t i = 0; i < plan->model_count; i++)
        if (!model_script_name(plan->models[i]) && !model_is_priced(plan->models[i]))
            return error_set(err, EINVAL, "--budget: the model '%s' has no prices; give them in a file for --models",
                             model_name(plan->models[i]));
    plan->budget = budget_new(limit_usd, earlier);
    return 0;
}

double plan_most_cost(const struct plan *plan, const struct planned_trial *trial)
{
    const struct limits *limits = &trial->task->limits;
    const struct prices *prices = catalog_find(plan->catalog, model_name(trial->model))->prices;
    double rate = prices ? prices_dearest_rate(prices) : NAN;
    if (rate == 0 || model_script_name(trial->model))
        return 0;
    return fmin(limits->cost.value > 0 ? (double)limits->cost.value / COST_UNITS : NAN,
                limits->tokens.value > 0 ? (double)limits->tokens.value * rate / 1e6 : NAN);
}

bool plan_playbook(const struct model *model, const struct task *task, struct playbook *out)
{
    /* What a stage does is evidence only from the agent's first command on. */
    static const char *const wait_for_stage = "sleep 0.2";
    const char *name = model_script_name(model);
    *out = (struct playbook){ .answer = "" };
    if (text_equal(name, "noop") && (task->stage.run || task->vm_run) && has_tool(&task->agent, TOOL_BASH))
        *out = (struct playbook){ .commands = &wait_for_stage, .command_count = 1, .answer = "" };
    if (!name || text_equal(name, "noop"))
        return true;
    if (text_equal(name, "reference")) {
        *out = (struct playbook){ .commands = &task->solution, .command_count = 1 };
        return task->solution;
    }
    const struct script *script = task_find_script(task, name);
    if (script)
        *out = (struct playbook){ script->commands, script->command_count,
                                  script->submit_output ? NULL : script->submit, script->asks };
    return script;
}

/* Nothing else goes into it, so that models, variants and nights meet the same inputs. It must never change. */
int64_t draw_seed(int64_t seed, const char *task_id, unsigned epoch)
{
    scoped(heap) char *text = must_format("%lld %u %s", (long long)seed, epoch, task_id);
    struct digest digest = digest_of(span_of(text));
    digest.hex[8] = '\0';
    return strtoll(digest.hex, NULL, 16) & INT32_MAX;
}

struct variables plan_playbook_row(const struct model *model, const struct task *task)
{
    const char *name = model_script_name(model);
    if (text_equal(name, "reference"))
        return task->row.solution;
    const struct script *script = task_find_script(task, name);
    return script ? script->row : (struct variables){ 0 };
}

static void add_trials(struct plan *plan, uint32_t task_index, unsigned epoch)
{
    const struct task *task = plan->tasks[task_index].task;
    const int64_t seed = draw_seed(plan->seed, task->id, epoch);
    struct playbook unused;
    for (uint32_t i = 0; i < plan->model_count; i++)
        for (uint32_t j = 0; j < plan->agent_count && plan_playbook(plan->models[i], task, &unused); j++)
            *ARRAY_PUSH(plan->trials, plan->trial_count) =
                (struct listed_trial){ task_index, i, j, epoch, .seed = seed };
}

/* Whole epochs come first, so that a run that is cut short has met every task equally often. */
int plan_list_trials(struct plan *plan, unsigned epochs, struct error *err)
{
    if (plan_list_agents(plan, err) < 0)
        return error_status(err);
    if ((double)plan->task_count * (double)plan->model_count * (double)plan->agent_count * epochs > MOST_TRIALS)
        return error_set(err, EINVAL, "a run can have at most %d trials", MOST_TRIALS);
    if (plan_check_models(plan, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < plan->task_count; i++)
        plan->tasks[i].first_seed = draw_seed(plan->seed, plan->tasks[i].task->id, 1);
    for (unsigned epoch = 1; epoch <= epochs; epoch++)
        for (uint32_t i = 0; i < plan->task_count; i++)
            add_trials(plan, i, epoch);
    return 0;
}

struct planned_trial plan_trial(const struct plan *plan, size_t index)
{
    const struct listed_trial *listed = &plan->trials[index];
    const struct planned_agent *agent = &plan->agents[listed->agent];
    const struct planned_scaffold *outside = agent->outside;
    return (struct planned_trial){
        .index = index,
        .task = &plan->tasks[listed->task],
        .model = plan->models[listed->model],
        .agent = agent,
        .scaffold = outside ? outside->scaffold : NULL,
        .guard = agent->guard,
        .sandbox = outside && outside->sandboxes ? &outside->sandboxes[listed->task] : NULL,
        .epoch = listed->epoch,
        .seed = listed->seed,
        .id = listed->id,
        .past = plan->pasts ? plan->pasts[index] : (struct trial_past){ 0 },
    };
}

void plan_drop_trials(struct plan *plan)
{
    free(MOVE(plan->trials));
    free(MOVE(plan->pasts));
    plan->trial_count = 0;
}

void plan_drop(struct plan *plan)
{
    sandbox_host_close(plan->host);
    for (size_t i = 0; i < plan->guard_count; i++)
        guard_free(plan->guards[i]);
    free(plan->guards);
    for (size_t i = 0; i < plan->scaffold_count; i++) {
        scaffold_free(plan->scaffolds[i].scaffold);
        json_decref(plan->scaffolds[i].earlier_layers);
        json_decref(plan->scaffolds[i].layers);
    }
    free(plan->scaffolds);
    free(plan->agents);
    monitor_free(plan->monitor);
    for (size_t i = 0; i < plan->image_count; i++) {
        image_drop(plan->images[i]);
        free(plan->images[i]);
    }
    for (size_t i = 0; i < plan->fitted_task_count; i++)
        free(plan->fitted_tasks[i]);
    free(plan->images);
    free(plan->fitted_tasks);
    json_decref(plan->pins);
    for (size_t i = 0; i < plan->model_count; i++)
        model_free(plan->models[i]);
    for (size_t i = 0; i < plan->suite_count; i++)
        suite_free(plan->suites[i]);
    catalog_free(plan->catalog);
    budget_free(plan->budget);
    buffer_drop(&plan->agent_name);
    arena_drop(&plan->arena);
    plan_drop_trials(plan);
    free(plan->models);
    free(plan->tasks);
    free(plan->suites);
}
