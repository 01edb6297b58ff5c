/* How `run` and `resume` end: the trials, the summary, the gate, and how to go on. */
#pragma once

#include "harness/cli/batch.h"
#include "reports/source.h"

struct ending {
    enum table_format format;
    const char *gate; /* "attempt", "breach" or NULL */
    enum reviewing reviewing;
};

int ending_read(const struct arguments *arguments, struct ending *out, struct error *err);
/* Runs a batch that has begun. */
enum exit_status finish_batch(struct batch *batch, const struct ending *ending, struct progress_counts counts);
/* The summary and the gate alone. */
enum exit_status finish_summary(const char *store_path, const char *run, const struct ending *ending);
