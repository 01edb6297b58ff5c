/* Finds whether a store has a run that another has, under any name and any ids, and which of the two is further on. */
#pragma once

#include "harness/bundle/layout.h"

/* Of the offered run, against the stored one. A later value is a closer match. */
enum standing {
    STANDING_NEW,
    STANDING_DIVERGED, /* each holds what the other lacks */
    STANDING_LATER,    /* it differs, and lacks no row, review, scoring or grading */
    STANDING_EARLIER,
    STANDING_SAME,
};

struct twin {
    enum standing standing;
    char *name; /* in the store; NULL for a new run */
};

/* `offered` is a source of one run. Among the store's, it looks at those up to the number `latest`. */
int twin_find(const struct layout *layout, struct source *offered, sqlite3 *store, int64_t latest, struct twin *out,
              struct error *err);
void twin_drop(struct twin *twin);
