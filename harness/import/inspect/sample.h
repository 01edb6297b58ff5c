/* What an import needs of one sample. */
#pragma once

#include "base/usage.h"
#include "harness/import/inspect/fields.h"
#include "harness/import/inspect/log.h"

/* Starts zeroed. */
struct inspect_sample {
    json_t *fields;
    json_t *attachments; /* long texts, by the key that stands for them */
    json_t *messages;
    json_t *replies, *tool_events;        /* the solver's model and tool events */
    json_t *gradings;                     /* the scorers' model events */
    double first_event_at, last_event_at; /* NAN without events */
};

int sample_parse(struct span text, struct inspect_sample *out, struct error *err);
void inspect_sample_drop(struct inspect_sample *sample);

/* A string's bytes, or those of the attachment that it names. */
struct span sample_text(const struct inspect_sample *sample, const json_t *value);

/* One of Inspect's counts of tokens, as picket counts. */
struct usage usage_of(const json_t *usage);
/* These add to `work`, which imports.h describes. `start` is when the sample began. The first numbers the replies with
 * their turns, and fails once it has made more text than is allowed. */
int sample_add_transcript(const struct inspect_sample *sample, double start, struct log_allowance *allowance,
                          json_t *work, struct error *err);
void sample_add_usage(const struct inspect_sample *sample, double start, json_t *work);
