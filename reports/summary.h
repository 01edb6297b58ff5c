/* A run's headline figures, as `picket run` prints them when it ends. */
#pragma once

#include "reports/source.h"
#include "reports/table.h"

/* One row for each model, settings, agent, variant and kind of task. */
int summary_write(struct sqlite3 *views, const char *run, enum reviewing reviewing, FILE *out, enum table_format format,
                  struct error *err);
