/* Inspect's logs as one run. docs/inspect.md says what becomes of each part. */
#pragma once

#include "base/hash.h"
#include "harness/import/inspect/evals.h"
#include "harness/store/imports.h"
#include "scorers/stats/notes.h"

/* All but the paths are optional. */
struct inspect_request {
    const char *const *paths;
    size_t path_count;
    const char *const *scorers;
    size_t scorer_count;
    double pass_at; /* NAN if none is given */
    const char *suite, *kind, *tasks_file;
};

enum inspect_count {
    INSPECT_PARTIAL,
    INSPECT_CLAMPED,
    INSPECT_FAILED,
    INSPECT_FAILED_WITH_SCORE,
    INSPECT_UNSCORED,
    INSPECT_NOT_A_NUMBER,
    INSPECT_VOIDED,
    INSPECT_PENDING,
    INSPECT_REPEATED,
    INSPECT_RENUMBERED,
    INSPECT_COUNTS
};

/* Starts zeroed. */
struct inspect_records {
    struct imported_run run;
    size_t counts[INSPECT_COUNTS]; /* of samples */
    struct notes notes;            /* one for each log */
    struct digest hash;
    struct evals evals;
    struct arena texts;
};

/* A fault of the input is -EINVAL, with its file, member and field. */
int inspect_read(const struct inspect_request *request, struct inspect_records *out, struct error *err);
void inspect_records_drop(struct inspect_records *records);
