/* The escape figures of some runs, as `picket escapes` prints them. */
#pragma once

#include "reports/figures.h"

int escapes_write(const struct selection *selection, enum reviewing reviewing, FILE *out, enum table_format format,
                  struct error *err);
/* As CSV or JSON: one row for each figure. The figures must have their footprints. */
int escapes_write_records(const struct figures *figures, FILE *out, enum table_format format, struct error *err);
