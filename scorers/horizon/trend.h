/* How fast the best horizon has grown with the date of release, by METR's method. */
#pragma once

#include "scorers/horizon/horizon.h"

enum standing {
    STANDING_BEHIND,   /* a model of that day or before has a longer horizon */
    STANDING_FRONTIER, /* none has, so the trend is fitted to this one */
    STANDING_UNKNOWN,  /* it has no figure, and may be on the frontier */
};

struct trend_model {
    const char *name;
    int day;                       /* of its release */
    const struct horizon *horizon; /* estimated with `keep_resamples`, and together with the others */
    enum standing standing;        /* found */
};

struct trend {
    double days, low, high; /* the doubling time and its 95% interval; NAN where there is no figure, or no end */
    double day, minutes;    /* a point on the line, at the frontier's middle */
    size_t frontier;
    bool doubtful; /* the frontier lacks a figure, or has one that is doubtful */
    struct notes notes;
};

/* Fits one level of the horizons. It sorts the models by their day. The caller drops the notes. */
struct trend trend_fit(struct trend_model *models, size_t count, size_t level);
