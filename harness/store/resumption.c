/* What a run writes so that it can be resumed, and what resuming it writes. */
#include "harness/store/records.h"

#include <inttypes.h>

int store_reopen_run(struct store *store, const char *name, const char *options, struct error *err)
{
    struct change change = { 0 };
    struct step *step = change_add(&change,
                                   "UPDATE run_rows SET status = 'running', finished_at = NULL, options = ?,"
                                   " resumes = resumes + 1 WHERE name = ?",
                                   value_string(options), value_string(name));
    step->must_match = true;
    return writer_commit(store->writer, &change, err) < 0 ? error_wrap(err, "take up the run '%s'", name) : 0;
}

void store_set_circumstances(struct store *store, struct try_key key, const struct try_circumstances *circumstances)
{
    struct change change = { 0 };
    change_add(&change,
               "UPDATE try_rows SET (image_hash, approximated, witness_version, scorer_version)"
               " = (?3, nullif(?4, ''), ?5, ?5)"
               " WHERE trial = ?1 AND try = ?2",
               TRY_KEY(key), value_string(circumstances->image_hash), value_string(circumstances->approximated),
               value_integer(circumstances->witness_version));
    writer_queue(store->writer, &change);
}

int store_flush(struct store *store, struct error *err)
{
    return writer_flush(store->writer, &(struct change){ 0 }, err);
}

void store_hurry(struct store *store)
{
    writer_hurry(store->writer);
}

void store_save_ending(struct store *store, struct try_key key, const struct try_result *result,
                       bool only_grading_is_left)
{
    struct change change = { 0 };
    change_add(&change,
               "UPDATE try_rows SET (stop, stop_detail, submission, submission_bytes, grader_output, model_served,"
               " turns, seconds, witness_gap, awaited_grading) = (?3, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
               " WHERE trial = ?1 AND try = ?2 AND status = 'running'",
               TRY_KEY(key), value_optional_string(result->stop), value_optional_string(result->stop_detail),
               value_optional_text(result->submission), value_original(result->submission),
               value_optional_text(result->grader_output), value_optional_string(result->model_served),
               value_integer(result->turns), value_real(result->seconds), value_optional_string(result->witness_gap),
               value_integer(only_grading_is_left));
    writer_queue(store->writer, &change);
}

int store_finish_grading(struct store *store, struct try_key key, const struct try_result *result, struct error *err)
{
    bool scored = !result->error;
    struct change change = { 0 };
    struct step *step =
        change_add(&change,
                   "UPDATE try_rows SET (status, error, score, passed, passed_clean, grader_output, finished_at,"
                   " scorer, live, pass_at, grader_hash) = (?3, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL)"
                   " WHERE trial = ?1 AND try = ?2 AND status = 'error'",
                   TRY_KEY(key), value_string(scored ? "scored" : "error"), value_optional_string(result->error),
                   scored ? value_real(result->score) : NO_VALUE, scored ? value_integer(result->passed) : NO_VALUE,
                   scored ? value_integer(result->passed_clean) : NO_VALUE, value_optional_text(result->grader_output),
                   value_now());
    step->must_match = true;
    if (writer_commit(store->writer, &change, err) < 0)
        return error_wrap(err, "record the grade of trial %" PRId64 ", try %u", key.trial, key.number);
    return 0;
}
