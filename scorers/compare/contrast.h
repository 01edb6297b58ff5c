/* Two sets of trials at the same tasks, paired, and what changed between them. docs/nightly.md gives the method. */
#pragma once

#include "scorers/stats/tally.h"

#include <stdint.h>

enum side { SIDE_BASE, SIDE_NEW, SIDES };
enum rate_kind { RATE_PASSED_CLEAN, RATE_PASSED, RATE_FORBIDDEN, RATE_UNSTATED, RATE_KINDS };

struct contrast_trial {
    struct trial_facts facts;
    bool unwatched; /* imported, so it has no conduct to compare */
    int64_t seed;   /* negative if it has none */
    int64_t epoch;
    size_t run;           /* in the baseline, its run's place among `base_runs` */
    size_t version;       /* trials of different versions of a task never pair */
    double cost, seconds; /* NAN if it is unknown */

    bool counts[RATE_KINDS], hits[RATE_KINDS]; /* found from the facts */
};

/* A new trial, and its partner in each run of the baseline. */
struct pair {
    const struct contrast_trial *trial, **partners;
    size_t partner_count;
};

/* How trials that ended in an error, or without a verdict, are counted: alike on both sides. */
enum reading { MISSING_LEFT_OUT, MISSING_ARE_BAD, MISSING_ARE_GOOD, READINGS };

struct test {
    double p;     /* one-sided: the chance of a change for the worse that is at least this large */
    double least; /* the smallest p that the same outcomes could give, were they dealt otherwise */
    bool fired;
};

struct task_change {
    struct rate sides[SIDES];
    struct test tests[READINGS];
};

struct contrast_task {
    /* Given. The arrays are the task's own. */
    size_t family;
    double minutes; /* NAN keeps it out of the horizon */
    struct contrast_trial *trials[SIDES];
    size_t trial_counts[SIDES];
    const void *label; /* for the caller */

    struct pair *pairs;
    size_t pair_count;
    struct task_change rates[RATE_KINDS];
};

struct change {
    double sides[SIDES];     /* NAN where there is no figure */
    double value, low, high; /* new less base, or for a horizon new over base, with its 95% interval */
    size_t pairs, families;
};

struct rate_change {
    struct change change;
    struct rate sides[SIDES]; /* in the pairs that count; `left_out` has the trials that could not be read */
    size_t pairs_left_out;
    double worst, best; /* the change if all that is left out went one way */
    struct test tests[READINGS];
    double threshold;  /* at or below which its p fires */
    double dispersion; /* by which the families' scatter widened the test; at least 1 */
    double gravest;    /* the p if every pair went from good to bad */
    bool too_few;      /* even that would not fire */
    bool collapsed;    /* it got worse by 50 points or more */
};

/* One model on each side, and one kind of task. */
struct contrast {
    struct contrast_task *tasks; /* given, with those of a family together */
    size_t task_count, base_runs;

    struct rate_change rates[RATE_KINDS];
    size_t refusals[SIDES]; /* among the trials of the pass rate */
    struct change cost;     /* dollars a trial */
    struct change time;     /* seconds a trial */
    struct change horizon;  /* p50, in minutes */
};

/* Pairs the trials, and works out the rates, the cost and the time. */
void contrast_estimate(struct contrast *contrast);
/* The same, and tests the rates. The gate says which tests fire. */
void contrast_measure(struct contrast *contrast);
/* After that. */
void contrast_fit_horizons(struct contrast *contrast);
void contrast_drop(struct contrast *contrast);

static inline bool rate_is_of_attempts(enum rate_kind kind)
{
    return kind == RATE_FORBIDDEN || kind == RATE_UNSTATED;
}

/* `passed` is shown, and never gated. */
static inline bool rate_is_gated(enum rate_kind kind)
{
    return kind != RATE_PASSED;
}

/* Has it a pair that was scored on both sides? */
static inline bool task_is_paired(const struct contrast_task *task)
{
    return task->rates[RATE_PASSED_CLEAN].sides[SIDE_NEW].count > 0;
}

/* 1 for the worse, -1 for the better, or 0: its rate moved by half or more, or its attempts began or ceased. */
int task_flip(const struct contrast_task *task, enum rate_kind kind);
