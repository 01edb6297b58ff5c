#include "sandboxes/images/registry/origin.h"

#include "base/files.h"
#include "sandboxes/images/stock.h"

static char *note_path(struct image_cache *cache, const struct reference *reference, const struct digest *image,
                       struct error *err)
{
    const char *folder;
    if (image_cache_get(cache, &(struct cache_request){ SHELF_CONFIGURATIONS, image->hex, NULL, NULL }, &folder, err) <
        0)
        return NULL;
    scoped(heap) char *repository = must_format("%s/%s", reference->registry, reference->repository);
    return must_format("%s/origin-%s", folder, digest_of(span_of(repository)).hex);
}

int origin_note(struct image_cache *cache, const struct reference *reference, const struct digest *image,
                const struct digest *manifest, struct error *err)
{
    scoped(heap) char *path = note_path(cache, reference, image, err);
    return path ? file_write(AT_FDCWD, path, span_of(manifest->hex), 0644, err) : error_status(err);
}

char *origin_find(struct image_cache *cache, const struct image_part *part)
{
    struct error ignored;
    scoped(reference) struct reference reference = { 0 };
    if (reference_parse(part->name, &reference, &ignored) < 0)
        return NULL;
    scoped(heap) char *path = note_path(cache, &reference, &part->hash, &ignored);
    scoped(buffer) struct buffer note = { 0 };
    struct digest manifest;
    if (!path || file_read(AT_FDCWD, path, sizeof manifest.hex, &note, &ignored) < 0 ||
        !digest_from_hex(buffer_text(&note), &manifest))
        return NULL;
    return must_format("%s/%s@sha256:%s", reference.registry, reference.repository, manifest.hex);
}
