/* Images that take work to make, such as a build, found again by a digest of all that went into them. */
#pragma once

#include "base/hash.h"
#include "sandboxes/images/cache.h"

struct recipe {
    const char *shelf;
    struct digest key;
    /* Adds the image to the stock. `draft` is a folder to work in, which it leaves empty. With NULL in its place, the
     * search fails with -ENOENT if the image is absent. */
    int (*make)(void *context, const char *draft, struct digest *hash, struct error *err);
    void *context;
};

/* While one caller makes the image, the others wait. A failure or a kill leaves nothing to be found. */
int recipe_find_or_make(struct image_cache *cache, const struct recipe *recipe, struct digest *hash, struct error *err);
