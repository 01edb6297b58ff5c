#include "harness/cli/runs.h"
#include "harness/store/store.h"
#include "reports/compare/series.h"
#include "reports/partial.h"

#include <sqlite3.h>

static const char runs_sql[] =
    "SELECT run, series, status, (SELECT json_group_array(series) FROM pins"
    "                             WHERE pins.run = runs.run) AS pinned_in,"
    "       (SELECT total(status = 'scored') FROM trials WHERE trials.run = runs.run) AS scored,"
    "       " IS_PARTIAL " AS is_partial"
    " FROM runs WHERE " IN_SELECTED_RUNS;

static bool is_pinned_in(const struct rows *run, const char *series)
{
    scoped(json) json_t *names = json_loads(row_text(run, "pinned_in"), 0, NULL);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_equal(json_string_value(json_array_get(names, i)), series))
            return true;
    return false;
}

/* Unless it was given, `*series` becomes that of the runs. */
static int check_runs(const struct selection *runs, enum pinning pinning, char **series, struct error *err)
{
    bool given = *series;
    scoped(source) struct source source = source_open(runs);
    scoped(rows) struct rows run = rows_select(&source, runs_sql);
    while (rows_next(&run)) {
        const char *name = row_text(&run, "run");
        if (!given && !row_has(&run, "series"))
            return error_set(err, EINVAL, "'%s' is of no series; name one with --series", name);
        if (!*series)
            *series = must_strdup(row_text(&run, "series"));
        if (!given && !row_is(&run, "series", *series))
            return error_set(err, EINVAL, "these runs are of several series; name one with --series");
        if (pinning == PINS_REMOVE && !is_pinned_in(&run, *series))
            return error_set(err, EINVAL, "'%s' is not pinned in the series '%s'", name, *series);
        if (pinning != PINS_REMOVE && (row_is(&run, "status", "running") || row_is(&run, "status", "interrupted")))
            return error_set(err, EINVAL, "'%s' is %s; let it finish, or 'picket resume' it", name,
                             row_text(&run, "status"));
        if (pinning != PINS_REMOVE && row_integer(&run, "is_partial"))
            return error_set(err, EINVAL, "'%s' is partial, so it cannot be a baseline; merge all its shards", name);
        if (pinning != PINS_REMOVE && row_integer(&run, "scored") == 0)
            return error_set(err, EINVAL, "'%s' has no scored trial to be a baseline", name);
    }
    return source_check(&source, err);
}

static int change_pins(sqlite3 *views, const struct arguments *arguments, char **series, struct error *err)
{
    struct words operands = arguments->operands;
    enum pinning pinning = option_value(arguments, "remove") ? PINS_REMOVE
                           : option_value(arguments, "add")  ? PINS_ADD
                                                             : PINS_REPLACE;
    scoped(heap) char *latest = NULL;
    scoped(heap) const char **names = must_calloc(operands.count, sizeof *names);
    for (size_t i = 0; i < operands.count; i++) {
        bool of_series = *series && text_equal(operands.items[i], LATEST);
        if (of_series && !latest && series_latest(views, *series, &latest, err) < 0)
            return error_status(err);
        names[i] = of_series ? latest : operands.items[i];
    }
    scoped(run_names) struct run_names runs = { 0 };
    if (runs_select(views, (struct words){ names, operands.count }, &runs, err) < 0)
        return error_status(err);
    const struct selection chosen = { views, (const char *const *)runs.items, runs.count };
    struct store *store = NULL;
    if (check_runs(&chosen, pinning, series, err) < 0 || store_open(option_store_path(arguments), &store, err) < 0)
        return error_status(err);
    struct error later;
    int status = store_pin(store, *series, pinning, chosen.runs, chosen.run_count, err);
    return store_close(store, status < 0 ? &later : err) < 0 || status < 0 ? error_status(err) : 0;
}

static int list_pins(const struct arguments *arguments, const char *series, enum table_format format, struct error *err)
{
    static const char sql[] = "SELECT pins.* FROM pins JOIN runs USING (run) WHERE ?1 IS NULL OR pins.series = ?1"
                              " ORDER BY pins.series, number";
    sqlite3 *views = NULL;
    sqlite3_stmt *query = NULL;
    if (store_open_views(option_store_path(arguments), &views, err) < 0)
        return error_status(err);
    bool ready = sqlite3_prepare_v2(views, sql, -1, &query, NULL) == SQLITE_OK &&
                 sqlite3_bind_text(query, 1, series, -1, SQLITE_STATIC) == SQLITE_OK;
    int status = ready ? table_write_query(stdout, format, query, err)
                       : error_set(err, EIO, "read the store: %s", sqlite3_errmsg(views));
    sqlite3_finalize(query);
    sqlite3_close(views);
    return status;
}

static enum exit_status pin(const struct arguments *arguments)
{
    struct error err;
    enum table_format format = TABLE_TEXT;
    bool adds = option_value(arguments, "add"), removes = option_value(arguments, "remove");
    scoped(heap) char *series = must_strdup(option_value(arguments, "series"));
    if (adds && removes)
        return complain(EXIT_BAD_INPUT, "choose --add or --remove");
    if ((adds || removes) && arguments->operands.count == 0)
        return complain(EXIT_BAD_INPUT, "--%s needs a RUN", adds ? "add" : "remove");
    if (series && !text_is_clean(span_of(series)))
        return complain(EXIT_BAD_INPUT, "--series: a series' name must be text");
    int status = option_format(arguments, &format, &err);
    if (status == 0 && arguments->operands.count > 0) {
        sqlite3 *views = NULL;
        status = store_open_views(option_store_path(arguments), &views, &err);
        if (status == 0)
            status = change_pins(views, arguments, &series, &err);
        sqlite3_close(views);
    }
    /* It opens the store again, since an older one is read through a copy. */
    return status < 0 || list_pins(arguments, series, format, &err) < 0 ? complain_of(&err) : EXIT_DONE;
}

const struct command command_pin = {
    .name = "pin",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "Choose the runs that a series is compared with",
    .details =
        "The RUNs become the baseline of their series for 'picket compare --series', in place of any that were\n"
        "pinned. Several are pooled. Without a RUN it lists the pins. A series with no pin is held to its first\n"
        "runs.\n\n"
        "Examples:\n"
        "  picket pin monday tuesday wednesday\n"
        "  picket pin latest --series nightly --add\n"
        "  picket pin monday --remove\n",
    .options =
        (const struct option_spec[]){
            { "series", "NAME", "The series (default: that of the runs); 'latest' is then its latest run", 0 },
            { "add", NULL, "Keep the runs that are pinned already", 0 },
            { "remove", NULL, "Unpin these runs", 0 },
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = pin,
};
