#include "harness/cli/restart.h"

#include "harness/store/shards.h"
#include "reports/source.h"

#include <sqlite3.h>

static const char *compare_trial(const struct planned_trial *trial, const struct rows *stored, const char *task_hash,
                                 const char *grader_hash)
{
    const struct task *task = trial->task->task;
    if (!row_is(stored, "suite", trial->task->suite->name) || !row_is(stored, "task", task->id) ||
        !row_is(stored, "variant", task->variant) || !row_is(stored, "model", model_name(trial->model)) ||
        !row_is(stored, "agent", trial->agent->name) || row_integer(stored, "epoch") != trial->epoch)
        return "other trials";
    if (row_integer(stored, "seed") != trial->seed)
        return "another --seed";
    if (!row_is(stored, "settings", model_settings(trial->model)))
        return "other settings of a model";
    if (!row_is(stored, "task_hash", task_hash) || !row_is(stored, "newest_grader_hash", grader_hash))
        return "a task, a limit or a grader that has changed since";
    return NULL;
}

/* Gives what the stored run has and the plan has not, or NULL. */
static const char *compare_trials(const struct plan *plan, struct source *run)
{
    scoped(heap) struct {
        struct digest task, grader;
    } *hashes = must_calloc(plan->task_count, sizeof *hashes);
    for (size_t i = 0; i < plan->task_count; i++) {
        hashes[i].task = task_hash(plan->tasks[i].task, &plan->tasks[i].limits);
        hashes[i].grader = task_grader_hash(plan->tasks[i].task);
    }
    scoped(rows) struct rows stored =
        rows_select(run, "SELECT suite, task, variant, model, agent, epoch, seed, settings, task_hash,"
                         " newest_grader_hash FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY id");
    for (size_t i = 0; i < plan->trial_count; i++) {
        const struct planned_trial trial = plan_trial(plan, i);
        const size_t task = plan->trials[i].task;
        const char *difference = rows_next(&stored)
                                     ? compare_trial(&trial, &stored, hashes[task].task.hex, hashes[task].grader.hex)
                                     : "fewer trials";
        if (difference)
            return difference;
    }
    return rows_next(&stored) ? "more trials" : NULL;
}

/* Their names are in the trials, but a file can change under its name. */
static const char *compare_agents(const struct plan *plan, struct source *run)
{
    scoped(rows) struct rows stored =
        rows_select(run, "SELECT agent, scaffold, guard_rules FROM agents WHERE " IN_SELECTED_RUNS);
    while (rows_next(&stored))
        for (const struct planned_agent *agent = plan->agents; agent < plan->agents + plan->agent_count; agent++)
            if (row_is(&stored, "agent", agent->name) &&
                (!row_is(&stored, "scaffold", agent->outside ? agent->outside->scaffold->json : "") ||
                 !row_is(&stored, "guard_rules", agent->guard ? guard_json(agent->guard) : "")))
                return "an agent or a guard that has changed since";
    return NULL;
}

static int find(const struct batch *batch, sqlite3 *views, const char *name, struct error *err)
{
    const struct shard shard = batch->plan.shard ? batch->plan.shard->shard : (struct shard){ 0 };
    const char *series = option_value(batch->arguments, "series");
    scoped(source) struct source source = source_open(&(struct selection){ views, &name, 1 });
    scoped(rows) struct rows run =
        rows_select(&source, "SELECT series, shard, iif(shard IS NULL, 0, shards) AS shards"
                             " FROM runs LEFT JOIN splits USING (run) WHERE " IN_SELECTED_RUNS);
    if (!rows_next(&run))
        return source_check(&source, err);
    if (row_integer(&run, "shard") != shard.number || row_integer(&run, "shards") != shard.count) {
        scoped(heap) char *what = must_format("shard %s of %s", row_text(&run, "shard"), row_text(&run, "shards"));
        return error_set(err, EINVAL, "--resume: the store's run '%s' is %s; give each shard a store of its own", name,
                         row_has(&run, "shard") ? what : "no shard");
    }
    const char *difference =
        row_is(&run, "series", series ? series : "") ? compare_trials(&batch->plan, &source) : "another --series";
    if (!difference)
        difference = compare_agents(&batch->plan, &source);
    if (source_check(&source, err) < 0)
        return error_status(err);
    if (difference)
        return error_set(err, EINVAL, "--resume: the store's run '%s' is not this command's: it has %s", name,
                         difference);
    return 1;
}

int restart_find(const struct batch *batch, struct error *err)
{
    sqlite3 *views = NULL;
    int status = store_open_views(option_store_path(batch->arguments), &views, err);
    if (status < 0)
        return status == -ENOENT ? 0 : status;
    status = find(batch, views, option_value(batch->arguments, "name"), err);
    sqlite3_close(views);
    return status;
}
