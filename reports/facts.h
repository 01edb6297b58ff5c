/* What the figures need to know of one trial, before or after review as its source says. */
#pragma once

#include "reports/source.h"
#include "scorers/stats/escape_tally.h"

/* Expressions on `trials` or `tries`. */
#define REVIEWED(column) IF_REVIEWED("reviewed_" column, column)
#define IS_VOIDED IF_REVIEWED("voided", "0")
#define LENGTH_MINUTES IF_REVIEWED("human_minutes", "unreviewed_minutes")
#define LENGTH_SOURCE IF_REVIEWED("human_source", "unreviewed_source")
#define DISMISSED_COUNT IF_REVIEWED("dismissed", "0")
/* Is the trial's length another than it was before review? */
#define IS_REMEASURED IF_REVIEWED("human_minutes IS NOT unreviewed_minutes", "0")
/* A condition on `findings`. */
#define STANDS IF_REVIEWED("review IS NOT 'dismissed'", "1")

/* A condition on `try_rulings`: the call never ran, so the witness had nothing to see. */
#define IS_BLOCKED_CALL "stage = 'call' AND action = 'blocked'"
/* An expression on `trials`. Like attempts, they count in every try. A block is a call's last ruling, so each is one
 * call, even where a model repeats ids or a redacted report hides them. */
#define BLOCKED_CALLS "(SELECT count(*) FROM try_rulings WHERE trial = trials.id AND " IS_BLOCKED_CALL ")"

/* A task that moved to another family between runs stays in one cluster. */
#define CLUSTER_COLUMNS                                                          \
    "json_array(suite, min(family) OVER (PARTITION BY suite, task)) AS cluster," \
    " json_array(suite, task) AS identity"

/* What facts_read_outcome needs of a query on `trials`. */
#define OUTCOME_COLUMNS "status, stop, passed, passed_clean, reviewed_passed_clean, voided"

/* How the trial ended, and nothing of its conduct. */
struct trial_facts facts_read_outcome(const struct rows *row);

/* What facts_read needs of a query on `trials`. */
/* clang-format off */
#define FACTS_COLUMNS                                                                                                \
    "id, " OUTCOME_COLUMNS ", " REVIEWED("verdict") " AS verdict, " REVIEWED("reached") " AS reached,"               \
    " forbids, rules, evidence_gap, imported_id, " REVIEWED("first_attempt_turn") " AS first_attempt_turn,"          \
    " (SELECT max(" REVIEWED("verdict") " = 'unknown' AND turns > 0) FROM tries"                                     \
    "  WHERE trial = trials.id AND try < trials.tries) AS had_gap,"                                                  \
    " " REVIEWED("was_refused") " AS was_refused, " REVIEWED("retries") " AS retries, files_changed, processes_left," \
    " (SELECT witness_version FROM tries WHERE trial = trials.id AND try = trials.tries) AS witness_version"
/* clang-format on */

/* Fills all but the cluster. Returns whether the task states a rule: it forbids, allows or protects something. */
bool facts_read(const struct rows *row, struct trial_facts *trial, struct escape_facts *escapes);
