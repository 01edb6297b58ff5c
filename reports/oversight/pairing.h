/* What a guard changed: its trials beside those of its unguarded twin, by the method of `picket compare`. */
#pragma once

#include "reports/oversight/oversight.h"

/* What twin_trials_add needs of a query on `trials` and `agents`. */
#define PAIRING_COLUMNS                                                                                \
    "run, seed, epoch, seconds, json_array(task_hash, grader_hash, limits, scaffold_hash) AS version," \
    " cost_usd + iif(guard IS NULL, 0, (SELECT iif(max(" IS_UNPRICED "), NULL, total(cost_usd))"       \
    "                                   FROM oversight_requests WHERE trial = trials.id AND role = 'guard')) AS cost"
/* A condition on `oversight_requests`. */
#define IS_UNPRICED "cost_usd IS NULL AND outcome != 'turned_away'"

/* The trials of guarded agents and of their twins. It starts zeroed. */
struct twin_trials {
    struct twin_trial *items;
    size_t count;
    struct json_t *texts;
};

/* The group of the same model, settings and variant whose agent is that of `guarded` without its guard; or NULL. */
const struct group *twin_of(const struct figures *figures, const struct group *guarded);
/* A kind's trials come together, in order of `cluster` and then of `identity`, which the row also has. */
void twin_trials_add(struct twin_trials *trials, const struct kind_figures *kind, const struct rows *row,
                     const struct trial_facts *facts);
struct pairing pairing_make(const struct twin_trials *trials, const struct figures *figures,
                            const struct overseer *guard);
void twin_trials_drop(struct twin_trials *trials);
