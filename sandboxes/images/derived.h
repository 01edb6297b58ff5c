/* A layer of the files that something left in a sandbox. */
#pragma once

#include "base/file_set.h"
#include "sandboxes/images/cache.h"

#define DERIVED_TIME 946684800 /* the year 2000, as in a plain folder */

typedef int layer_filler(void *context, struct file_set *out, struct error *err);

/* Gives the hash of an image of that one layer, and calls `fill` only if the cache has none for `key`. The layer
 * depends on the files' names and contents alone: all is root's, dated DERIVED_TIME, and for anyone to read. */
int derived_layer(struct image_cache *cache, struct digest key, layer_filler *fill, void *context, struct digest *hash,
                  struct error *err);
