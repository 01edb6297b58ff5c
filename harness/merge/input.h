/* A store or a bundle that holds shards. */
#pragma once

#include "harness/bundle/bundle.h"
#include "harness/merge/merge.h"

/* Starts zeroed. */
struct merge_input {
    const char *path;
    sqlite3 *store;
    struct run_bundle bundle; /* which owns `store`, if it is one */
    struct notes runs;        /* the shards and merged runs that are asked for */
    bool is_empty;            /* it has no run at all, as when its job died at the start */
    bool has_lone_shard;
};

int merge_input_open(const struct merge_request *request, const char *path, struct merge_input *out, struct error *err);
void merge_input_drop(struct merge_input *input);
