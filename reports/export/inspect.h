/* Inside the export to Inspect. docs/inspect.md says what becomes of each part. */
#pragma once

#include "base/usage.h"
#include "reports/export/export.h"
#include "scorers/stats/tally.h"

#define INSPECT_HEADLINE "passed_clean"

/* json_pack, for what cannot fail. */
#define PACK(...) ((json_t *)must_have(json_pack(__VA_ARGS__)))

/* The cell's JSON text as a value; null if it has none. */
NEVER_NULL json_t *inspect_parse_cell(const struct rows *row, const char *column);
/* A row's input_tokens, output_tokens, cost_usd and the three parts of them. */
struct usage inspect_read_usage(const struct rows *row);
/* As Inspect counts it; NULL if it is not known. */
json_t *inspect_usage(const struct usage *usage);

/* Appends an event of that kind to the sample's, within the span, which may be NULL. It takes over `fields`. */
void inspect_add_event(json_t *sample, const char *kind, const char *span, const char *at, json_t *fields);
/* Adds the last try's messages, its output and its events, with each of `findings` after the turn that caused it. */
void inspect_add_transcript(json_t *sample, const struct rows *trial, const json_t *findings, const char *start);

/* Of a trial that has ended. `log_id` makes its UUID, and `created` stands in for a time that is not known. */
NEVER_NULL json_t *inspect_sample(struct source *source, int64_t trial, const struct trial_facts *facts,
                                  const char *log_id, const char *created, struct usage *used);
NEVER_NULL json_t *inspect_summary(const json_t *sample);

/* What a log's samples add up to. */
struct inspect_totals {
    struct tally tally;
    double score;
    struct usage used;
    json_t *ids; /* as keys */
    long long epochs;
};

/* The header of the log that the trial is in, with all that is known before its samples. */
NEVER_NULL json_t *inspect_header(const struct rows *trial);
void inspect_finish_header(json_t *header, const struct inspect_totals *totals);
