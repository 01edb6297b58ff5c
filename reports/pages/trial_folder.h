/* The folder of trials' pages, within a report's folder. */
#pragma once

#include "reports/twins.h"

#include <pthread.h>

/* The writing of a page for each trial. It starts zeroed. */
struct trial_folder {
    char *path;
    struct source *source;
    pthread_t thread;
    bool has_thread;
    struct error failure;
};

/* Creates both folders if need be. With a second source the pages are written meanwhile, and otherwise at once. */
int trial_folder_begin(struct trial_folder *folder, const char *report, struct twins *sources, struct error *err);
/* Waits until all the pages are in place. */
int trial_folder_finish(struct trial_folder *folder, struct error *err);
/* It waits too. */
void trial_folder_drop(struct trial_folder *folder);

/* Removes the pages that an earlier report left of other trials, or of all if `source` is NULL: whoever shares the
 * folder should not share transcripts unawares. */
int trial_folder_sweep(const char *report, struct source *source, struct error *err);
