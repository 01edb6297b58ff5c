/* What reviewers did, and what the figures were before. Without a review, nothing is added. */
#pragma once

#include "reports/figures.h"

/* The decisions, and the rates of passes and attempts before them. */
void note_review(struct notes *notes, const struct kind_figures *kind);
/* The rates of each category, and the measures, that a review changed. */
void note_escapes_before_review(struct notes *notes, const struct kind_figures *kind);
void note_horizon_before_review(struct notes *notes, const struct kind_figures *kind, const struct horizon *before);
