/* An outside agent's `install` step, which runs in a sandbox of a task's image and leaves a layer in the cache. */
#pragma once

#include "harness/run/plan.h"

/* Gives the hash of that layer's image. It runs the step only if the cache has no result of the same text and variables
 * on the same image. If the step itself is at fault it fails with -EINVAL, and `log` has the end of what it printed. */
int install_find_or_run(const struct plan *plan, const struct planned_task *planned, const struct scaffold *scaffold,
                        struct digest *hash, struct buffer *log, struct error *err);
