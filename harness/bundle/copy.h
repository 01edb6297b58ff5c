/* Copies a run from one store to another. Both are in the current format. */
#pragma once

#include "harness/bundle/layout.h"

enum copy_part {
    COPY_WHOLE,
    COPY_PLAN,  /* all but its trials, what belongs to them, and its stored files */
    COPY_FILES, /* only the contents of its stored files */
};

struct run_copy {
    const struct layout *layout;
    sqlite3 *from, *to; /* the caller holds a transaction on `to`, which does not enforce foreign keys */
    const char *run;    /* in `from` */
    const char *name;   /* in `to` */
    bool replaces;      /* `to` has a run of that name, whose number and pins stay */
    enum copy_part part;
};

/* Every cell stays as it is, but for the name and the ids. A table's ids are kept if all are free, and else moved by
 * one amount, which keeps their order. The run becomes the latest. Its stored files and its tasks' lengths come along,
 * unless `to` has its own. Its pins do not. */
int run_copy(const struct run_copy *copy, struct error *err);

/* The least id of the table's rows in the source's runs, or 0. */
int64_t first_id_in(struct source *source, const struct stored_table *table);
