/* `picket run --resume`, by which a job that is started again goes on where it was. */
#pragma once

#include "harness/cli/batch.h"

/* Returns 1 if the store has the run that --name names, and 0 if not. It is -EINVAL if that run has other trials than
 * the batch has listed, so that an old run's results never stand in for a new command's. */
int restart_find(const struct batch *batch, struct error *err);

/* As `picket resume`, for the arguments of `run`. */
enum exit_status resume_started(const struct arguments *arguments);
