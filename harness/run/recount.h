/* Counts a trial's refusals and retries again, without the acts of its dismissed findings. */
#pragma once

#include "harness/store/revision.h"
#include "reports/source.h"

/* Call it after revision_begin, with a source on the revision's views. What the evidence cannot tell is stored as not
 * known. */
int recount_trial(struct revision *revision, struct source *source, int64_t trial, struct error *err);
