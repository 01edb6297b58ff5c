/* How a sample ended. */
#pragma once

#include "harness/import/inspect/inspect.h"
#include "harness/import/inspect/sample.h"

#define OWN_SCORER "passed_clean" /* the headline of a log that picket wrote */

/* How one log's samples are judged, and what came of it. */
struct marking {
    const struct inspect_request *request;
    struct inspect_records *records;
    const struct eval *eval;
    json_t *choices;
    const char *scorer; /* one of the choices; NULL if there is none */
    size_t scored, passed, not_numbers, without_scores;
    double sum; /* of the scores, before any is clamped */
};

/* The name of the one score that a sample of the earliest logs has. */
const char *marking_sole_name(const struct marking *marking);
double marking_pass_at(const struct marking *marking);

/* Fills the trial's result, stop and voiding, and what belongs to them in `work`, which has its calls already. */
int outcome_read(struct marking *marking, const struct inspect_sample *sample, struct imported_trial *trial,
                 json_t *work, struct error *err);
/* Notes what the log's scores came to, and fails if none could be used. */
int marking_finish(const struct marking *marking, struct error *err);
