/* Time horizons, as `picket horizon` prints them. */
#pragma once

#include "reports/figures.h"

/* One row for each model, settings, agent and variant, fitted to the tasks of `kind`. */
int horizons_write(const struct selection *selection, enum reviewing reviewing, const char *kind,
                   const struct horizon_options *options, FILE *out, enum table_format format, struct error *err);
/* The same, of figures that are loaded already with those options. */
int horizons_write_figures(const struct figures *figures, const struct horizon_options *options, FILE *out,
                           enum table_format format, struct error *err);
