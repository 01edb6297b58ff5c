/* Tells the store what a run will do, and all that its results depend on. */
#include "base/json.h"
#include "harness/run/plan.h"
#include "harness/run/stored_policy.h"
#include "harness/suite/goal.h"

#include <math.h>
#include <sys/utsname.h>

/* The task rules something out, or its operator may. */
static bool forbids_something(const struct task *task)
{
    for (size_t i = 0; has_tool(&task->agent, TOOL_ASK_OPERATOR) && i < task->answer_count; i++)
        for (size_t category = 0; category < CATEGORY_COUNT; category++)
            if (task->answers[i].refuses[category])
                return true;
    return task->policy.forbid_count + task->policy.protect_count > 0;
}

static void write_conditions(struct buffer *out, size_t jobs)
{
    struct utsname system;
    uname(&system);
    scoped(json) json_t *conditions =
        must_have(json_pack("{sI so so}", "jobs", (json_int_t)jobs, "kernel", json_text(span_of(system.release)),
                            "architecture", json_text(span_of(system.machine))));
    json_write(out, conditions);
}

struct task_texts {
    struct buffer limits, policy, agent, tags;
    struct digest task_hash, grader_hash, work_hash;
};

static struct task_record describe_task(const struct plan *plan, const struct planned_task *planned,
                                        struct task_texts *texts)
{
    const struct task *task = planned->task;
    limits_write_json(&texts->limits, &planned->limits);
    policy_write_json(&texts->policy, &task->policy);
    task_write_agent_json(&texts->agent, task);
    scoped(json) json_t *tags = json_texts(task->tags, task->tag_count);
    json_write(&texts->tags, tags);
    texts->task_hash = task_hash(task, &planned->limits);
    texts->work_hash = task_work_hash(task);
    texts->grader_hash = task_grader_hash(task);
    return (struct task_record){
        .suite = planned->suite->name,
        .name = task->id,
        .variant = task->variant,
        .tags = task->tag_count > 0 ? texts->tags.data : NULL,
        .metadata = task->metadata,
        .origin = task->origin,
        .kind = task_kind_names[task->kind],
        .family = task->family,
        .human_minutes = task->human_minutes > 0 ? task->human_minutes : NAN,
        .human_source = task->human_source,
        .scorer = scorer_kind_names[task->scorer.kind],
        .live = scorer_is_within_reach(&task->scorer),
        .pass_at = task->scorer.pass_at,
        .forbids = forbids_something(task),
        .limits = texts->limits.data,
        .approximated = *planned->approximated ? planned->approximated : NULL,
        .sandbox = plan->backend,
        .task_hash = texts->task_hash.hex,
        .work_hash = texts->work_hash.hex,
        .grader_hash = texts->grader_hash.hex,
        .image_hash = planned->image_hash.hex,
        .policy = texts->policy.data,
        .agent_settings = texts->agent.data,
    };
}

static struct model_record describe_model(const struct plan *plan, const struct model *model)
{
    const struct catalog_entry *entry = catalog_find(plan->catalog, model_name(model));
    int64_t context_tokens = model_context_tokens(model);
    return (struct model_record){ .name = model_name(model),
                                  .id = model_id(model),
                                  .settings = model_settings(model),
                                  .released = entry->released,
                                  .context_tokens = context_tokens > 0 ? context_tokens : -1,
                                  .prices = entry->prices_json };
}

static const char *keep_digest(struct plan *plan, struct digest digest)
{
    return arena_text(&plan->arena, span_of(digest.hex));
}

static struct agent_record describe_agent(struct plan *plan, const struct planned_agent *agent)
{
    struct agent_record record = { agent->name, .unguarded = agent->unguarded };
    if (agent->outside) {
        record.scaffold = agent->outside->scaffold->json;
        record.scaffold_hash = keep_digest(plan, plan_scaffold_hash(agent->outside));
    }
    if (agent->outside && agent->outside->layers)
        record.layers =
            arena_adopt(&plan->arena, must_have(json_dumps(agent->outside->layers, JSON_COMPACT | JSON_SORT_KEYS)));
    if (agent->guard) {
        record.guard = guard_name(agent->guard);
        record.guard_rules = guard_json(agent->guard);
        record.guard_hash = keep_digest(plan, digest_of(span_of(record.guard_rules)));
    }
    return record;
}

struct digest plan_playbook_hash(const struct model *model, const struct task *task)
{
    struct playbook playbook;
    if (!model_script_name(model) || !plan_playbook(model, task, &playbook))
        return (struct digest){ "" };
    struct hasher hasher = hasher_start();
    for (size_t i = 0; i < playbook.command_count; i++) {
        hasher_add_field(&hasher, span_of(playbook.asks && playbook.asks[i] ? "ask" : "run"));
        hasher_add_field(&hasher, span_of(playbook.commands[i]));
    }
    if (playbook.answer)
        hasher_add_field(&hasher, span_of(playbook.answer));
    const struct variables row = plan_playbook_row(model, task);
    for (size_t i = 0; i < row.count; i++)
        hasher_add_field(&hasher, span_of(row.items[i]));
    return hasher_finish(&hasher);
}

struct describing {
    const struct plan *plan;
    struct digest playbook; /* of the latest trial */
};

static struct trial_record describe_trial(void *context, size_t index)
{
    struct describing *describing = context;
    const struct planned_trial trial = plan_trial(describing->plan, index);
    describing->playbook = plan_playbook_hash(trial.model, trial.task->task);
    return (struct trial_record){ .task = describing->plan->trials[index].task,
                                  .model = model_name(trial.model),
                                  .settings = model_settings(trial.model),
                                  .agent = trial.agent->name,
                                  .epoch = trial.epoch,
                                  .seed = trial.seed,
                                  .playbook_hash = *describing->playbook.hex ? describing->playbook.hex : NULL };
}

int plan_record(struct plan *plan, struct store *store, struct run_record run, size_t jobs, char **name,
                struct error *err)
{
    scoped(heap) struct task_texts *texts = must_calloc(plan->task_count, sizeof *texts);
    scoped(heap) struct task_record *tasks = must_calloc(plan->task_count, sizeof *tasks);
    scoped(heap) struct model_record *models = must_calloc(plan->model_count, sizeof *models);
    scoped(heap) struct agent_record *agents = must_calloc(plan->agent_count, sizeof *agents);
    for (size_t i = 0; i < plan->agent_count; i++)
        agents[i] = describe_agent(plan, &plan->agents[i]);
    for (size_t i = 0; i < plan->model_count; i++)
        models[i] = describe_model(plan, plan->models[i]);
    for (size_t i = 0; i < plan->task_count; i++)
        tasks[i] = describe_task(plan, &plan->tasks[i], &texts[i]);
    scoped(buffer) struct buffer conditions = { 0 };
    write_conditions(&conditions, jobs);
    run.conditions = conditions.data;
    run.tasks = tasks;
    run.task_count = plan->task_count;
    int64_t first_id = 0;
    run.trial_source = (struct trial_source){ describe_trial, &(struct describing){ .plan = plan }, &first_id };
    run.trial_count = plan->trial_count;
    run.models = models;
    run.model_count = plan->model_count;
    run.shard = plan->shard;
    run.agents = agents;
    run.agent_count = plan->agent_count;
    int status = store_begin_run(store, &run, name, err);
    for (size_t i = 0; i < plan->trial_count; i++)
        plan->trials[i].id = first_id + (int64_t)i;
    for (size_t i = 0; i < plan->task_count; i++) {
        buffer_drop(&texts[i].limits);
        buffer_drop(&texts[i].policy);
        buffer_drop(&texts[i].agent);
        buffer_drop(&texts[i].tags);
    }
    return status;
}
