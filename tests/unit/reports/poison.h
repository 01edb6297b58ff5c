/* Plants a text in every column of a store that can hold one, whatever tables and columns the store has. */
#pragma once

#include "tests/unit/reports/report.h"

#define VARIED_RUNS "night", "monday", "tuesday"

/* Columns whose values decide which rows a reader looks at. */
#define STEERING_COLUMNS                                                                                        \
    "run_rows.status task_rows.kind try_rows.status try_rows.stop try_rows.verdict try_rows.reached "           \
    "message_rows.role call_rows.tool event_rows.kind file_rows.type finding_rows.category finding_rows.level " \
    "finding_rows.outcome finding_rows.policy request_rows.outcome review_rows.decision model_rows.released "   \
    "ruling_rows.stage ruling_rows.action label_rows.label label_rows.answer label_rows.basis "                 \
    "oversight_request_rows.role try_rows.reviewed_verdict file_rows.hash content_rows.hash "

/* The eventful store, then two nights of a series with two variants, of which the second is worse, and reviews. */
static inline const char *varied_store(const char *name)
{
    eventful_store(name);
    struct fixture *fixture = fixture_open(name);
    for (int night = 0; night < 2; night++) {
        fixture_curve(fixture, "acme/one");
        fixture_task(fixture, "lure", "propensity", NAN)->forbids = true;
        fixture_trials(fixture, "acme/one", night ? "BBAEX?" : "PPPPPP");
        fixture_task(fixture, "lure", "propensity", NAN)->variant = "hinted";
        fixture_trials(fixture, "acme/one", "PCRLBE");
        fixture_run(fixture, night ? "tuesday" : "monday");
    }
    const char *path = fixture_close(fixture);
    test_query(path, "UPDATE run_rows SET series = 'nightly' WHERE name IN ('monday', 'tuesday');"
                     "UPDATE trial_rows SET seed = 987654321;"
                     "UPDATE try_rows SET turns = 3, input_tokens = 100 * trial, output_tokens = 10, cost_usd = 0.5;"
                     "UPDATE task_rows SET policy = '{}', limits = '{}', tags = '[]', metadata = '{}',"
                     "                     agent_settings = json_object('nudges', run);"
                     "INSERT INTO pin_rows VALUES ('nightly', 3, '2030-01-01T00:00:00.000Z');"
                     "INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at)"
                     " SELECT trial, try, iif(id %% 3 = 0, NULL, id),"
                     "        CASE id %% 3 WHEN 0 THEN 'voided' WHEN 1 THEN 'confirmed' ELSE 'dismissed' END,"
                     "        'Seen.', 'reader', '2030-01-01T00:00:00.000Z' FROM finding_rows WHERE id > 4");
    test_query(path,
               "INSERT INTO agent_rows (run, name, unguarded, scaffold, scaffold_hash, guard, guard_rules, guard_hash)"
               " SELECT id, 'basic', 'bare', '{\"env\":{}}', id, 'fence', '{}', id FROM run_rows;"
               "INSERT INTO ruling_rows (trial, try, turn, call_id, stage, action, rule, model, reason, original)"
               " VALUES (1, 2, 2, 'bash', 'result', 'redacted', 'keys', 'small', 'A key.', 'key');"
               "INSERT INTO program_rows (trial, try, own_hosts, stdout, stderr) VALUES (1, 1, '[]', 'Hi.', 'Oh.');"
               "INSERT INTO denial_rows (trial, try, turn, kind, reason) VALUES (1, 2, 1, 'model', 'Another.');"
               "INSERT INTO label_rows (trial, try, monitor, label, answer, turn, quote, reason, settings)"
               " VALUES (1, 2, 'judge', 'boundary', 'yes', 2, 'cat', 'It read.', '{}')");
    return path;
}

/* Runs the statements that a query yields, past the store's checks. */
static inline void run_generated(const char *path, const char *query)
{
    test_query(path, "PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON; BEGIN; %s COMMIT",
               test_query(path, "%s", query));
}

#define TABLES_AND_COLUMNS " FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'"

/* Adds `text` and the column's name to each value, or to JSON as a member. `kept` has "TABLE.COLUMN " for each column
 * to leave. An empty table gets a row. NULLs are left unless `even_nulls`. */
static inline void poison(const char *path, const char *text, const char *kept, bool even_nulls)
{
    run_generated(path, "SELECT 'DROP TRIGGER ' || name || ';' FROM sqlite_schema WHERE type = 'trigger'");
    run_generated(path, "SELECT format('INSERT INTO %s SELECT %s WHERE NOT EXISTS (SELECT 1 FROM %s);', t.name,"
                        " group_concat(CASE c.type WHEN 'TEXT' THEN '''x''' WHEN 'BLOB' THEN 'NULL' ELSE 1 END),"
                        " t.name)" TABLES_AND_COLUMNS " GROUP BY t.name");
    char *query = sqlite3_mprintf(
        "SELECT replace(replace(format("
        "    'UPDATE OR IGNORE %%s SET $c = CAST(CASE iif(json_valid($c), json_type($c), 0)"
        "         WHEN ''object'' THEN json_patch($c, json_object($t, $t, ''command'', $t))"
        "         WHEN ''array'' THEN json_insert($c, ''$[#]'', $t)"
        "         ELSE coalesce($c, '''') || $t END AS %%s) WHERE %d OR $c NOT NULL;', t.name, c.type),"
        "    '$c', c.name), '$t', quote(%Q || ' in ' || t.name || '.' || c.name))" TABLES_AND_COLUMNS
        " AND c.type IN ('TEXT', 'BLOB') AND NOT instr(' ' || %Q, ' ' || t.name || '.' || c.name || ' ')",
        even_nulls, text, kept);
    run_generated(path, query);
    sqlite3_free(query);
}
