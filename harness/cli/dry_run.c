#include "harness/cli/dry_run.h"

#include "base/files.h"
#include "harness/cli/model_phrases.h"

#include <sqlite3.h>
#include <unistd.h>

static int check_name_is_new(sqlite3 *views, const char *name, struct error *err)
{
    sqlite3_stmt *row = NULL;
    int status = sqlite3_prepare_v2(views, "SELECT 1 FROM runs WHERE run = ?", -1, &row, NULL);
    if (status == SQLITE_OK && sqlite3_bind_text(row, 1, name, -1, SQLITE_STATIC) == SQLITE_OK)
        status = sqlite3_step(row);
    sqlite3_finalize(row);
    if (status == SQLITE_ROW)
        return error_set(err, EEXIST, "the store already has a run named '%s'", name);
    return status == SQLITE_DONE ? 0 : error_set(err, EIO, "read the store's runs: %s", sqlite3_errstr(status));
}

/* Refuses what a run would, but only reads. */
static int check_store(const char *path, bool is_new, const char *name, struct error *err)
{
    scoped(heap) char *folder = path_parent(path);
    scoped(heap) char *log = must_format("%s-wal", path);
    bool has_log = access(log, F_OK) == 0;
    if (eaccess(is_new ? folder : path, W_OK) < 0)
        return error_errno(err, "open the store '%s': %s it", path, is_new ? "create" : "write to");
    if (is_new)
        return 0;
    sqlite3 *views = NULL;
    if (store_open_views(path, &views, err) < 0)
        return error_status(err);
    sqlite3_db_config(views, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL); /* as a killed run left it */
    int status = check_name_is_new(views, name, err);
    sqlite3_close(views);
    return status;
}

static void write_trial(struct table *table, const struct plan *plan, const struct planned_trial *trial,
                        const struct digest *hashes)
{
    const struct planned_task *planned = trial->task;
    const struct task *task = planned->task;
    scoped(buffer) struct buffer limits = { 0 };
    limits_write_json(&limits, &planned->limits);
    const char *const texts[] = { planned->suite->name,
                                  task->id,
                                  task_kind_names[task->kind],
                                  task->family,
                                  model_name(trial->model),
                                  model_id(trial->model),
                                  model_settings(trial->model),
                                  trial->agent->name,
                                  plan->backend,
                                  limits.data,
                                  hashes[planned - plan->tasks].hex };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        table_text(table, texts[i]);
    table_integer(table, trial->epoch);
    table_real(table, plan_most_cost(plan, trial));
    table_text(table, task->variant);
}

static int write_trials(const struct plan *plan, enum table_format format, struct error *err)
{
    static const char *const columns[] = { "suite",     "task",     "kind",          "family",  "model",
                                           "model_id",  "settings", "agent",         "sandbox", "limits",
                                           "task_hash", "epoch",    "most_cost_usd", "variant" };
    scoped(heap) struct digest *hashes = must_calloc(plan->task_count, sizeof *hashes);
    for (size_t i = 0; i < plan->task_count; i++)
        hashes[i] = task_hash(plan->tasks[i].task, &plan->tasks[i].limits);
    struct table *table = table_start(stdout, format, columns, COUNT_OF(columns));
    for (size_t i = 0; i < plan->trial_count; i++) {
        const struct planned_trial trial = plan_trial(plan, i);
        write_trial(table, plan, &trial, hashes);
    }
    return table_finish(table, err);
}

static enum exit_status tell_of_missing_secrets(const struct batch *batch)
{
    enum exit_status status = EXIT_DONE;
    for (size_t i = 0; i < batch->plan.model_count; i++) {
        const struct model *model = batch->plan.models[i];
        scoped(heap) char *unset = phrase_unset_variables(batch->arguments, &batch->plan, model);
        if (unset)
            status = complain(EXIT_BAD_INPUT, "the run would not start: set %s for %s", unset, model_name(model));
    }
    size_t count = 0;
    scoped(heap) struct overseer *overseers = plan_list_overseers(&batch->plan, &count);
    for (size_t i = 0; i < count; i++)
        if (model_key(overseers[i].model).is_missing)
            status = complain(EXIT_BAD_INPUT, "the run would not start: set %s for the %s %s",
                              model_key(overseers[i].model).source, overseers[i].role, model_name(overseers[i].model));
    return status;
}

enum exit_status dry_run(struct batch *batch, enum table_format format)
{
    struct error err;
    const char *path = option_store_path(batch->arguments);
    bool is_new = access(path, F_OK) < 0;
    if (batch_open_sandboxes(batch, path, &err) < 0 ||
        check_store(path, is_new, option_value(batch->arguments, "name"), &err) < 0)
        return complain_of(&err);
    if (format == TABLE_TEXT) {
        scoped(buffer) struct buffer page = { 0 };
        plan_page_write(&page, batch, is_new);
        fputs(buffer_text(&page), stdout);
    } else if (write_trials(&batch->plan, format, &err) < 0) {
        return complain_of(&err);
    }
    fflush(stdout);
    return tell_of_missing_secrets(batch);
}
