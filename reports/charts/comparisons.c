#include "reports/charts/comparisons.h"

/* Each comparison of variants reads the whole run twice. No more begin once those made have covered this many. */
enum { MOST_TRIALS = 30000 };

/* Each model's variants, each with the one that it is set against. */
static const char variants_sql[] =
    "WITH had AS (SELECT model, variant, count(*) AS trials FROM trials WHERE " IN_SELECTED_RUNS
    "             AND model != 'human' GROUP BY model, variant),"
    "     pairs AS (SELECT model, variant, sum(trials) OVER () AS trials, first_value(variant)"
    "               OVER (PARTITION BY model ORDER BY variant != 'default', variant) AS base FROM had)"
    " SELECT *, (SELECT count(DISTINCT model) FROM had WHERE had.variant IN (pairs.base, pairs.variant))"
    "           = count(*) OVER (PARTITION BY base, variant) AS all_have_both,"
    "        row_number() OVER (PARTITION BY base, variant ORDER BY model) AS place"
    " FROM pairs WHERE variant != base ORDER BY base, variant, model";

static bool has_pairs(const struct comparison *comparison)
{
    for (const struct matchup *matchup = comparison->matchups;
         matchup < comparison->matchups + comparison->matchup_count; matchup++)
        for (size_t i = 0; i < matchup->kind_count; i++)
            if (matchup->kinds[i].contrast.rates[RATE_PASSED_CLEAN].change.pairs +
                    matchup->kinds[i].contrast.rates[RATE_PASSED_CLEAN].pairs_left_out >
                0)
                return true;
    return false;
}

static void add(struct comparisons *comparisons, const struct chart_input *input, struct comparison_request request)
{
    struct error err;
    struct comparison *comparison = &comparisons->items[comparisons->count];
    request.least_percent = USUAL_LEAST_PERCENT;
    request.pair_changed = input->pair_changed;
    comparisons->requests[comparisons->count] = request;
    if (comparison_make(&comparisons->requests[comparisons->count], comparison, &err) < 0)
        chart_input_fail(input, &err);
    /* Runs with nothing in common were selected to be pooled. A night that pairs with nothing is news. */
    else if (request.series || has_pairs(comparison)) {
        comparisons->count++;
        return;
    }
    comparison_drop(comparison);
    *comparison = (struct comparison){ 0 };
}

static const char *keep(struct comparisons *comparisons, const char *name)
{
    notes_add(&comparisons->names, "%s", name);
    return comparisons->names.items[comparisons->names.count - 1];
}

/* One comparison serves all the models, unless one of them has only one of the two variants. */
static void add_variants(struct comparisons *comparisons, const struct chart_input *input)
{
    const struct selection run = { input->runs.views, &input->runs.runs[input->runs.run_count - 1], 1 };
    scoped(source) struct source source = source_open(&run);
    scoped(rows) struct rows pair = rows_select(&source, variants_sql);
    for (size_t trials = 0; rows_next(&pair);) {
        bool together = row_integer(&pair, "all_have_both");
        if (together && row_integer(&pair, "place") > 1)
            continue;
        if (comparisons->count == MOST_COMPARISONS || trials >= MOST_TRIALS) {
            comparisons->left_out++;
            continue;
        }
        const char *model = together ? NULL : keep(comparisons, row_text(&pair, "model"));
        const char *base = keep(comparisons, row_text(&pair, "base")),
                   *variant = keep(comparisons, row_text(&pair, "variant"));
        add(comparisons, input,
            (struct comparison_request){
                .runs = { run, run }, .models = { model, model }, .variants = { base, variant } });
        trials += (size_t)row_integer(&pair, "trials");
    }
    if (source.failure.code)
        chart_input_fail(input, &source.failure);
}

static bool has_variants(const struct figures *figures)
{
    for (size_t i = 1; i < figures->count; i++)
        if (!text_equal(figures->groups[i].keys[GROUP_VARIANT], figures->groups->keys[GROUP_VARIANT]))
            return true;
    return false;
}

void *comparisons_load(const struct chart_input *input)
{
    const struct selection *runs = &input->runs;
    struct comparisons *comparisons = must_calloc(1, sizeof *comparisons);
    if (runs->run_count == 2)
        add(comparisons, input,
            (struct comparison_request){
                .runs = { { runs->views, &runs->runs[0], 1 }, { runs->views, &runs->runs[1], 1 } } });
    if (input->in_series && input->in_series->runs[SIDE_BASE].run_count > 0)
        add(comparisons, input, *input->in_series);
    if (has_variants(input->figures))
        add_variants(comparisons, input);
    if (comparisons->count > 0)
        return comparisons;
    comparisons_free(comparisons);
    return NULL;
}

void comparisons_free(void *loaded)
{
    struct comparisons *comparisons = loaded;
    for (size_t i = 0; i < comparisons->count; i++)
        comparison_drop(&comparisons->items[i]);
    notes_drop(&comparisons->names);
    free(comparisons);
}
