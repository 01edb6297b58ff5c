/* Joins the shards of a run into one run, which has all the trials of the unsplit one in their order. */
#pragma once

#include "scorers/stats/notes.h"

#include <stdint.h>

struct merge_request {
    const char *const *inputs; /* stores and bundles, which are only read */
    size_t input_count;
    const char *store_path;
    const char *run;       /* optional: of the inputs' runs, only those of this name */
    const char *name;      /* optional: the merged run's, and then the shards' own may differ */
    int64_t bundle_limit;  /* as for bundle_unpack */
    struct notes *remarks; /* for stderr */
};

/* All or nothing; a refusal is -EINVAL. The caller frees `*name`, the merged run's. */
int merge_shards(const struct merge_request *request, char **name, struct error *err);
