/* The logs of an import, and what their headers say. */
#pragma once

#include "base/json.h"
#include "harness/suite/arena.h"

struct eval {
    const char *path;
    json_t *header;
    const json_t *own; /* what picket noted, if it wrote the log */
    bool succeeded;
    const char *identity; /* the same in the logs of an eval and of its retries */
    double created, first_created, completed, modified;
    const char *task; /* Inspect's */
    const char *variant, *model, *settings, *agent, *limits;
};

/* Starts zeroed. */
struct evals {
    struct eval *items; /* oldest first, but the logs of one eval come together, and newest first */
    size_t count;
    struct arena texts;
};

/* Each path is a log, or a folder that is searched for them. */
int evals_load(const char *const *paths, size_t count, struct evals *out, struct error *err);
void evals_drop(struct evals *evals);
