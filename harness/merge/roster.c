#include "harness/merge/roster.h"

#include "harness/merge/kinship.h"
#include "harness/run/plan.h"
#include "harness/store/shards.h"

/* In the order of plan_list_trials, so that they get the unsplit run's ids. */
static const char list_trials[] =
    "WITH RECURSIVE this AS (SELECT * FROM split_rows WHERE run = " THE_RUN "),"
    " every(epoch) AS (SELECT 1 UNION ALL SELECT epoch + 1 FROM every, this WHERE epoch < epochs)"
    " INSERT INTO trial_rows (task, model, settings, agent, epoch, seed, playbook_hash)"
    " SELECT task.id, model.name, settings, agent.name, epoch, draw_seed(seed, task.name, epoch), playbook_hash"
    " FROM this CROSS JOIN every CROSS JOIN task_rows AS task ON task.run = this.run"
    " CROSS JOIN lineup_rows AS lineup ON lineup.task = task.id"
    " CROSS JOIN model_rows AS model ON (model.run, model.name) = (this.run, lineup.model)"
    " CROSS JOIN agent_rows AS agent ON agent.run = this.run"
    " ORDER BY epoch, task.id, lineup.rowid, agent.rowid";

/* A bundle's numbers may be anything. */
static const char is_sound[] =
    "SELECT shards BETWEEN 1 AND :most_shards AND trials BETWEEN 1 AND :most_trials AND trials = epochs"
    " * (SELECT count(*) FROM task_rows JOIN lineup_rows ON task = task_rows.id JOIN model_rows USING (run)"
    "    WHERE run = this.run AND model_rows.name = model)"
    " * (SELECT count(*) FROM agent_rows WHERE run = this.run) FROM split_rows AS this WHERE run = " THE_RUN;

static void give_seed(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    sqlite3_result_int64(call, draw_seed(sqlite3_value_int64(values[0]), (const char *)sqlite3_value_text(values[1]),
                                         (unsigned)sqlite3_value_int64(values[2])));
}

int roster_make(struct run_copy copy, struct error *err)
{
    copy.part = COPY_PLAN;
    if (run_copy(&copy, err) < 0)
        return error_status(err);
    if (sqlite3_create_function(copy.to, "draw_seed", 3, SQLITE_UTF8, NULL, give_seed, NULL, NULL) != SQLITE_OK)
        return database_error(copy.to, err);
    scoped(source) struct source run = source_open(&(struct selection){ copy.to, &copy.name, 1 });
    struct rows sound = rows_select(&run, is_sound);
    rows_bind(&sound, ":most_shards", MOST_SHARDS);
    rows_bind(&sound, ":most_trials", MOST_TRIALS);
    if (!sql_number(sound) && !run.failure.code)
        return error_set(err, EINVAL, "it is damaged: its tasks, models and agents do not make up its trials");
    const char *const steps[] = {
        list_trials,
        "UPDATE split_rows SET shard = NULL WHERE run = " THE_RUN,
        "DELETE FROM shard_rows WHERE run = " THE_RUN,
        "UPDATE run_rows SET resumes = 0 WHERE id = " THE_RUN,
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        sql_number(rows_select(&run, steps[i]));
    return source_check(&run, err);
}
