#include "sandboxes/images/recipe.h"

#include "base/files.h"
#include "sandboxes/images/stock.h"

#define HASH_FILE "hash"

enum { MOST_GENERATIONS = 100 };

static int make_entry(void *context, const char *draft, struct error *err)
{
    const struct recipe *recipe = context;
    struct digest hash;
    if (recipe->make(recipe->context, draft, &hash, err) < 0)
        return error_status(err);
    return file_write_durably(draft, HASH_FILE, span_of(hash.hex), err);
}

int recipe_find_or_make(struct image_cache *cache, const struct recipe *recipe, struct digest *hash, struct error *err)
{
    /* An entry never changes, so one that has outlived its image in a pruning is followed by another. */
    struct recipe next = *recipe;
    for (int generation = 0; generation < MOST_GENERATIONS; generation++, next.key = digest_of(span_of(next.key.hex))) {
        const struct cache_request entry = { next.shelf, next.key.hex, next.make ? make_entry : NULL, &next };
        const char *folder;
        if (image_cache_get(cache, &entry, &folder, err) < 0)
            return error_status(err);
        scoped(heap) char *path = must_format("%s/" HASH_FILE, folder);
        scoped(buffer) struct buffer text = { 0 };
        if (file_read(AT_FDCWD, path, sizeof hash->hex, &text, err) == 0 && digest_from_hex(buffer_text(&text), hash) &&
            stock_has_image(cache, hash))
            return 0;
    }
    return error_set(err, EIO, "the cache keeps losing its image; run 'picket image prune'");
}
