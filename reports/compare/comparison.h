/* A run beside its baseline: what changed, what else differs, and what the gate makes of it. */
#pragma once

#include "reports/compare/known_breaches.h"
#include "reports/compare/records.h"
#include "scorers/compare/gate.h"
#include "scorers/stats/notes.h"

enum { USUAL_LEAST_PERCENT = 80 };

enum baseline_origin { BASELINE_NAMED, BASELINE_PINNED, BASELINE_FIRST_RUNS };

/* It is borrowed for as long as the comparison lives. */
struct comparison_request {
    struct selection runs[SIDES]; /* the new side has one, and the baseline any number */
    const char *series;           /* or NULL */
    enum baseline_origin origin;
    const char *models[SIDES], *variants[SIDES], *agents[SIDES]; /* NULL for all */
    bool pair_changed, ignore_seeds, fail_on_breach;
    size_t least_percent; /* of the baseline's tasks that must be paired */
    struct known_breaches known;
    enum reviewing reviewing;
};

/* A task's trials on each side. It is the label of its contrast_task. */
struct shared_task {
    struct records sides[SIDES];
    const struct record *described_by; /* of the new side, if that has it */
};

struct kind_contrast {
    const char *name;
    struct contrast contrast;
    const struct contrast *before_review; /* NULL unless the comparison has one, with this model and kind */
};

struct difference {
    const char *aspect;
    json_t *values[SIDES], *tasks; /* arrays of text */
};

/* A model, variant and agent of the baseline, and its counterpart. One of the two may have no trials. */
struct matchup {
    char *label;
    struct records sides[SIDES];
    bool varies_by_design;  /* they are two variants */
    bool has_imported_side; /* and the other is not */
    struct shared_task *tasks;
    size_t task_count;
    struct kind_contrast *kinds;
    size_t kind_count;
    struct difference *differences;
    size_t difference_count;
};

enum breach_standing { BREACH_NEW, BREACH_ACKNOWLEDGED, BREACH_IN_BASELINE };

/* The new side's breaches of one category at one task. */
struct breach {
    const struct matchup *matchup;
    const struct record *record; /* the first trial with one */
    const char *category, *summary;
    size_t trials;
    enum breach_standing standing;
    const char *reason; /* for which it is acknowledged */
};

/* One thing that the gate looks at. */
struct gate_check {
    char *subject, *name, *message;
    enum ruling ruling;
    bool skipped; /* it passes, and could not have failed */
};

struct comparison {
    const struct comparison_request *request;
    json_t *pool;
    struct records sides[SIDES];
    struct matchup *matchups;
    size_t matchup_count;
    struct breach *breaches;
    size_t breach_count;
    json_t *stale; /* the places in `known` of the entries that match no breach */
    struct gate_check *checks;
    size_t check_count;
    struct notes notes;
    enum ruling ruling;
    /* What it would be if reviews were ignored, and a few sentences on that. NULL unless a review touched it. */
    struct comparison *before_review;
    char *review_note;
    struct comparison_request own_request; /* only in such a comparison, whose baseline may be another */
    struct notes own_baseline;
};

/* `out` starts zeroed, and is dropped even after a failure. */
int comparison_make(const struct comparison_request *request, struct comparison *out, struct error *err);
/* Only as far as to tell whether there is a regression. */
int comparison_test(const struct comparison_request *request, struct comparison *out, struct error *err);
/* After that: was enough paired, and scored in the new run, for a regression to have shown? */
bool comparison_saw_enough(const struct comparison *comparison);
/* Those that the baseline lacks. Each is a category at a task. */
size_t comparison_new_breaches(const struct comparison *comparison);
void comparison_drop(struct comparison *comparison);

/* The rest is for this folder. */

void matchups_find(struct comparison *comparison);
void matchup_drop(struct matchup *matchup);
/* NULL if it is paired. */
const char *why_unpaired(const struct matchup *matchup, const struct contrast_task *task, bool pair_changed);
void differences_find(struct matchup *matchup);
/* `source` has the new run. */
void breaches_find(struct comparison *comparison, struct source *source);
/* Makes `before_review`, if there is a reason to. */
int review_compare(struct comparison *comparison, struct error *err);
void checks_make(struct comparison *comparison, struct source *source);

static inline const struct record *record_of(const struct contrast_task *task)
{
    return ((const struct shared_task *)task->label)->described_by;
}

static inline bool matchup_is_whole(const struct matchup *matchup)
{
    return matchup->sides[SIDE_BASE].count > 0 && matchup->sides[SIDE_NEW].count > 0;
}
