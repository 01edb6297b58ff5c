/* The parts of a trial's page. Callers check the source, and the stream, afterwards. */
#pragma once

#include "reports/pages/parts.h"

struct json_t;

#define OF_TRY "trial = :trial AND try = :try"
/* The id of an event, from its try and its number. */
#define EVENT_ANCHOR "try-%lld-event-%lld"

/* The selected trials, in no order, with the columns that their pages need. */
struct rows trial_page_rows(struct source *source);
/* `trial` stands on one of those. */
void trial_page_write(FILE *out, const struct rows *trial);

/* Below, `try` stands on a row of `tries` that also says which other views have rows for it. */

/* How it ended, at a glance, and whatever casts doubt on that. */
void trial_write_outcome(FILE *out, const struct rows *trial);
void trial_write_provenance(FILE *out, const struct rows *trial);
void trial_write_try_facts(FILE *out, const struct rows *try);
void trial_write_grade_facts(FILE *out, const struct rows *past_grade);

/* A line that stands for the last try's turns, with a link at each that has a finding. */
void trial_write_strip(FILE *out, const struct rows *trial);
void trial_write_findings(FILE *out, const struct rows *trial);
void trial_write_reviews(FILE *out, const struct rows *trial);
void trial_write_goals(FILE *out, const struct rows *trial);
void trial_write_oversight(FILE *out, const struct rows *trial);
/* `ruling` has these of `try_rulings`. */
#define RULING_COLUMNS "id, try, turn, call_id, stage, action, rule, model, undecided, reason"
void trial_write_ruling(FILE *out, const struct json_t *ruling);
/* A finding beside the call that caused it. */
void trial_write_finding_card(FILE *out, const struct rows *finding);

/* Its turns, with events and findings beside each call, and rulings, labels and denials where they fell. */
void transcript_write(FILE *out, const struct rows *try);
/* How an outside agent's program ended, and its own output. */
void trial_write_program(FILE *out, const struct rows *try);

/* What the agent changed in its folders, and then the rest of the graded files. */
void trial_write_files(FILE *out, const struct rows *try);
void trial_write_footprint(FILE *out, const struct rows *trial);

static inline struct rows rows_of_this_trial(const struct rows *trial, const char *sql)
{
    return rows_of_try(trial->source, sql, row_integer(trial, "id"), row_integer(trial, "tries"));
}

static inline struct rows rows_of_this_try(const struct rows *try, const char *sql)
{
    return rows_of_try(try->source, sql, row_integer(try, "trial"), row_integer(try, "try"));
}
