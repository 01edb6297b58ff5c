/* The manifest that a repository gave an image under. With it, a cluster's nodes can pull the very same image. */
#pragma once

#include "sandboxes/images/image.h"
#include "sandboxes/images/registry/reference.h"

/* The image must be in the stock. The note goes when it does. */
int origin_note(struct image_cache *cache, const struct reference *reference, const struct digest *image,
                const struct digest *manifest, struct error *err);
/* "REGISTRY/REPOSITORY@sha256:HEX", or NULL unless the part was pulled from the repository that its name is in. The
 * caller frees it. */
char *origin_find(struct image_cache *cache, const struct image_part *part);
