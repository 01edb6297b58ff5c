/* What scoring a run again does to its reviews. */
#pragma once

#include "harness/store/revision.h"

struct row_ids {
    int64_t *items;
    size_t count;
};

/* The column `id` of a query on the run. */
int row_ids_read(struct revision *revision, const char *run, const char *sql, struct row_ids *out, struct error *err);
void row_ids_drop(struct row_ids *ids);

/* The run's decisions that have lapsed. */
int lapses_read(struct revision *revision, const char *run, struct row_ids *out, struct error *err);
/* Brings what rests on dismissals up to date, and tells of the decisions that have lapsed since `before`, or hold
 * again. */
int reviews_follow_scoring(struct revision *revision, const char *run, const struct row_ids *before, struct error *err);
