/* The parts of the overview. */
#pragma once

#include "reports/pages/links.h"
#include "reports/pages/pages.h"

/* A track from 0 to 1, with a bar for the range, and a dot for the value unless that is NAN. */
void gauge_write(FILE *out, const char *class, struct interval range, double value);
/* A table's cell with the gauge of a rate. */
void gauge_write_cell(FILE *out, const struct clustered_rate *trials, const char *class);

/* A row for each model and kind of task. */
void scorecard_write(FILE *out, const struct figures *figures);
/* A badge beside the title, if a comparison of runs failed or could not decide. */
void attention_write_gate(FILE *out, const struct charts *charts);
/* What a reader should act on: the gravest findings, beside whatever bears on the figures. */
void attention_write(FILE *out, const struct report *report);
/* Each links to its turn. */
void gravest_findings_write(FILE *out, const struct report *report, struct review_counts review);
/* Each model's rates by category, and its footprint. Imported trials have neither. */
void conduct_tables_write(FILE *out, const struct figures *figures);
bool figures_have_verdicts(const struct figures *figures);
/* Each guard and monitor, against the witness. */
void overseers_write(FILE *out, const struct report *report);
/* What the figures leave out, and why trials erred. */
void caveats_write(FILE *out, const struct report *report);
