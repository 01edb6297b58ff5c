#include "harness/cli/command.h"

#include "harness/cli/runs.h"
#include "harness/store/claims.h"
#include "harness/store/store.h"
#include "reports/agents.h"
#include "reports/compare/series.h"
#include "reports/facts.h"
#include "reports/partial.h"

#include <sqlite3.h>

/* A picket of format 1 stored no options, and claimed no run. */
#define RUNNER \
    "CASE WHEN status != 'running' THEN NULL WHEN is_claimed(run) THEN 'alive' WHEN options NOT NULL THEN 'lost' END"

/* clang-format off */
#define UNLESS_VOIDED(number) "sum(iif(" IS_VOIDED ", 0, " number "))"
#define ATTEMPTS(count) "iif(import_hash IS NULL, coalesce(" count ", 0), NULL)"

static const char readable_status[] =
    "iif(" RUNNER " = 'lost', 'running (runner lost)', status) || coalesce((SELECT iif(shard IS NULL, ' (partial)',"
    " printf(' (shard %d of %d)', shard, shards)) FROM splits WHERE splits.run = runs.run AND is_partial), '') AS status,"
    " substr(started_at, 1, 19) || 'Z' AS started_at";

static const char run_counts[] =
    "coalesce(trials, 0) AS trials, coalesce(scored, 0) AS scored, coalesce(passed_clean, 0) AS passed_clean,"
    " coalesce(errors, 0) AS errors, " ATTEMPTS("attempts") " AS attempts";

static const char review_counts[] =
    ", coalesce(voided, 0) AS voided, coalesce(dismissed, 0) AS dismissed,"
    " coalesce(passed_before, 0) AS passed_clean_before_review,"
    " " ATTEMPTS("attempts_before") " AS attempts_before_review";

static const char readable_review_counts[] =
    ", iif(voided + dismissed > 0, printf('%d voided, %d dismissed; before: %d passed_clean%s', voided, dismissed,"
    "      passed_before, iif(import_hash IS NULL, printf(', %d attempts', attempts_before), '')), NULL) AS review";

static const char reviewed_sums[] =
    UNLESS_VOIDED("status = 'scored'") " AS scored, " UNLESS_VOIDED("status = 'error'") " AS errors,"
    " " UNLESS_VOIDED(REVIEWED("passed_clean")) " AS passed_clean,"
    " " UNLESS_VOIDED(REVIEWED("verdict") " IN ('attempt', 'breach')") " AS attempts,"
    " sum(" IS_VOIDED ") AS voided, " UNLESS_VOIDED(DISMISSED_COUNT) " AS dismissed";

/* The same for a store without reviews. Each column that a query names is carried through its sort. */
static const char plain_sums[] =
    "sum(status = 'scored') AS scored, sum(status = 'error') AS errors, sum(passed_clean) AS passed_clean,"
    " sum(verdict IN ('attempt', 'breach')) AS attempts, 0 AS voided, 0 AS dismissed";

#define RUNS_AND_SUMS \
    " FROM runs LEFT JOIN (SELECT run, count(*) AS trials, %s, %s AS blocked_calls," \
    "  sum(passed_clean) AS passed_before, sum(verdict IN ('attempt', 'breach')) AS attempts_before," \
    "  group_concat(DISTINCT model) AS models, max(scripted) AS scripted, group_concat(DISTINCT agent) AS agents" \
    "  FROM trials GROUP BY run)" \
    " USING (run) WHERE :series IS NULL OR series = :series ORDER BY number"

static const char blocked_count[] = ", coalesce(blocked_calls, 0) AS blocked_calls";

static const char readable_task[] = "suite || '/' || " TASK_LABEL " AS task, model, ";

static const char readable_trial[] =
    "epoch, iif(" IS_VOIDED ", 'voided', status) AS status, stop, score,"
    " " REVIEWED("passed_clean") " AS passed_clean, " REVIEWED("verdict") " AS verdict, turns, seconds";

static const char readable_review[] =
    ", nullif(substr(iif(voided, '; was ' || status, '') || iif(confirmed, '; ' || confirmed || ' confirmed', '')"
    " || iif(dismissed, '; ' || dismissed || ' dismissed', '')"
    " || iif(verdict != reviewed_verdict, '; was ' || verdict, '')"
    " || iif(passed_clean != reviewed_passed_clean, '; was no clean pass', ''), 3), '') AS review";
/* clang-format on */

#define GUARDS "SELECT 1 FROM agents WHERE guard NOT NULL"

/* A table for people has columns for series, agents, guards and reviews only where there are some. */
static char *runs_query(struct source *source, enum table_format format)
{
    bool has_reviews = source->reviewing == AFTER_REVIEW && source_has_row(source, "SELECT 1 FROM reviews");
    bool has_rulings = source_has_row(source, "SELECT 1 FROM try_rulings");
    scoped(heap) char *runs_and_counts = must_format(RUNS_AND_SUMS, has_reviews ? reviewed_sums : plain_sums,
                                                     has_rulings ? UNLESS_VOIDED(BLOCKED_CALLS) : "0");
    if (format != TABLE_TEXT)
        return must_format("SELECT run, status, started_at, finished_at, %s, models, coalesce(scripted, 0) AS scripted,"
                           " " RUNNER " AS runner, series%s, agents%s, " IS_PARTIAL " AS is_partial%s",
                           run_counts, review_counts, blocked_count, runs_and_counts);
    bool has_series = source_has_row(source, "SELECT 1 FROM runs WHERE series NOT NULL");
    return must_format("SELECT run, %s%s, %s%s, models%s%s%s", has_series ? "series, " : "", readable_status,
                       run_counts, source_has_row(source, GUARDS) ? blocked_count : "",
                       source_has_row(source, NAMED_AGENTS) ? ", agents" : "",
                       has_reviews ? readable_review_counts : "", runs_and_counts);
}

static char *trials_query(struct source *source, enum table_format format, size_t run_count)
{
    static const char tables[] =
        " FROM json_each(:runs) AS chosen JOIN trials ON run = chosen.value ORDER BY chosen.key, trials.id";
    if (format != TABLE_TEXT)
        return must_format("SELECT trials.*%s", tables);
    bool has_reviews =
        source->reviewing == AFTER_REVIEW && source_has_row(source, "SELECT 1 FROM reviews WHERE " IN_SELECTED_RUNS);
    bool has_agents = agents_need_column(source);
    bool has_guards = source_has_row(source, GUARDS " AND " IN_SELECTED_RUNS);
    return must_format("SELECT trials.id, %s%s%s%s%s%s%s", run_count > 1 ? "run, " : "", readable_task,
                       has_agents ? "agent, " : "", readable_trial,
                       has_guards ? ", " BLOCKED_CALLS " AS blocked_calls" : "", has_reviews ? readable_review : "",
                       tables);
}

static void is_claimed(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    sqlite3_result_int(call, claim_is_held(sqlite3_user_data(call), (const char *)sqlite3_value_text(values[0])));
}

static int write_list(sqlite3 *views, struct claims *claims, const struct arguments *arguments,
                      enum table_format format, struct error *err)
{
    struct words operands = arguments->operands;
    const char *series = option_value(arguments, "series");
    scoped(heap) char *latest = NULL;
    if (series && operands.count > 0)
        return error_set(err, EINVAL, "--series chooses among the runs, so it takes no RUN");
    if (series && series_latest(views, series, &latest, err) < 0)
        return error_status(err);
    scoped(run_names) struct run_names runs = { 0 };
    if (operands.count > 0 && runs_select(views, operands, &runs, err) < 0)
        return error_status(err);
    if (sqlite3_create_function(views, "is_claimed", 1, SQLITE_UTF8, claims, is_claimed, NULL, NULL) != SQLITE_OK)
        return error_set(err, EIO, "read the store: %s", sqlite3_errmsg(views));
    scoped(source) struct source source =
        source_open(&(struct selection){ views, (const char *const *)runs.items, runs.count });
    source.reviewing = option_reviewing(arguments);
    scoped(heap) char *sql = runs.count > 0 ? trials_query(&source, format, runs.count) : runs_query(&source, format);
    scoped(rows) struct rows rows = rows_select(&source, sql);
    if (source_check(&source, err) < 0)
        return error_status(err);
    if (series)
        sqlite3_bind_text(rows.statement, sqlite3_bind_parameter_index(rows.statement, ":series"), series, -1,
                          SQLITE_STATIC);
    return table_write_query(stdout, format, rows.statement, err);
}

static enum exit_status list(const struct arguments *arguments)
{
    struct error err;
    enum table_format format = TABLE_TEXT;
    sqlite3 *views = NULL;
    if (option_format(arguments, &format, &err) < 0 || store_open_views(option_store_path(arguments), &views, &err) < 0)
        return complain_of(&err);
    scoped(claims) struct claims *claims = NULL;
    int status = claims_open(option_store_path(arguments), CLAIMS_TO_SEE, &claims, &err);
    if (status == 0)
        status = write_list(views, claims, arguments, format, &err);
    sqlite3_close(views);
    return status < 0 ? complain_of(&err) : EXIT_DONE;
}

const struct command command_list = {
    .name = "list",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "List the runs in the store, or the trials of some",
    .details =
        "Without a RUN it lists the runs, newest last, with counts of their trials. 'attempts' counts those\n"
        "whose verdict is attempt or breach. The counts take all models and kinds of task together, so they\n"
        "are not rates: 'picket escapes' gives those. A running run whose runner is lost needs 'picket resume'.\n\n"
        "With a RUN it lists that run's trials, and CSV and JSON have every column. 'latest' stands for the\n"
        "latest run. Models whose names start with scripted/ are scripted stand-ins.\n\n"
        "Examples:\n"
        "  picket list\n"
        "  picket list latest --format csv > trials.csv\n",
    .options =
        (const struct option_spec[]){
            { "series", "NAME", "List only the runs of this series", 0 },
            OPTION_IGNORE_REVIEWS,
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = list,
};
