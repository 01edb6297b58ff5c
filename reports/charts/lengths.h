/* Success against task length, as SVG. */
#pragma once

#include "reports/figures.h"

/* Draws a group that has a fitted task. All charts of `figures` have one axis, so that they can be compared. */
void chart_write(FILE *out, const struct figures *figures, const struct group *group);
