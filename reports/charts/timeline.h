/* The figures of each of several runs, and each group's track through them. */
#pragma once

#include "reports/charts/series.h"
#include "reports/charts/types.h"

struct night {
    char *run;
    double day; /* on which it started; NAN if that is not known */
    bool is_selected, is_baseline, is_unfinished;
    bool has_intervals; /* of its horizons */
    struct figures own;
    const struct figures *figures;           /* the report's, or NULL for its own */
    const struct group *groups[MOST_SERIES]; /* for each track, or NULL */
};

struct track {
    const struct group *latest;
    char *label;
    struct series series;
    size_t nights;
};

struct timeline {
    const char *series;   /* or NULL */
    struct night *nights; /* the earliest first */
    size_t count;
    size_t earlier; /* runs that are left out */
    size_t baseline_runs;
    struct track tracks[MOST_SERIES];
    size_t track_count;
    bool is_crowded; /* there are more groups than tracks */
};

/* It is a `struct timeline`; NULL unless some group is in two of the runs. */
void *timeline_load(const struct chart_input *input);
void timeline_free(void *loaded);
