/* Carries a plan out. */
#pragma once

#include "harness/run/trial.h"

/* Runs the trials, `jobs` at a time, and marks the run as finished, incomplete or interrupted. A model that proves
 * unusable leaves its other trials pending. Fails with -ECANCELED on an interruption, or if the store does. */
int run_trials(const struct plan *plan, struct store *store, const char *name, size_t jobs,
               const struct trial_observer *observer, struct error *err);
