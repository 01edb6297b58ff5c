/* The report: a static folder of HTML and CSV. */
#pragma once

#include "reports/source.h"

#define REPORT_INDEX "index.html"

struct notes;
struct releases;

struct report_request {
    struct selection selection;
    const char *folder;
    const struct releases *releases; /* or NULL; they win over the store's */
    bool pair_changed;               /* as for `picket compare` */
    bool redact;                     /* leave out what could give a task away, and so the trials' pages */
    bool for_spreadsheets;           /* the CSV files are TABLE_SPREADSHEET */
    struct notes *others;            /* or NULL; gets the names of whatever else a redacted report's folder holds */
};

/* Creates the folder if need be, and writes index.html, the CSV files and trials/ID.html there.
 * Each file is replaced whole or not at all, the index last. Pages that an earlier report left of other trials go.
 * Before a redacted report, all of the earlier one goes. */
int report_write(const struct report_request *request, struct error *err);
