/* Hides what could give a task away, beneath the pages, so that none of them can show it. */
#pragma once

#include "reports/figures.h"

/* In place of a text whose mere presence counts in a figure, such as an error. */
#define REDACTED_TEXT "[redacted]"

struct redaction {
    struct source *source; /* NULL if nothing is hidden */
};

/* Until it is dropped, the source yields only what an allow-list names: other columns are NULL, and other views have no
 * rows. So load every figure first. `figures` lose their footprints' names for good, and settings that could hold text.
 * The caller checks the source. */
struct redaction redaction_begin(struct source *source, struct figures *figures);
void redaction_drop(struct redaction *redaction);
