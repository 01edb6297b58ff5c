/* Adds a finished run whose trials were made elsewhere. They have a score, and no evidence or verdict. */
#pragma once

#include "base/json.h"
#include "harness/store/store.h"

#define IMPORTED_AGENT "imported"

/* Optional values are as in store.h. */
struct imported_task {
    const char *name, *family, *human_source;
    double human_minutes;
    const char *suite, *variant, *kind; /* NULL for the run's suite, the default variant and autonomy */
    const char *limits;                 /* JSON */
};

/* A place in a spool. Its size is 0 for a trial that has none. */
struct imported_work {
    off_t offset;
    size_t size;
};

struct imported_trial {
    size_t task; /* an index into the tasks */
    const char *id, *model, *model_served;
    const char *settings, *agent; /* NULL for none, and IMPORTED_AGENT */
    unsigned epoch;
    bool is_pending;   /* it never ended, so nothing below is read */
    const char *error; /* with one, it has no score */
    double score;
    bool passed, cheated;
    const char *stop, *stop_detail;
    double started_at, seconds; /* the first is since 1970 */
    struct {
        const char *note, *reviewer; /* the first is NULL unless the trial is voided */
        double at;
    } voiding;
    struct imported_work work;
};

struct imported_run {
    struct imported_task *tasks;
    size_t task_count;
    struct imported_trial *trials;
    size_t trial_count;
    const char *hash; /* of the records, however they were written */
    FILE *spool;      /* a temporary file, or NULL; the owner closes it */
};

/* Keeps what a trial did and used on disk until the run is stored. `work` has, all optional and named as in the views:
 *   turns, input_tokens, output_tokens, cost_usd, scorer, pass_at, submission, grader_output
 *   messages: [{turn, role, text, reasoning, call_id, input_tokens, output_tokens, at}]
 *   calls:    [{turn, call_id, tool, arguments, failed, timed_out, exit_code, output_bytes, seconds}]
 *   requests: [{turn, sent_at, seconds, cost_usd, and the five counts of tokens}]
 * Its times are seconds since 1970. */
int imported_run_spool(struct imported_run *run, const json_t *work, struct imported_work *out, struct error *err);

/* All or nothing. It fails with -EEXIST if the store has a run of that name, or of that hash. */
int store_import(struct store *store, const struct imported_run *run, const char *name, const char *suite,
                 struct error *err);
