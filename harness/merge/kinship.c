#include "harness/merge/kinship.h"

#define TASK_SUBJECT \
    "printf('the task ''%s/%s%s''', suite, name, iif(variant = 'default', '', '@' || variant)) AS subject"

/* Each row has a subject, and then columns that are named for the message. What a host only approximated may differ,
 * since each try records that. A grader is not here, since regrading replaces it. */
static const char *const aspects[] = {
    "SELECT 'the run' AS subject, shards AS 'number of shards', seed AS '--seed', epochs AS '--epochs',"
    " series AS '--series', picket_version AS 'version of picket'"
    " FROM split_rows JOIN run_rows ON id = run WHERE run = " THE_RUN,

    "SELECT printf('the model ''%s''', name) AS subject, id AS meaning, settings, context_tokens AS 'context size',"
    " prices, released AS 'release date' FROM model_rows WHERE run = " THE_RUN " ORDER BY rowid",

    "SELECT " TASK_SUBJECT ", kind, family, human_minutes, human_source, tags, metadata, sandbox AS '--sandbox',"
    " limits, agent_settings AS 'agent settings', image_hash AS image, policy, task_hash, work_hash, origin"
    " FROM task_rows WHERE run = " THE_RUN " ORDER BY id",

    "SELECT printf('the agent ''%s''', name) AS subject, scaffold AS file, layers, guard_rules AS 'guard rules'"
    " FROM agent_rows WHERE run = " THE_RUN " ORDER BY rowid",

    "SELECT printf('''%s'' on the task ''%s/%s''', model, suite, name) AS subject, playbook_hash AS script"
    " FROM task_rows JOIN lineup_rows ON task = id WHERE run = " THE_RUN " ORDER BY id, lineup_rows.rowid",

    "SELECT 'the run' AS subject, trials AS 'number of trials'"
    " FROM split_rows WHERE run = " THE_RUN,
};

static const char graders_at_start[] =
    "SELECT 'the run' AS subject, graders_hash AS 'graders at its start' FROM split_rows WHERE run = " THE_RUN;
static const char graders_now[] =
    "SELECT " TASK_SUBJECT ", grader_hash AS grader FROM task_rows WHERE run = " THE_RUN " ORDER BY id";

static const char *cell(const struct rows *row, int index)
{
    const char *text = (const char *)sqlite3_column_text(row->statement, index);
    return text ? text : "none";
}

/* For what differs though the commands are the same. */
static const char *advice_on(const char *column)
{
    if (text_equal(column, "image"))
        return ". 'host' differs with a machine's packages, and a tag can move; give every shard one --image, by file "
               "or digest, and run the odd ones again into new stores";
    if (text_equal(column, "layers"))
        return ". An 'install' can make other bytes on each machine; give the agent a 'layer' instead";
    return "";
}

static int compare_row(const struct rows *ours, const struct rows *theirs, struct error *err)
{
    const char *subjects[] = { ours->present ? cell(ours, 0) : "no more",
                               theirs->present ? cell(theirs, 0) : "no more" };
    if (!text_equal(subjects[0], subjects[1]))
        return error_set(err, EINVAL, "where the first has %.200s, the second has %.200s", subjects[0], subjects[1]);
    for (int i = 1; i < sqlite3_column_count(ours->statement); i++)
        if (!text_equal(cell(ours, i), cell(theirs, i)))
            return error_set(err, EINVAL, "%.150s differs in its %s: %.250s against %.250s%s", subjects[0],
                             sqlite3_column_name(ours->statement, i), cell(ours, i), cell(theirs, i),
                             advice_on(sqlite3_column_name(ours->statement, i)));
    return 0;
}

static int compare_aspect(struct source *ours, struct source *theirs, const char *sql, struct error *err)
{
    scoped(rows) struct rows our = rows_select(ours, sql), their = rows_select(theirs, sql);
    for (;;) {
        rows_next(&our);
        rows_next(&their);
        if (source_check(ours, err) < 0 || source_check(theirs, err) < 0)
            return error_status(err);
        if (!our.present && !their.present)
            return 0;
        if (compare_row(&our, &their, err) < 0)
            return error_status(err);
    }
}

int kinship_check(struct source *ours, struct source *theirs, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(aspects); i++)
        if (compare_aspect(ours, theirs, aspects[i], err) < 0)
            return error_status(err);
    if (compare_aspect(ours, theirs, graders_at_start, err) == 0)
        return 0;
    compare_aspect(ours, theirs, graders_now, err); /* which names the task, unless it has been regraded */
    return error_status(err);
}
