#include "sandboxes/images/registry/pull.h"

#include "base/files.h"
#include "base/units.h"
#include "sandboxes/images/layers/tar.h"
#include "sandboxes/images/registry/downloads.h"
#include "sandboxes/images/registry/origin.h"
#include "sandboxes/images/stock.h"

#include <unistd.h>

enum { MOST_INDEXES = 4 };

struct pull {
    struct image_cache *cache;
    struct registry *registry;
    json_t *manifest;
    struct digest manifest_digest;
    struct buffer text; /* of the configuration */
    struct configuration configuration;
    struct registry_blob blobs[IMAGE_LAYER_LIMIT]; /* those that the cache lacks */
    struct digest contents[IMAGE_LAYER_LIMIT];     /* of each of those, once uncompressed */
    size_t count;
};

static void pull_drop(struct pull *pull)
{
    registry_close(pull->registry);
    json_decref(pull->manifest);
    buffer_drop(&pull->text);
    configuration_drop(&pull->configuration);
}

static int read_descriptor(const json_t *descriptor, int64_t limit, struct registry_blob *out, struct error *err)
{
    out->size = json_get_integer(descriptor, "size", -1);
    if (out->size <= 0)
        return error_set(err, EINVAL, "no size is stated");
    if (out->size > limit)
        return error_set(err, EINVAL, "its size of %s is over the limit of %s", units_size(out->size).text,
                         units_size(limit).text);
    return digest_parse(json_get_string(descriptor, "digest"), &out->digest, err);
}

static int get_manifest(struct pull *pull, struct error *err)
{
    struct registry_blob wanted = { 0 };
    for (int depth = 0; depth <= MOST_INDEXES; depth++) {
        scoped(buffer) struct buffer text = { 0 };
        scoped(json) json_t *document = NULL;
        const json_t *entry = NULL;
        if (registry_get_manifest(pull->registry, depth > 0 ? &wanted.digest : NULL, &text, err) < 0)
            return error_status(err);
        if (depth > 0 && (int64_t)text.length != wanted.size)
            return error_set(err, EBADMSG, "its manifest is not of the size that its index states");
        if (json_parse(span_of_buffer(&text), &document, err) < 0)
            return error_set(err, EPROTO, "its manifest is not JSON");
        if (!json_object_get(document, "manifests")) {
            pull->manifest = MOVE(document);
            pull->manifest_digest = digest_of(span_of_buffer(&text));
            return 0;
        }
        if (index_choose(document, INDEX_OF_IMAGE, &entry, err) < 0)
            return error_status(err);
        if (read_descriptor(entry, IMAGE_DOCUMENT_LIMIT, &wanted, err) < 0)
            return error_wrap(err, "its manifest");
    }
    return error_set(err, EINVAL, "its indexes are more than %d deep", MOST_INDEXES);
}

static int get_configuration(struct pull *pull, const struct registry_blob *wanted, struct error *err)
{
    scoped(fd) int fd = -1;
    if (image_cache_scratch(pull->cache, &fd, err) < 0)
        return error_status(err);
    struct registry_blob blob = *wanted;
    blob.fd = fd;
    if (registry_get_blob(pull->registry, &blob, err) < 0)
        return error_wrap(err, "its configuration");
    if (lseek(fd, 0, SEEK_SET) < 0 || fd_read_all(fd, IMAGE_DOCUMENT_LIMIT, &pull->text) < 0)
        return error_errno(err, "read its configuration");
    return configuration_parse(span_of_buffer(&pull->text), &pull->configuration, err);
}

static bool has_layer(const struct pull *pull, const struct digest *contents)
{
    for (size_t i = 0; i < pull->count; i++)
        if (text_equal(pull->contents[i].hex, contents->hex))
            return true;
    scoped(heap) char *path = NULL;
    struct error ignored;
    return stock_find_layer(pull->cache, contents, &path, &ignored) == 0;
}

static int list_missing_layers(struct pull *pull, struct error *err)
{
    const json_t *layers = json_object_get(pull->manifest, "layers");
    struct allowance allowance;
    if (allowance_start(&allowance, err) < 0)
        return error_status(err);
    if (json_array_size(layers) != pull->configuration.layer_count)
        return error_set(err, EINVAL, "its manifest has %zu layers, and its configuration %zu", json_array_size(layers),
                         pull->configuration.layer_count);
    for (size_t i = 0; i < json_array_size(layers); i++) {
        if (has_layer(pull, &pull->configuration.layers[i]))
            continue;
        if (read_descriptor(json_array_get(layers, i), allowance.limit, &pull->blobs[pull->count], err) < 0)
            return error_wrap(err, "layer %zu", i + 1);
        pull->contents[pull->count++] = pull->configuration.layers[i];
    }
    return 0;
}

static int keep_layer(void *context, size_t index, struct registry *registry, struct registry_blob *blob,
                      struct error *err)
{
    struct pull *pull = context;
    scoped(fd) int fd = -1;
    if (image_cache_scratch(pull->cache, &fd, err) < 0)
        return error_status(err);
    blob->fd = fd;
    if (registry_get_blob(registry, blob, err) < 0)
        return image_cache_explain(pull->cache, err);
    return stock_add_layer(pull->cache, fd, &pull->contents[index], err);
}

static int fetch(struct image_cache *cache, const struct reference *reference, struct download_list list,
                 struct digest *hash, struct error *err)
{
    scoped(pull) struct pull pull = { .cache = cache };
    struct registry_blob configuration = { 0 };
    if (registry_open(reference, &pull.registry, err) < 0 || get_manifest(&pull, err) < 0)
        return error_status(err);
    if (read_descriptor(json_object_get(pull.manifest, "config"), IMAGE_DOCUMENT_LIMIT, &configuration, err) < 0)
        return error_wrap(err, "its configuration");
    *hash = configuration.digest;
    if (stock_has_image(cache, hash))
        return origin_note(cache, reference, hash, &pull.manifest_digest, err);
    if (get_configuration(&pull, &configuration, err) < 0 || list_missing_layers(&pull, err) < 0)
        return error_status(err);
    list.blobs = pull.blobs;
    list.count = pull.count;
    list.context = &pull;
    if (downloads_run(pull.registry, &list, err) < 0 ||
        stock_add_image(cache, span_of_buffer(&pull.text), hash, err) < 0)
        return error_status(err);
    return origin_note(cache, reference, hash, &pull.manifest_digest, err);
}

int image_pull(struct image_cache *cache, const char *name, struct image_progress progress, struct digest *hash,
               struct error *err)
{
    scoped(reference) struct reference reference = { 0 };
    if (reference_parse(name, &reference, err) < 0)
        return error_status(err);
    scoped(heap) char *what = must_format("pull %s", name);
    const struct download_list list = { .keep = keep_layer, .progress = progress, .what = what };
    if (fetch(cache, &reference, list, hash, err) < 0 || stock_bind(cache, reference.whole, hash, err) < 0)
        return error_wrap(err, "%s", what);
    return 0;
}
