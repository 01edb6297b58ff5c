/* The doubling time of horizons, as `picket horizon --trend` prints it. */
#pragma once

#include "reports/phrases.h"
#include "scorers/horizon/trend.h"

#define DOUBTFUL_TREND_LEGEND \
    "A question mark means that errors, limits or a model left out may have moved the figure far."

/* Days are counted as in base/date.h. */
struct releases {
    struct release {
        char *model;
        int day;
    } * items;
    size_t count;
};

const struct release *releases_find(const struct releases *releases, const char *model); /* or NULL */
void releases_drop(struct releases *releases);

struct trend_request {
    const char *kind;
    struct horizon_options options; /* there is a trend for each rate; by default, for p50 alone */
    struct releases releases;       /* they win over those that the store has */
    int first_day, last_day;        /* of the window, which holds both */
    enum reviewing reviewing;
};

int trends_write(const struct selection *selection, const struct trend_request *request, FILE *out,
                 enum table_format format, struct error *err);

/* The trend of p50, with the models that have a date, in its order. Their names are their groups' labels. */
struct dated_trend {
    struct trend trend;
    struct trend_model *models;
    size_t count;
};

/* Borrows from `figures`, as figures_load gave them. `given` may be NULL. */
struct dated_trend dated_trend_find(struct source *source, const struct figures *figures, const struct releases *given);
void dated_trend_drop(struct dated_trend *dated);
/* "131.0 days (95% interval 108.2 to 162.5)", or "none". */
struct phrase phrase_doubling(const struct trend *trend);
