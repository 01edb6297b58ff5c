#include "reports/compare/series.h"

#include "reports/facts.h"
#include "reports/partial.h"

/* These queries are given the series, and then the new run, in the place of the selected runs. */
#define SERIES "json_extract(:runs, '$[0]')"
#define NEW_RUN "json_extract(:runs, '$[1]')"

static const char pins_sql[] =
    "SELECT run FROM pins JOIN runs USING (run) WHERE pins.series = " SERIES " ORDER BY number";

/* A night on which the API was down would make a poor baseline, and would take a better one's place. */
static const char candidates_sql[] =
    "SELECT run FROM runs WHERE series = " SERIES " AND status IN ('finished', 'incomplete') AND NOT " IS_PARTIAL
    " AND number < (SELECT number FROM runs WHERE run = " NEW_RUN ")"
    " AND (SELECT avg(status = 'scored' AND NOT " IS_VOIDED ") FROM trials WHERE trials.run = runs.run) >= 0.9"
    " ORDER BY number";

int series_latest(struct sqlite3 *views, const char *series, char **out, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ views, &series, 1 });
    scoped(notes) struct notes others = { 0 };
    scoped(rows) struct rows row =
        rows_select(&source, "SELECT series, run, max(number) FROM runs WHERE series NOT NULL GROUP BY series");
    while (rows_next(&row)) {
        if (row_is(&row, "series", series)) {
            *out = must_strdup(row_text(&row, "run"));
            return 0;
        }
        notes_add(&others, "%s", row_text(&row, "series"));
    }
    if (source_check(&source, err) < 0)
        return error_status(err);
    const char *likely = text_suggest(series, (const char *const *)others.items, others.count);
    if (likely)
        return error_set(err, ENOENT, "there is no series '%s'; did you mean '%s'?", series, likely);
    return error_set(err, ENOENT, "there is no series '%s'; 'picket run --series' begins one", series);
}

bool series_has_reviews(const struct comparison_request *request)
{
    const struct selection parameters = { request->runs[SIDE_NEW].views, &request->series, 1 };
    scoped(source) struct source source = source_open(&parameters);
    scoped(rows) struct rows row =
        rows_select(&source, "SELECT 1 FROM reviews JOIN runs USING (run) WHERE series = " SERIES);
    return rows_next(&row) || source.failure.code; /* which the closer look will report */
}

static struct selection selection_of(struct sqlite3 *views, const struct notes *names)
{
    return (struct selection){ views, (const char *const *)names->items, names->count };
}

/* A run joins the baseline unless it is a regression from those before it, or one could not have shown in it. */
static int admit(const struct comparison_request *request, const char *run, struct notes *names, struct error *err)
{
    struct sqlite3 *views = request->runs[SIDE_NEW].views;
    const struct comparison_request night = { .runs = { selection_of(views, names), { views, &run, 1 } },
                                              .pair_changed = request->pair_changed,
                                              .ignore_seeds = request->ignore_seeds,
                                              .least_percent = request->least_percent,
                                              .reviewing = request->reviewing };
    scoped(comparison) struct comparison comparison = { 0 };
    if (names->count > 0 && comparison_test(&night, &comparison, err) < 0)
        return error_status(err);
    if (comparison.ruling != RULING_FAILED && comparison_saw_enough(&comparison))
        notes_add(names, "%s", run);
    return 0;
}

int series_choose_baseline(struct comparison_request *request, struct notes *names, struct error *err)
{
    const struct selection *new = &request->runs[SIDE_NEW];
    const char *const parameters[] = { request->series, new->runs[0] };
    scoped(source) struct source source = source_open(&(struct selection){ new->views, parameters, 2 });
    source.reviewing = request->reviewing;
    request->origin = BASELINE_FIRST_RUNS;
    scoped(rows) struct rows pin = rows_select(&source, pins_sql);
    while (rows_next(&pin)) {
        request->origin = BASELINE_PINNED;
        if (!row_is(&pin, "run", new->runs[0]))
            notes_add(names, "%s", row_text(&pin, "run"));
    }
    scoped(rows) struct rows candidate = rows_select(&source, candidates_sql);
    for (int i = 0; request->origin == BASELINE_FIRST_RUNS && i < GATE_FIRST_RUNS && rows_next(&candidate); i++)
        if (admit(request, row_text(&candidate, "run"), names, err) < 0)
            return error_status(err);
    request->runs[SIDE_BASE] = selection_of(new->views, names);
    return source_check(&source, err);
}
