/* Time horizons, as `picket horizon` prints them. */
#pragma once

#include "reports/figures.h"

/* One row for each model, settings, agent and variant, fitted to the tasks of `kind`. */
int horizons_write(const struct selection *selection, const char *kind, FILE *out, enum table_format format,
                   struct error *err);
/* The same, of figures that are loaded already. */
int horizons_write_figures(const struct figures *figures, FILE *out, enum table_format format, struct error *err);
