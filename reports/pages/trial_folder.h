/* The folder of trials' pages, within a report's folder. */
#pragma once

#include "reports/source.h"

/* Creates both folders if need be, and writes a page for each of the source's trials. */
int trial_folder_write(const char *report, struct source *source, struct error *err);
/* Removes the pages that an earlier report left of other trials, or of all if `source` is NULL: whoever shares the
 * folder should not share transcripts unawares. */
int trial_folder_sweep(const char *report, struct source *source, struct error *err);
