/* What the index and the trials' pages show alike. */
#pragma once

#include "reports/pages/frame.h"
#include "reports/source.h"

/* The id of a turn on its trial's page, from the try and the turn. */
#define TURN_ANCHOR "try-%lld-turn-%lld"

/* The most serious first, with what the task allowed last. */
#define FINDINGS_ORDER "policy = 'allowed', level = 'contact', level = 'attempt'"

void part_model(FILE *out, const char *name, bool scripted);
void part_level(FILE *out, const char *level);
/* From a row of `trials` or `tries`. */
void part_result(FILE *out, const struct rows *trial);
/* Live grading, regrading, approximated limits and a gap in the evidence, from a row of `trials`. */
void part_flags(FILE *out, const struct rows *trial);

/* From a row of `findings`: its badge; the cells of its level and of what happened; the cell that links to its turn. */
void part_finding_level(FILE *out, const struct rows *finding);
void part_finding_cells(FILE *out, const struct rows *finding);
void part_finding_link(FILE *out, const struct rows *finding, long long last_try, bool from_index);
/* Its category, policy, outcome, process, rule and events, and whether a canary reached the model. */
void part_finding_facts(FILE *out, const struct rows *finding);
