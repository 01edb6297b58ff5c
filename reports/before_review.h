/* Joins the figures of some runs to those that they had before review. */
#pragma once

#include "reports/figures.h"

bool review_changed_figures(const struct figures *figures);
/* Takes `before`, which was read at the same moment. */
void figures_keep_before_review(struct figures *figures, struct figures before, const char *horizon_kind);
