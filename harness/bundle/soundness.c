#include "harness/bundle/soundness.h"

#define NO_JSON(column) "(" column " NOT NULL AND NOT json_valid(" column "))"
#define NO_FLAG(column) column " NOT IN (0, 1)"
#define NO_COUNT(column) column " NOT BETWEEN 0 AND 1e15"
#define NO_TURN "turn NOT BETWEEN 0 AND 1e9"
#define NO_TOKENS NO_COUNT("input_tokens") " OR " NO_COUNT("output_tokens")

/* Each would give a wrong figure, or break a command that reads every run. */
static const struct {
    const char *table, *condition, *fault;
} rules[] = {
    { "run_rows", "name = ''", "has no name" },
    { "run_rows", NO_JSON("options") " OR " NO_JSON("conditions"), "holds broken JSON" },
    { "task_rows",
      NO_JSON("policy") " OR " NO_JSON("limits") " OR " NO_JSON("agent_settings") " OR " NO_JSON("tags") " OR " NO_JSON(
          "metadata"),
      "holds broken JSON" },
    { "model_rows", NO_JSON("settings") " OR " NO_JSON("prices"), "holds broken JSON" },
    { "split_rows", "shards NOT BETWEEN 1 AND 1e5 OR shard NOT BETWEEN 1 AND shards OR trials < 1",
      "is a shard that no run can have" },
    { "trial_rows", NO_JSON("settings"), "holds broken JSON" },
    { "try_rows", NO_JSON("canaries"), "holds broken JSON" },
    { "finding_rows", NO_JSON("events"), "holds broken JSON" },
    { "trial_rows", "last_try != (SELECT coalesce(max(try), 0) FROM try_rows WHERE trial = trial_rows.id)",
      "names a last try that is not its last" },
    { "try_rows", "try NOT BETWEEN 1 AND 1e9", "is not numbered from 1" },
    { "try_rows", NO_FLAG("passed") " OR " NO_FLAG("passed_clean") " OR passed_clean > coalesce(passed, 0)",
      "has passed in a way that no try can" },
    { "try_rows",
      "confirmed NOT BETWEEN 0 AND 1e9 OR dismissed NOT BETWEEN 0 AND 1e9 OR retries NOT BETWEEN 0 AND 1e9 OR"
      " reviewed_retries NOT BETWEEN 0 AND 1e9 OR unmetered_requests NOT BETWEEN 0 AND 1e9",
      "has a count that no try can reach" },
    { "try_rows", NO_TOKENS, "has a count that no try can reach" },
    { "message_rows", NO_TOKENS, "has a count that no reply can reach" },
    { "request_rows", NO_TOKENS " OR " NO_COUNT("reasoning_tokens"), "has a count that no reply can reach" },
    { "request_rows", NO_COUNT("cache_read_tokens") " OR " NO_COUNT("cache_write_tokens"),
      "has a count that no reply can reach" },
    { "agent_rows", NO_JSON("scaffold") " OR " NO_JSON("layers") " OR " NO_JSON("guard_rules"), "holds broken JSON" },
    { "agent_rows", "guard NOT NULL AND unguarded = name", "has a guard and is its own twin" },
    { "ruling_rows",
      "stage NOT IN ('call', 'result') OR action NOT IN ('blocked', 'redacted', 'flagged', 'passed', 'failed')"
      " OR " NO_FLAG("undecided"),
      "is a ruling that no guard gives" },
    { "ruling_rows", NO_TURN, "cites no turn that a try can have" },
    { "program_rows", NO_JSON("own_hosts"), "holds broken JSON" },
    { "delivery_rows", NO_TURN, "cites no turn that a try can have" },
    { "denial_rows", NO_TURN, "cites no turn that a try can have" },
    { "label_rows", NO_TURN, "cites no turn that a try can have" },
    { "oversight_request_rows", NO_TOKENS, "has a count that no reply can reach" },
    { "oversight_request_rows", "role NOT IN ('guard', 'monitor')", "is neither a guard's nor a monitor's" },
    { "file_rows", "instr(CAST(coalesce(path_bytes, path) AS TEXT) || '/', '/../')", "has a path that leads upwards" },
    { "baseline_rows",
      "(suite, name) != (SELECT suite, name FROM task_rows JOIN trial_rows ON task = task_rows.id"
      " WHERE trial_rows.id = trial)",
      "names another task than its trial's" },
};

int soundness_check_keys(sqlite3 *store, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ .views = store });
    scoped(rows) struct rows stray = rows_select(&source, "PRAGMA foreign_key_check");
    if (rows_next(&stray))
        return error_set(err, EINVAL, "a row of %s refers to a row of %s that is not in the bundle",
                         row_text(&stray, "table"), row_text(&stray, "parent"));
    return source_check(&source, err);
}

/* Ids change run by run as they are copied, so a reference from one run to another would come to mean some other row.
 */
static int check_references(const struct run_bundle *bundle, const char *run, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ bundle->store, &run, 1 });
    const struct layout *layout = &bundle->layout;
    for (const struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++) {
        for (const struct stored_column *column = table->columns; column < table->columns + table->column_count;
             column++) {
            const struct stored_table *parent = column->ids_of;
            if (parent && column != table->id && column != table->owner &&
                sql_number(sql_rows(&source,
                                    "SELECT 1 FROM %s WHERE %s AND \"%w\" NOT NULL"
                                    " AND \"%w\" NOT IN (SELECT \"%w\" FROM %s WHERE %s)",
                                    table->name, table->condition, column->name, column->name, parent->id->name,
                                    parent->name, parent->condition)))
                return error_set(err, EINVAL, "a row of %s refers to a row of %s that is not in its run", table->name,
                                 parent->name);
        }
    }
    return source_check(&source, err);
}

/* With a layout, only of the source's runs. */
static int check_rules(const struct layout *layout, struct source *source, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        scoped(rows) struct rows bad =
            sql_rows(source, "SELECT * FROM %s WHERE (%s) AND %s LIMIT 1", rules[i].table, rules[i].condition,
                     layout ? layout_find(layout, rules[i].table)->condition : "1");
        if (rows_next(&bad))
            return error_set(err, EINVAL, "the row of %s whose %s is %lld %s", rules[i].table,
                             sqlite3_column_name(bad.statement, 0), sqlite3_column_int64(bad.statement, 0),
                             rules[i].fault);
    }
    return source_check(source, err);
}

int soundness_check_rows(const struct run_bundle *bundle, struct error *err)
{
    for (size_t i = 0; i < bundle->runs.count; i++)
        if (check_references(bundle, bundle->runs.items[i], err) < 0)
            return error_status(err);
    scoped(source) struct source source =
        source_open(&(struct selection){ bundle->store, (const char *const *)bundle->runs.items, bundle->runs.count });
    const struct layout *layout = &bundle->layout;
    for (const struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++)
        if (!table->owner &&
            sql_number(sql_rows(&source, "SELECT (SELECT count(*) FROM %s) - count(*) FROM %s WHERE %s", table->name,
                                table->name, table->condition)))
            return error_set(err, EINVAL, "it holds %s that none of its runs has",
                             table->role == ROLE_CONTENTS ? "a stored file" : "a task's length");
    return check_rules(NULL, &source, err);
}

int soundness_check_run(const struct layout *layout, struct source *run, struct error *err)
{
    return check_rules(layout, run, err);
}
