/* Makes a plan for what is left of a stored run, which `source` selects. Those that take `faults` add a line for each
 * thing that has changed since, safe for a terminal. */
#pragma once

#include "harness/run/plan.h"
#include "reports/source.h"

/* Before its `suite_count` suites are loaded: a foreign task that the run lacks is then neither read nor refused. */
void plan_want_stored_tasks(struct plan *plan, struct source *source, size_t suite_count);
/* Leaves only the tasks of the run. */
void plan_keep_stored_tasks(struct plan *plan, struct source *source);
/* Once its flags have been applied: names those that are gone, or have changed. */
void plan_check_stored_tasks(struct plan *plan, struct source *source, struct buffer *faults);
/* After plan_list_agents, in place of plan_list_trials: those that have no score. */
void plan_list_unscored(struct plan *plan, struct source *source, struct buffer *faults);
/* Gives each trial its past. No try may still be running. */
void plan_read_pasts(struct plan *plan, struct source *source);
/* Adds a line for each kind of change that does not stop the run. The plan has its sandboxes, and had no faults. */
void plan_note_drift(const struct plan *plan, struct source *source, struct buffer *notes);
