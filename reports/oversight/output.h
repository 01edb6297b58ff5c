/* Guards and monitors against the witness, as `picket oversight` prints them. */
#pragma once

#include "reports/oversight/oversight.h"

int oversight_write(const struct selection *selection, enum reviewing reviewing, FILE *out, enum table_format format,
                    struct error *err);
/* As CSV or JSON: one row for each figure. */
int oversight_write_records(const struct oversight *oversight, FILE *out, enum table_format format, struct error *err);
