/* What each kind of chart provides, for this folder alone. */
#pragma once

#include "reports/charts/charts.h"
#include "reports/compare/comparison.h"

struct chart_input {
    struct source *source;
    const struct figures *figures;
    const struct releases *releases; /* or NULL */
    struct selection runs;           /* in the order given */
    bool pair_changed;
    /* If there is one run, and it is in a series: how `picket compare --series` would take it. Otherwise NULL. */
    const struct comparison_request *in_series;
};

struct chart_type {
    const char *needs;
    /* NULL if there is nothing to draw. It may borrow what the input points to. A failure is the source's. */
    void *(*load)(const struct chart_input *input);
    void (*write)(FILE *out, const void *loaded);
    void (*free)(void *loaded);
};

extern const struct chart_type chart_lengths, chart_releases, chart_conduct, chart_categories, chart_tokens,
    chart_nights, chart_comparison;

static inline void chart_input_fail(const struct chart_input *input, const struct error *err)
{
    if (!input->source->failure.code)
        input->source->failure = *err;
}
