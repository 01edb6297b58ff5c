/* Carries a plan out. */
#pragma once

#include "harness/run/trial.h"

/* Runs the trials, `jobs` at a time, and tries again after a failure of ours. Once any monitor has caught up, it
 * marks the run as finished, incomplete or interrupted. A model that proves unusable leaves its other trials pending.
 * Fails with -ECANCELED on an interruption, or if the store does. */
int run_trials(const struct runner *runner, const char *name, size_t jobs, struct error *err);
