/* trials.html and findings.html: every row as data, which a script shows as a table to filter, sort and search. */
#pragma once

#include "reports/pages/pages.h"

void explorer_write_trials(FILE *out, const struct report *report);
void explorer_write_findings(FILE *out, const struct report *report);
