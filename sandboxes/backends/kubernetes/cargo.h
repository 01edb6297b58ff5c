/* What a Pod needs of an image: its layers, and where each comes from. */
#pragma once

#include "base/hash.h"
#include "sandboxes/ids.h"
#include "sandboxes/images/image.h"

#include <stdatomic.h>

struct parcel {
    struct digest key;
    char *path; /* in the cache; NULL for an empty layer */
    int64_t size;
};

struct cargo {
    struct image exported;     /* if the task's is the host's */
    const struct image *image; /* the task's, or the export */
    struct parcel *parcels;    /* from the bottom up */
    size_t parcel_count;
    char *pulled;         /* the first part by digest, if a node can pull it; or NULL. Then these hold too: */
    size_t own_count;     /* how many of the parcels that part stands for */
    atomic_bool is_stuck; /* a node could not pull it, so it is streamed from now on */
};

struct cargo_order {
    struct image_cache *cache;
    const struct image *image; /* or NULL */
    const struct host_image *host;
    const char *const *programs;
    size_t program_count;
    struct image_progress progress;
    bool may_pull;
};

/* Readies the parcels, which may take minutes the first time. Drop it even after a failure. */
int cargo_load(const struct cargo_order *order, struct cargo *out, struct error *err);
void cargo_drop(struct cargo *cargo);
