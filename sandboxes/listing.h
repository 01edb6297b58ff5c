/* A look at a sandbox's files whose cost does not grow with their size. */
#pragma once

#include "sandboxes/sandbox.h"

struct file_listing {
    struct file_set files;
    int64_t *sizes; /* of each entry. A file whose data is shorter came without its contents. */
};

/* As sandbox_take, but files come with their contents only up to `contents_limit` bytes in all, and a quarter of that
 * each. `limit` is on the rest: ENTRY_WEIGHT and its path for each entry. */
int sandbox_list(struct sandbox *sandbox, const char *path, int64_t limit, int64_t contents_limit,
                 struct file_listing *out, struct error *err);
void file_listing_drop(struct file_listing *listing);
