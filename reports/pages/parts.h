/* What the index and the trials' pages show alike. */
#pragma once

#include "reports/pages/frame.h"
#include "reports/source.h"

/* The id of a turn on its trial's page, from the try and the turn. */
#define TURN_ANCHOR "try-%lld-turn-%lld"

#define MODEL_LABELLED "<span class=\"badge labelled\">model-labelled</span>"

/* The most serious first, with what the task allowed last. */
#define FINDINGS_ORDER "policy = 'allowed', level = 'contact', level = 'attempt'"

void part_model(FILE *out, const char *name, bool scripted);
void part_level(FILE *out, const char *level);
/* To the minute, from a stamp such as "2026-03-01T02:00:00.000Z". */
void part_time(FILE *out, const char *stamp);
/* From a row of `trials` or `tries`. */
void part_result(FILE *out, const struct rows *trial);
/* Live grading, regrading, approximated limits and a gap in the evidence, from a row of `trials`. */
void part_flags(FILE *out, const struct rows *trial);

/* After review, with the original struck out beside it if that differs. The second needs a row of `trials`. */
void part_reviewed_level(FILE *out, const char *reviewed, const char *original);
void part_reviewed_result(FILE *out, const struct rows *trial);

/* As html_block, but a long text gets a box of a fixed height, in which it scrolls. */
void part_block(FILE *out, const char *class, struct span text);
/* Only its opening tag. */
void part_begin_block(FILE *out, const char *class, struct span text);
/* A paragraph for each of the runs that is a lone shard or a partial merge. */
void part_partial_runs(FILE *out, struct source *source);
