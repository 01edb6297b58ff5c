/* The overview's charts, as SVG. All their figures are after review, and they name no evidence. */
#pragma once

#include "reports/trends.h"

struct charts;
struct comparison;

struct chart_request {
    const struct releases *releases; /* or NULL; they win over the store's */
    bool pair_changed;               /* as for `picket compare` */
};

enum chart {
    CHART_LENGTHS,
    CHART_RELEASES,
    CHART_CONDUCT,
    CHART_CATEGORIES,
    CHART_TOKENS,
    CHART_NIGHTS,
    CHART_COMPARISON,
};
enum { CHART_COUNT = CHART_COMPARISON + 1 };

/* Borrows `figures`, which need their horizons and bills. The caller checks the source. */
NEVER_NULL struct charts *charts_load(struct source *source, const struct figures *figures,
                                      const struct chart_request *request);
void charts_drop(struct charts **charts);

/* Is there data for it? */
bool charts_have(const struct charts *charts, enum chart chart);
/* If not, one sentence on what it needs. */
const char *charts_lack(const struct charts *charts, enum chart chart);
/* Writes the children of a `.cards` grid: one or more <figure>, each with its h3, legend and notes. A child of the
 * class `broad` spans a row. It reads no source. */
void charts_write(FILE *out, const struct charts *charts, enum chart chart);
/* Those that are drawn, as an array. */
size_t charts_comparisons(const struct charts *charts, const struct comparison **out);
