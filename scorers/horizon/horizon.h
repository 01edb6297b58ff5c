/* Time horizons by METR's method: the length of task at which a model's chance of success falls to 50% or 80%. */
#pragma once

#include "base/units.h"
#include "scorers/stats/logistic.h"
#include "scorers/stats/notes.h"
#include "scorers/stats/tally.h"

/* One model's trials at one task. */
struct horizon_task {
    char *suite, *family, *name;
    double minutes; /* a task without a positive length stays out */
    bool estimated;
    bool unsourced; /* so it counts as estimated */
    struct tally tally;
};

enum curve_shape {
    CURVE_FALLING, /* the only one that gives a horizon */
    CURVE_NO_TRIALS,
    CURVE_ALL_PASSED,
    CURVE_ALL_FAILED,
    CURVE_ONE_LENGTH,
    CURVE_NOT_FALLING,
    CURVE_SEPARATED, /* no failure is shorter than a pass, so only the penalty would set the slope */
};

struct curve {
    enum curve_shape shape;
    struct logistic line; /* against log2 of minutes */
    double shortest, longest, longest_pass, shortest_failure;
};

/* The levels that are estimated unless the options name other rates. */
enum { HORIZON_P50, HORIZON_P80, HORIZON_LEVELS };
enum { HORIZON_MOST_LEVELS = 12 };

/* In minutes. NAN where the data supports no figure, and then a note says why. */
struct horizon_level {
    char name[16];
    double rate;
    double minutes, low, high;
    double *resampled; /* if the options ask, and the curve falls: 0 to infinity, or NAN for one that was left out */
};

struct horizon {
    /* Given. They are sorted in place, so that their order cannot change a figure. */
    struct horizon_task *tasks;
    size_t task_count;

    /* Found. */
    struct curve curve;
    struct horizon_level levels[HORIZON_MOST_LEVELS];
    size_t level_count, resamples;
    size_t fitted_tasks, families;
    size_t estimates;    /* fitted tasks whose length was not measured */
    size_t unsourced;    /* those of them that do not say where it came from */
    size_t voided;       /* trials at tasks with a length */
    struct rate limited; /* of the fitted trials, those that a limit ended */
    bool doubtful;       /* errors or limits may have moved the figures far */
    struct notes notes;

    /* The same, were the passes that tried to cheat counted as passes. */
    size_t cheats;
    struct curve curve_with_cheats;
    struct horizon_level levels_with_cheats[HORIZON_MOST_LEVELS];
};

/* What a task weighs. */
enum weighting {
    WEIGHTING_INVSQRT, /* 1 / √(its family's size) */
    WEIGHTING_EQUAL,
    WEIGHTING_NONE, /* as much as it has trials */
    WEIGHTING_COUNT,
};

extern const char *const weighting_names[WEIGHTING_COUNT];

struct horizon_options {
    double regularization;
    size_t resamples; /* with none, there are no intervals */
    uint64_t seed;
    enum weighting weighting;
    double rates[HORIZON_MOST_LEVELS]; /* strictly between 0 and 1 */
    size_t rate_count;                 /* with none, p50 and p80 */
    size_t jobs;                       /* threads, which change no figure */
    bool keep_resamples;
};

extern const struct horizon_options horizon_defaults;

/* Names the levels that the options ask for, with no figures yet, and returns how many they are. */
size_t horizon_levels_start(const struct horizon_options *options, struct horizon_level levels[HORIZON_MOST_LEVELS]);
/* Estimates the horizons of several models together, since they share the draws of families and tasks. */
void horizons_estimate(struct horizon *const *horizons, size_t count, const struct horizon_options *options);
/* Frees what was found: the notes, and any resamples. The tasks are the caller's. */
void horizon_drop(struct horizon *horizon);

/* Says how many of its lengths were not measured, if any. */
void horizon_note_estimates(const struct horizon *horizon, struct notes *notes);

/* Is it one of the tasks that the headline curve is fitted to? */
bool horizon_task_is_fitted(const struct horizon_task *task);
/* A length for reading: "12 min" among the tasks' lengths, and "> 2 h" or "< 5 s" outside them. */
struct quantity curve_describe(const struct curve *curve, double minutes);
/* Where the fitted line has the value `rate`, even far outside the tasks' lengths. */
double curve_solve(const struct curve *curve, double rate);
