#include "harness/bundle/lengths.h"

#include "base/hash.h"

#define OF_RUNS "run IN (SELECT id FROM run_rows WHERE name IN (SELECT value FROM json_each(:runs)))"
#define THEIR_TRIALS "(SELECT id FROM trial_rows WHERE task IN (SELECT id FROM task_rows WHERE " OF_RUNS "))"
#define HAS_LENGTH(key)                                                                                               \
    "EXISTS (SELECT 1 FROM length_rows AS l WHERE (l.suite, l.name, l.work_hash) = (task_rows.suite, task_rows.name," \
    " task_rows." key ") AND (l.minutes NOT NULL OR l.unreviewed_minutes NOT NULL))"

int lengths_set_apart(sqlite3 *scratch, struct error *err)
{
    char scope[17];
    random_hex(scope, sizeof scope - 1);
    return sql_run(scratch, err,
                   "UPDATE task_rows SET length_key = '%s/' || coalesce(length_key, work_hash, '');"
                   "UPDATE baseline_rows SET work_hash = '%s/' || work_hash;"
                   "UPDATE length_rows SET work_hash = '%s/' || work_hash",
                   scope, scope, scope);
}

bool lengths_are_joined(struct source *run)
{
    return sql_number(rows_select(run, "SELECT 1 FROM task_rows WHERE length_key IS NULL AND " OF_RUNS));
}

int lengths_join(struct source *runs, struct error *err)
{
    /* Of one person's attempts at a task, one counts: the one that the store had first. */
    static const char *const steps[] = {
        "UPDATE baseline_rows SET is_repeat = 1 WHERE trial IN " THEIR_TRIALS " AND EXISTS ("
        "    SELECT 1 FROM baseline_rows AS seen WHERE NOT seen.is_repeat AND seen.trial != baseline_rows.trial"
        "    AND (seen.suite, seen.name, seen.person) = (baseline_rows.suite, baseline_rows.name, baseline_rows.person)"
        "    AND NOT instr(seen.work_hash, '/'))",
        "UPDATE baseline_rows SET work_hash = coalesce((SELECT work_hash FROM trials WHERE id = trial), work_hash)"
        " WHERE trial IN " THEIR_TRIALS,
        /* This sets off the trigger that measures. */
        "UPDATE try_rows SET status = status WHERE trial IN (SELECT trial FROM baseline_rows) AND trial "
        "IN " THEIR_TRIALS,
        "UPDATE task_rows SET length_key = NULL WHERE " OF_RUNS
        " AND (" HAS_LENGTH("work_hash") " OR NOT " HAS_LENGTH("length_key") ")",
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        sql_number(rows_select(runs, steps[i]));
    return source_check(runs, err);
}
