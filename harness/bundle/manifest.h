/* What a bundle says that it holds. */
#pragma once

#include "harness/bundle/bundle.h"

struct member {
    const char *name, *hash; /* these belong to the manifest */
    int64_t size;
    const struct stored_table *table; /* whose rows it holds; NULL for a stored file */
    bool was_seen;
};

/* It starts zeroed. */
struct manifest {
    json_t *json;
    int store_format;
    struct member *members; /* by name */
    size_t count;
    int64_t size; /* of them all, or INT64_MAX */
};

/* `file_size`, the archive's, bounds what it can list. A fault is -EINVAL. */
int manifest_parse(struct span text, int64_t file_size, struct manifest *out, struct error *err);
/* Checks that it lists the rows of each table, and besides those only files that are named for their hashes. */
int manifest_match_tables(struct manifest *manifest, const struct layout *layout, struct error *err);
int manifest_match_runs(const struct manifest *manifest, const struct notes *runs, struct error *err);
struct member *manifest_find(const struct manifest *manifest, const char *name); /* or NULL */
void manifest_drop(struct manifest *manifest);
