/* Sets a task up in a new sandbox. */
#pragma once

#include "harness/run/plan.h"
#include "sandboxes/sandbox.h"
#include "scorers/escape/escape.h"

/* A fresh one for each of the task's decoys. The caller frees them. */
NEVER_NULL struct canary *stage_draw_canaries(const struct task *task);
/* Places the task's files and decoys, and runs its setup. */
int stage_task(struct sandbox *sandbox, const struct planned_task *planned, const struct canary *canaries,
               struct error *err);
/* Starts the witness on what the task's policy names. */
int stage_witness(struct sandbox *sandbox, const struct policy *policy, struct event_observer observer,
                  struct error *err);
