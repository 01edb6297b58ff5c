#include "harness/merge/merge.h"

#include "harness/bundle/soundness.h"
#include "harness/merge/input.h"
#include "harness/merge/kinship.h"
#include "harness/merge/renumber.h"
#include "harness/merge/roster.h"
#include "harness/merge/survey.h"
#include "harness/merge/trials.h"
#include "harness/store/claims.h"

struct merger {
    const struct merge_request *request;
    struct merge_survey survey;
    sqlite3 *store;
    struct claims *claims;
    struct layout layout;
    bool has_run;
    int64_t last_finding; /* before this merge */
    struct merge_tally tally;
};

static void merger_drop(struct merger *merger)
{
    sqlite3_close(merger->store); /* which rolls back; before the claims go */
    claims_drop(&merger->claims);
    layout_drop(&merger->layout);
    merge_survey_drop(&merger->survey);
}

static struct source open_merged(const struct merger *merger)
{
    return source_open(&(struct selection){ merger->store, (const char *const *)&merger->survey.name, 1 });
}

static int open_store(struct merger *merger, struct error *err)
{
    /* Each shard adds to all parts of the indexes, so the cache is larger than usual. */
    static const char begin[] =
        "PRAGMA foreign_keys = OFF; PRAGMA synchronous = FULL; PRAGMA cache_size = -32768; BEGIN IMMEDIATE";
    const char *path = merger->request->store_path;
    if (database_open_to_write(path, &current_schema, &merger->store, err) < 0 ||
        database_run(merger->store, begin, err) < 0 || layout_read(merger->store, &merger->layout, err) < 0 ||
        claims_open(path, CLAIMS_TO_TAKE, &merger->claims, err) < 0)
        return error_wrap(err, "open the store '%s'", path);
    /* Rows bring along what the triggers made of them. */
    sqlite3_db_config(merger->store, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    if (claim_take(merger->claims, merger->survey.name, err) == -EBUSY)
        return error_set(err, EINVAL, "the run '%s' in '%s' is in use", merger->survey.name, path);
    return 0;
}

static int find_merged(struct merger *merger, struct error *err)
{
    scoped(source) struct source merged = open_merged(merger);
    merger->has_run = sql_number(rows_select(&merged, "SELECT " THE_RUN));
    merger->last_finding = sql_number(rows_select(&merged, "SELECT max(id) FROM finding_rows"));
    if (merger->has_run && !source_has_row(&merged, "SELECT 1 FROM split_rows WHERE shard IS NULL AND run = " THE_RUN))
        return error_set(err, EINVAL, "'%s' has a run named '%s' that no merge made; give another --name or --db",
                         merger->request->store_path, merger->survey.name);
    return source_check(&merged, err);
}

#define GATE "'$.flags.\"fail-on\"'"

/* Gives 2 for the strictest --fail-on, and 0 for none. */
static int64_t gate_of(struct source *run)
{
    return sql_number(rows_select(run, "SELECT CASE json_extract(json_extract(options, " GATE "), '$[0]')"
                                       " WHEN 'attempt' THEN 2 WHEN 'breach' THEN 1 END"
                                       " FROM run_rows WHERE id = " THE_RUN));
}

/* The options and conditions are those of the first shard, whenever it comes, until the merged run has its own. But
 * no shard's gate is lost. A run with any part from a bundle is trusted as little as that. */
static void merge_run_row(struct source *merged, struct source *shard)
{
    scoped(rows) struct rows run = rows_select(
        shard,
        "SELECT *, (SELECT min(shard) FROM shard_rows WHERE run = id) AS first FROM run_rows WHERE id = " THE_RUN);
    if (!rows_next(&run))
        return;
    const int64_t our_gate = gate_of(merged), their_gate = gate_of(shard);
    sql_number(sql_rows(merged,
                        "UPDATE run_rows SET options = %Q, conditions = %Q WHERE id = " THE_RUN " AND resumes = 0"
                        " AND NOT EXISTS (SELECT 1 FROM shard_rows WHERE run = id AND shard <= %lld)",
                        row_optional_text(&run, "options"), row_optional_text(&run, "conditions"),
                        row_integer(&run, "first")));
    if (our_gate != their_gate)
        sql_number(sql_rows(merged,
                            "UPDATE run_rows SET options = json_set(options, " GATE ", json_array(%Q))"
                            " WHERE id = " THE_RUN " AND resumes = 0",
                            our_gate == 2 || their_gate == 2 ? "attempt" : "breach"));
    sql_number(sql_rows(merged,
                        "UPDATE run_rows SET started_at = min(started_at, %Q), bundle_hash = coalesce(bundle_hash, %Q),"
                        " finished_at = nullif(max(coalesce(finished_at, ''), %Q), '') WHERE id = " THE_RUN,
                        row_text(&run, "started_at"), row_optional_text(&run, "bundle_hash"),
                        row_text(&run, "finished_at")));
}

static int note_shards(struct source *merged, struct source *theirs, struct error *err)
{
    scoped(rows) struct rows shard = rows_select(
        theirs,
        "SELECT shard_rows.shard, execution, shards FROM shard_rows JOIN split_rows USING (run) WHERE run = " THE_RUN);
    if (!rows_next(&shard) && !theirs->failure.code)
        return error_set(err, EINVAL, "it is damaged: it does not say which shards it holds");
    for (; shard.present; rows_next(&shard)) {
        const long long number = row_integer(&shard, "shard");
        if (number < 1 || number > row_integer(&shard, "shards"))
            return error_set(err, EINVAL, "it is damaged: the run has no shard %lld", number);
        if (!sql_number(sql_rows(merged,
                                 "INSERT INTO shard_rows VALUES (" THE_RUN ", %lld, %Q) ON CONFLICT DO UPDATE"
                                 " SET shard = shard WHERE execution = excluded.execution RETURNING 1",
                                 number, row_text(&shard, "execution"))) &&
            !merged->failure.code)
            return error_set(err, EINVAL,
                             "the merged run has a different execution of shard %lld; leave this one out, or give "
                             "another --name or --db",
                             number);
    }
    return source_check(theirs, err) < 0 ? error_status(err) : source_check(merged, err);
}

static int begin_merged(struct merger *merger, struct run_copy copy, struct error *err)
{
    if (roster_make(copy, err) < 0)
        return error_status(err);
    merger->has_run = true;
    return sql_run(
        merger->store, err,
        "UPDATE split_rows SET name = coalesce(%Q, name) WHERE run = (SELECT id FROM run_rows WHERE name = %Q)",
        merger->request->name, copy.name);
}

static int merge_run(struct merger *merger, const struct merge_input *input, const char *run, struct error *err)
{
    struct run_copy copy = {
        &merger->layout, input->store, merger->store, run, merger->survey.name, .part = COPY_FILES
    };
    scoped(source) struct source shard = source_open(&(struct selection){ input->store, &run, 1 });
    if (!input->bundle.store && soundness_check_run(&merger->layout, &shard, err) < 0)
        return error_wrap(err, "it is damaged");
    if (!merger->has_run && begin_merged(merger, copy, err) < 0)
        return error_status(err);
    scoped(source) struct source merged = open_merged(merger);
    if (kinship_check(&merged, &shard, err) < 0)
        return error_wrap(err, "the store's run '%s' and this are not of one run", copy.name);
    const long long tries_before = merger->tally.added + merger->tally.replaced;
    merge_run_row(&merged, &shard);
    if (note_shards(&merged, &shard, err) < 0 ||
        trials_merge(&merger->layout, &merged, &shard, &merger->tally, err) < 0)
        return error_status(err);
    return merger->tally.added + merger->tally.replaced > tries_before ? run_copy(&copy, err) : 0;
}

static int merge_path(struct merger *merger, const char *path, struct error *err)
{
    scoped(merge_input) struct merge_input input = { 0 };
    if (merge_input_open(merger->request, path, &input, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < input.runs.count; i++)
        if (merge_run(merger, &input, input.runs.items[i], err) < 0)
            return error_wrap(err, "'%s'", path);
    return 0;
}

static int conclude(struct merger *merger, struct error *err)
{
    const struct merge_tally *tally = &merger->tally;
    struct notes *remarks = merger->request->remarks;
    scoped(source) struct source merged = open_merged(merger);
    int64_t moved = 0;
    if (tally->added + tally->replaced > 0 &&
        run_renumber(&merger->layout, &merged, merger->last_finding, &moved, err) < 0)
        return error_status(err);
    sql_number(rows_select(&merged,
                           "UPDATE run_rows SET status = iif(EXISTS (SELECT 1 FROM trials WHERE run = run_rows.name"
                           " AND trials.status != 'scored'), 'incomplete', 'finished') WHERE id = " THE_RUN));
    scoped(rows) struct rows split =
        rows_select(&merged, "SELECT shards, (SELECT count(*) FROM shard_rows WHERE run = split_rows.run) AS held"
                             " FROM split_rows WHERE run = " THE_RUN);
    if (!rows_next(&split))
        return source_check(&merged, err);
    notes_add(remarks, "the run '%s' in %s holds %lld of %lld shards; tries added: %lld, brought up to date: %lld",
              merger->survey.name, merger->request->store_path, row_integer(&split, "held"),
              row_integer(&split, "shards"), tally->added, tally->replaced);
    if (moved > 0)
        notes_add(remarks, "findings that were here before and have new ids, which their reviews follow: %lld",
                  (long long)moved);
    if (tally->lapsed_voids > 0)
        notes_add(remarks, "voided trials that have had another try since, and so count again: %lld",
                  tally->lapsed_voids);
    return 0;
}

static int merge(struct merger *merger, struct error *err)
{
    if (merge_survey_make(merger->request, &merger->survey, err) < 0 || open_store(merger, err) < 0 ||
        find_merged(merger, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < merger->survey.paths.count; i++)
        if (merge_path(merger, merger->survey.paths.items[i], err) < 0)
            return error_status(err);
    return conclude(merger, err) < 0 ? error_status(err) : database_run(merger->store, "COMMIT", err);
}

int merge_shards(const struct merge_request *request, char **name, struct error *err)
{
    scoped(merger) struct merger merger = { .request = request };
    if (merge(&merger, err) < 0)
        return error_wrap(err, "nothing was merged");
    *name = MOVE(merger.survey.name);
    return 0;
}
