#include "harness/merge/trials.h"

#include "harness/merge/kinship.h"
#include "harness/merge/try_standing.h"

#define WAY_OUT "Merge into a new store, or under another --name, to take the shards as they are"

static const char offered_sql[] =
    "SELECT suite, task.name, variant, model, agent, epoch, seed, trial_shards.shard, last_try, trial.id,"
    " scorer, live, pass_at, grader_hash"
    " FROM task_rows AS task JOIN trial_rows AS trial ON trial.task = task.id"
    " JOIN trial_shards ON trial_shards.trial = trial.id WHERE run = " THE_RUN " ORDER BY trial.id";

/* Their parameters are named for the columns above. */
static const char place_sql[] =
    "SELECT trial.id, shard, last_try, task.id AS task, grader_hash, void_note NOT NULL AS is_voided"
    " FROM task_rows AS task JOIN trial_rows AS trial ON trial.task = task.id"
    " LEFT JOIN (SELECT trial, try, void_note FROM try_rows) AS last ON last.trial = trial.id AND last.try = last_try"
    " WHERE (run, suite, name, variant) = (:run, @suite, @name, @variant)"
    " AND (model, agent, epoch, seed) = (@model, @agent, @epoch, @seed)";
static const char settle_sql[] =
    "UPDATE trial_rows SET shard = coalesce(@shard, shard), last_try = max(last_try, @last_try) WHERE id = :trial";
static const char adopt_sql[] =
    "UPDATE task_rows SET (scorer, live, pass_at, grader_hash) = (@scorer, @live, @pass_at, @grader_hash)"
    " WHERE id = :task AND NOT EXISTS (SELECT 1 FROM trial_rows WHERE task = :task AND last_try > 0) RETURNING 1";
static const char outrun_sql[] = "SELECT 1 FROM try_rows WHERE trial = :trial AND status = 'scored'"
                                 " AND try < (SELECT last_try FROM trial_rows WHERE id = :trial)";

struct joiner {
    struct source *merged, *shard;
    struct merge_tally *tally;
    int64_t run;
    struct try_copier *copier;
    char *standing_query;
};

static void joiner_drop(struct joiner *joiner)
{
    try_copier_drop(&joiner->copier);
    free(joiner->standing_query);
}

/* Binds each @NAME to the offered trial's column of that name, and `own` to `value`. */
static struct rows ask(struct joiner *joiner, const char *sql, const struct rows *offered, const char *own,
                       int64_t value)
{
    struct rows rows = rows_select(joiner->merged, sql);
    rows_bind(&rows, own, value);
    for (int i = 1; i <= sqlite3_bind_parameter_count(rows.statement); i++) {
        const char *name = sqlite3_bind_parameter_name(rows.statement, i);
        for (int j = 0; *name == '@' && j < sqlite3_column_count(offered->statement); j++)
            if (text_equal(name + 1, sqlite3_column_name(offered->statement, j)))
                sqlite3_bind_value(rows.statement, i, sqlite3_column_value(offered->statement, j));
    }
    return rows;
}

/* A try that names no grader has its task's. A shard that was regraded changed only the tasks that it had trials of. */
static bool agree_on_grader(struct joiner *joiner, const struct rows *offered, const struct rows *place)
{
    return row_is(place, "grader_hash", row_text(offered, "grader_hash")) ||
           sql_number(ask(joiner, adopt_sql, offered, ":task", row_integer(place, "task")));
}

static int refuse_second_run(int64_t trial, struct error *err)
{
    return error_set(err, EINVAL,
                     "trial %lld has been run twice, as when both the merged run and a shard, or two copies of a "
                     "shard, are resumed. Leave that shard out. " WAY_OUT,
                     (long long)trial);
}

static int merge_try(struct joiner *joiner, const struct rows *offered, const struct rows *place, int64_t try,
                     struct error *err)
{
    const struct try_route route = { row_integer(offered, "id"), row_integer(place, "id"), try };
    const enum try_standing standing =
        try > row_integer(place, "last_try")
            ? TRY_IS_NEW
            : try_standing_find(joiner->standing_query, joiner->merged, joiner->shard, route);
    if (standing == TRY_IS_KNOWN)
        return 0;
    if (standing == TRY_IS_ANOTHER)
        return refuse_second_run(route.to_trial, err);
    if (standing == TRY_HAS_PARTED)
        return error_set(err, EINVAL,
                         "try %lld of trial %lld has changed in both stores, and to replace it would lose a review, a "
                         "scoring, a grading or a label. " WAY_OUT,
                         (long long)try, (long long)route.to_trial);
    if (!agree_on_grader(joiner, offered, place))
        return error_set(err, EINVAL,
                         "the task '%s/%s' has been regraded in only some of the stores. Regrade every shard, or "
                         "only the whole merged run. " WAY_OUT,
                         row_text(offered, "suite"), row_text(offered, "name"));
    joiner->tally->added += standing == TRY_IS_NEW;
    joiner->tally->replaced += standing == TRY_IS_LATER;
    return try_copy(joiner->copier, route, standing == TRY_IS_LATER, err);
}

static int merge_trial(struct joiner *joiner, const struct rows *offered, struct error *err)
{
    scoped(rows) struct rows place = ask(joiner, place_sql, offered, ":run", joiner->run);
    if (!rows_next(&place) || (row_has(&place, "shard") && row_has(offered, "shard") &&
                               row_integer(&place, "shard") != row_integer(offered, "shard")))
        return source_check(joiner->merged, err) < 0
                   ? error_status(err)
                   : error_set(err, EINVAL, "it is damaged: its trial %lld is not the run's, or is another shard's",
                               row_integer(offered, "id"));
    scoped(rows) struct rows try =
        rows_of_try(joiner->shard, "SELECT try FROM try_rows WHERE trial = :trial", row_integer(offered, "id"), 0);
    while (rows_next(&try))
        if (merge_try(joiner, offered, &place, row_integer(&try, "try"), err) < 0)
            return error_status(err);
    const bool goes_on = row_integer(offered, "last_try") > row_integer(&place, "last_try");
    joiner->tally->lapsed_voids += goes_on && row_integer(&place, "is_voided");
    if (goes_on || !row_has(&place, "shard"))
        sql_number(ask(joiner, settle_sql, offered, ":trial", row_integer(&place, "id")));
    /* One store gave a try up and made another, while the other store saw that try to its end. */
    const int64_t trial = row_integer(&place, "id");
    return sql_number(rows_of_try(joiner->merged, outrun_sql, trial, 0)) ? refuse_second_run(trial, err) : 0;
}

int trials_merge(const struct layout *layout, struct source *merged, struct source *shard, struct merge_tally *tally,
                 struct error *err)
{
    scoped(joiner) struct joiner joiner = { merged, shard, tally, sql_number(rows_select(merged, "SELECT " THE_RUN)),
                                            .standing_query = try_standing_query(layout) };
    if (try_copier_open(layout, shard->views, merged->views, &joiner.copier, err) < 0)
        return error_status(err);
    scoped(rows) struct rows offered = rows_select(shard, offered_sql);
    while (rows_next(&offered))
        if (merge_trial(&joiner, &offered, err) < 0)
            return error_status(err);
    return source_check(shard, err) < 0 ? error_status(err) : source_check(merged, err);
}
