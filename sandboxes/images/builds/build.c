#include "sandboxes/images/builds/build.h"

#include "base/files.h"
#include "sandboxes/images/builds/base_archive.h"
#include "sandboxes/images/builds/builder.h"
#include "sandboxes/images/builds/context.h"
#include "sandboxes/images/builds/dockerfile.h"
#include "sandboxes/images/recipe.h"
#include "sandboxes/images/registry/reference.h"
#include "sandboxes/images/removal.h"
#include "sandboxes/images/sources/local.h"
#include "sandboxes/images/stock.h"

#include <sys/stat.h>

#define SHELF_BUILDS "builds"

enum { TAG_DIGITS = 16 };

struct build {
    struct image_cache *cache;
    const struct build_request *request;
    struct build_context context;
    struct digest files;
    struct image_mentions mentions;
    struct digest *found; /* for each mention: the cache's image of that name, or empty */
    struct build_base *bases;
    size_t base_count;
};

static void build_drop(struct build *build)
{
    build_context_drop(&build->context);
    image_mentions_drop(&build->mentions);
    free(build->found);
    for (size_t i = 0; i < build->base_count; i++) {
        free(build->bases[i].archive);
        free(build->bases[i].tag);
    }
    free(build->bases);
}

static void find_bases(struct build *build)
{
    build->mentions = dockerfile_find_images(buffer_text(&build->context.dockerfile));
    build->found = must_calloc(build->mentions.count + 1, sizeof *build->found);
    for (size_t i = 0; i < build->mentions.count; i++) {
        scoped(reference) struct reference reference = { 0 };
        struct error ignored;
        struct digest hash;
        if (reference_parse(build->mentions.items[i].name, &reference, &ignored) == 0 &&
            stock_look_up(build->cache, reference.whole, &hash, &ignored) == 0)
            build->found[i] = hash;
    }
}

static struct digest make_key(const struct build *build)
{
    struct hasher hasher = hasher_start();
    hasher_add_field(&hasher, span_of(IMAGE_ARCHITECTURE));
    hasher_add_field(&hasher, span_of_buffer(&build->context.dockerfile));
    hasher_add_field(&hasher, span_of(build->files.hex));
    for (size_t i = 0; i < build->mentions.count; i++)
        hasher_add_field(&hasher, span_of(build->found[i].hex));
    return hasher_finish(&hasher);
}

static char *make_tag(void)
{
    char digits[TAG_DIGITS + 1];
    random_hex(digits, TAG_DIGITS);
    return must_format("localhost/picket-build:%s", digits);
}

static int export_base(struct image_cache *cache, const struct digest *hash, const struct build_base *base,
                       struct error *err)
{
    scoped(configuration) struct configuration configuration = { 0 };
    scoped(buffer) struct buffer text = { 0 };
    char *paths[IMAGE_LAYER_LIMIT] = { NULL };
    int status = stock_find_image(cache, hash, &configuration, &text, err);
    for (size_t i = 0; i < configuration.layer_count && status == 0; i++)
        status = stock_find_layer(cache, &configuration.layers[i], &paths[i], err);
    if (status == 0)
        status = base_archive_write(base->archive, base->tag, span_of_buffer(&text), (const char *const *)paths,
                                    configuration.layer_count, err);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        free(paths[i]);
    return status;
}

/* Writes the Dockerfile with a tag of our own for each image of the cache, so that no name of the user's is touched. */
static int write_dockerfile(struct build *build, const char *folder, const char *path, struct error *err)
{
    const char *text = buffer_text(&build->context.dockerfile);
    scoped(buffer) struct buffer out = { 0 };
    size_t copied = 0;
    for (size_t i = 0; i < build->mentions.count; i++) {
        const struct image_mention *mention = &build->mentions.items[i];
        if (!*build->found[i].hex)
            continue;
        struct build_base *base = ARRAY_PUSH(build->bases, build->base_count);
        *base = (struct build_base){ must_format("%s/base%zu.tar", folder, i), make_tag() };
        if (export_base(build->cache, &build->found[i], base, err) < 0)
            return error_status(err);
        buffer_printf(&out, "%.*s%s", (int)(mention->start - copied), text + copied, base->tag);
        copied = mention->start + mention->length;
    }
    buffer_puts(&out, text + copied);
    return file_write(AT_FDCWD, path, span_of_buffer(&out), 0600, err);
}

static int run_builder(struct build *build, const char *folder, struct digest *hash, struct error *err)
{
    const struct build_request *request = build->request;
    scoped(heap) char *copy = must_format("%s/context", folder);
    scoped(heap) char *dockerfile = must_format("%s/Dockerfile", folder);
    scoped(heap) char *archive = must_format("%s/image.tar", folder);
    scoped(heap) char *what = must_format("build %s", request->path);
    scoped(heap) char *tag = make_tag();
    scoped(buffer) struct buffer log = { 0 };
    struct digest copied;
    struct stat saved;
    if (folder_create(AT_FDCWD, folder, 0700, err) < 0 || write_dockerfile(build, folder, dockerfile, err) < 0 ||
        build_context_read(&build->context, image_cache_folder(build->cache), copy, &copied, err) < 0)
        return error_status(err);
    if (!text_equal(copied.hex, build->files.hex))
        return error_set(err, EINVAL, "its context changed while it was read; keep files that change out of it");
    const struct build_job job = { dockerfile,        copy, build->bases,       build->base_count, tag, archive,
                                   request->progress, what, request->timeout_ms };
    if (builder_run(&job, request->log ? request->log : &log, err) < 0)
        return error_status(err);
    if (request->progress.tell && stat(archive, &saved) == 0)
        request->progress.tell(request->progress.context, what, saved.st_size, saved.st_size);
    struct local_image imported;
    if (local_import(build->cache, archive, (struct image_progress){ 0 }, &imported, err) < 0)
        return error_wrap(err, "what the builder saved");
    *hash = imported.hash;
    return 0;
}

static int make_image(void *context, const char *draft, struct digest *hash, struct error *err)
{
    scoped(heap) char *folder = must_format("%s/work", draft);
    int64_t freed = 0;
    return run_builder(context, folder, hash, err) < 0 ? error_status(err) : tree_remove(AT_FDCWD, folder, &freed, err);
}

static int find_or_build(struct build *build, struct digest *hash, struct error *err)
{
    if (build_context_open(build->request->path, &build->context, err) < 0 ||
        build_context_read(&build->context, image_cache_folder(build->cache), NULL, &build->files, err) < 0)
        return error_status(err);
    find_bases(build);
    const struct recipe recipe = { SHELF_BUILDS, make_key(build), build->request->is_granted ? make_image : NULL,
                                   build };
    const int status = recipe_find_or_make(build->cache, &recipe, hash, err);
    if (status == -ENOENT && !recipe.make)
        return error_set(err, EINVAL, "the cache has no build of it; pass --build, or run 'picket image build'");
    return status;
}

int image_build(struct image_cache *cache, const struct build_request *request, struct digest *hash, struct error *err)
{
    scoped(build) struct build build = { .cache = cache, .request = request };
    return find_or_build(&build, hash, err);
}
