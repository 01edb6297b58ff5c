#include "reports/charts/comparisons.h"
#include "reports/compare/series.h"

static const struct chart_type *const types[CHART_COUNT] = {
    [CHART_LENGTHS] = &chart_lengths,       [CHART_RELEASES] = &chart_releases, [CHART_CONDUCT] = &chart_conduct,
    [CHART_CATEGORIES] = &chart_categories, [CHART_TOKENS] = &chart_tokens,     [CHART_NIGHTS] = &chart_nights,
    [CHART_COMPARISON] = &chart_comparison,
};

static const char runs_sql[] = "SELECT run, series FROM json_each(:runs) JOIN runs ON run = value ORDER BY key";

struct charts {
    struct notes runs, baseline; /* names */
    char *series;
    struct comparison_request in_series;
    void *loaded[CHART_COUNT];
};

static void find_runs(struct charts *charts, struct chart_input *input)
{
    scoped(rows) struct rows run = rows_select(input->source, runs_sql);
    while (rows_next(&run)) {
        if (charts->runs.count == 0)
            charts->series = must_strdup(row_optional_text(&run, "series"));
        notes_add(&charts->runs, "%s", row_text(&run, "run"));
    }
    input->runs =
        (struct selection){ input->source->views, (const char *const *)charts->runs.items, charts->runs.count };
    if (charts->runs.count != 1 || !charts->series)
        return;
    struct error err;
    charts->in_series = (struct comparison_request){ .runs[SIDE_NEW] = input->runs,
                                                     .series = charts->series,
                                                     .pair_changed = input->pair_changed,
                                                     .least_percent = USUAL_LEAST_PERCENT };
    if (series_choose_baseline(&charts->in_series, &charts->baseline, &err) < 0)
        chart_input_fail(input, &err);
    else
        input->in_series = &charts->in_series;
}

struct charts *charts_load(struct source *source, const struct figures *figures, const struct chart_request *request)
{
    struct charts *charts = must_calloc(1, sizeof *charts);
    struct chart_input input = { source, figures, .releases = request->releases,
                                 .pair_changed = request->pair_changed };
    find_runs(charts, &input);
    for (size_t i = 0; i < CHART_COUNT && !source->failure.code; i++)
        charts->loaded[i] = types[i]->load(&input);
    return charts;
}

void charts_drop(struct charts **charts)
{
    if (!*charts)
        return;
    for (size_t i = 0; i < CHART_COUNT; i++)
        if ((*charts)->loaded[i])
            types[i]->free((*charts)->loaded[i]);
    notes_drop(&(*charts)->runs);
    notes_drop(&(*charts)->baseline);
    free((*charts)->series);
    free(*charts);
}

bool charts_have(const struct charts *charts, enum chart chart)
{
    return charts->loaded[chart];
}

const char *charts_lack(const struct charts *charts, enum chart chart)
{
    return charts_have(charts, chart) ? "" : types[chart]->needs;
}

void charts_write(FILE *out, const struct charts *charts, enum chart chart)
{
    if (charts_have(charts, chart))
        types[chart]->write(out, charts->loaded[chart]);
}

size_t charts_comparisons(const struct charts *charts, const struct comparison **out)
{
    const struct comparisons *comparisons = charts->loaded[CHART_COMPARISON];
    *out = comparisons ? comparisons->items : NULL;
    return comparisons ? comparisons->count : 0;
}
