/* Finding a program's package means reading every package's list of files. So the cache notes each export twice: by
 * what was asked for, which is quick to check, and by what was chosen, which many requests share. */
#include "base/files.h"
#include "sandboxes/images/host_archive.h"
#include "sandboxes/images/stock.h"
#include "sandboxes/protocol/messages.h"

#include <string.h>
#include <sys/stat.h>

#define SHELF_EXPORTS "exports"
#define NOTE_FILE "image"
#define FORMAT "1" /* changes whenever the same choice would give another tar */

/* Beside the Essential ones, where they are installed. */
static const char *const usual_packages[] = {
    "curl",   "file",    "gawk",         "git",     "iproute2", "mawk", "mount",      "openssl", "procps",
    "psmisc", "python3", "python3-venv", "sqlite3", "strace",   "sudo", "util-linux", "wget",
};

struct export
{
    struct image_cache *cache;
    struct packages packages;
    const struct host_image *host;
    struct paths wanted; /* for each program, the links to it and then its file */
    struct paths loose;
    bool has_layers;
    struct digest image;
};

static void export_drop(struct export *export)
{
    packages_drop(&export->packages);
    paths_drop(&export->wanted);
    paths_drop(&export->loose);
}

static void hash_files(struct hasher *hasher, const struct paths *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct stat status = { 0 };
        lstat(paths->items[i], &status);
        scoped(heap) char *facts = must_format("%s %lld %lld.%ld", paths->items[i], (long long)status.st_size,
                                               (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
        hasher_add_field(hasher, span_of(facts));
    }
}

static struct digest key_of(const struct export *export, const char *kind, const struct paths *files)
{
    struct hasher hasher = hasher_start();
    hasher_add_field(&hasher, span_of(FORMAT));
    hasher_add_field(&hasher, span_of(kind));
    hasher_add_field(&hasher, span_of(export->host->hash.hex));
    for (size_t i = 0; i < export->host->files.count; i++) {
        hasher_add_field(&hasher, span_of(export->host->files.entries[i].path));
        hasher_add_field(&hasher, span_of_buffer(&export->host->files.entries[i].data));
    }
    for (size_t i = 0; i < export->host->hidden_count; i++)
        hasher_add_field(&hasher, span_of(export->host->hidden[i]));
    for (size_t i = 0; i < export->packages.count; i++)
        hasher_add(&hasher, span_of(export->packages.items[i].is_chosen ? "+" : "-"));
    hash_files(&hasher, files);
    return hasher_finish(&hasher);
}

static int write_note(const struct export *export, const char *draft, struct error *err)
{
    return draft ? file_write_durably(draft, NOTE_FILE, span_of(export->image.hex), err) : 0;
}

/* Sets `export->image` from a note, which `make` writes if there is none. */
static int recall(struct export *export, struct digest key, cache_maker *make, struct error *err)
{
    const char *folder;
    if (image_cache_get(export->cache, &(struct cache_request){ SHELF_EXPORTS, key.hex, make, export }, &folder, err) <
        0)
        return error_status(err);
    scoped(heap) char *path = must_format("%s/" NOTE_FILE, folder);
    scoped(buffer) struct buffer note = { 0 };
    if (file_read(AT_FDCWD, path, sizeof key.hex, &note, err) == 0 &&
        digest_from_hex(buffer_text(&note), &export->image) && stock_has_image(export->cache, &export->image))
        return 0;
    return make(export, NULL, err); /* the note has outlived its image */
}

static int make_layer(void *context, const char *draft, struct error *err)
{
    struct export *export = context;
    const struct host_selection selection = { &export->packages, &export->loose, export->host };
    scoped(fd) int tar = -1;
    struct digest layer = { 0 };
    if (image_cache_scratch(export->cache, &tar, err) < 0 || host_archive_write(&selection, tar, err) < 0 ||
        stock_add_layer(export->cache, tar, &layer, err) < 0 ||
        stock_add_bare_image(export->cache, &layer, &export->image, err) < 0)
        return image_cache_explain(export->cache, err);
    return write_note(export, draft, err);
}

static void add_loose(struct export *export, const char *path)
{
    struct paths *loose = &export->loose;
    if (text_index(path, (const char *const *)loose->items, loose->count) < 0)
        *ARRAY_PUSH(loose->items, loose->count) = must_strdup(path);
}

/* Chooses the packages that hold `paths`. Of those in none, links are taken along, and files are put in `strays`. */
static void choose_owners(struct export *export, const struct paths *paths, struct paths *strays)
{
    scoped(heap) struct package **owners = must_calloc(paths->count + 1, sizeof(struct package *));
    if (paths->count > 0)
        packages_find_owners(&export->packages, (const char *const *)paths->items, paths->count, owners);
    for (size_t i = 0; i < paths->count; i++) {
        scoped(heap) char *target = link_target(paths->items[i]);
        if (owners[i])
            packages_choose(&export->packages, owners[i]);
        else if (target)
            add_loose(export, paths->items[i]);
        else
            *ARRAY_PUSH(strays->items, strays->count) = must_strdup(paths->items[i]);
    }
}

static int choose_stray(struct export *export, const char *path, struct error *err)
{
    scoped(paths) struct paths needs = { 0 }, files = { 0 }, strays = { 0 };
    if (host_program_needs(path, &needs, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < needs.count; i++)
        host_program_trace(export->host, needs.items[i], &files);
    choose_owners(export, &files, &strays);
    if (strays.count > 0)
        return error_set(err, EINVAL, "it needs '%s', which is in none either", strays.items[0]);
    add_loose(export, path);
    return 0;
}

static int make_choice(void *context, const char *draft, struct error *err)
{
    struct export *export = context;
    scoped(paths) struct paths strays = { 0 };
    choose_owners(export, &export->wanted, &strays);
    /* With layers, one of them may bring the program. If none does, the sandbox is found to lack it. */
    for (size_t i = 0; i < strays.count; i++)
        if (choose_stray(export, strays.items[i], err) < 0 && !export->has_layers)
            return error_wrap(err,
                              "this sandbox cannot share /usr, so give the task an image that holds '%s', which is in "
                              "no package and cannot be copied alone",
                              strays.items[i]);
    if (export->loose.count > 0)
        qsort(export->loose.items, export->loose.count, sizeof *export->loose.items, text_order);
    if (recall(export, key_of(export, "choice", &export->loose), make_layer, err) < 0)
        return error_status(err);
    return write_note(export, draft, err);
}

static int choose_usual(struct packages *packages, struct error *err)
{
    int status = packages_read(DPKG_FOLDER, packages, err);
    if (status == -ENOENT || (status == 0 && packages->count == 0))
        return error_set(err, EINVAL,
                         "this sandbox cannot share /usr, and `image: host` can be exported only on a "
                         "machine with dpkg: give the task another image");
    for (struct package *package = packages->items; package < packages->items + packages->count; package++)
        if (package->is_essential || text_index(package->name, usual_packages, COUNT_OF(usual_packages)) >= 0)
            packages_choose(packages, package);
    return status;
}

static struct image_part part_copy(const struct image_part *part)
{
    struct image_part copy = { must_strdup(part->name), part->hash, NULL, 0 };
    for (size_t i = 0; i < part->layer_count; i++)
        *ARRAY_PUSH(copy.layers, copy.layer_count) = part->layers[i];
    return copy;
}

/* A layer's own file hides the generated one. */
static struct buffer users_copy(const struct buffer *layers, const struct host_image *host, const char *path)
{
    const struct buffer *source = layers->length > 0 ? layers : &file_set_find(&host->files, path)->data;
    struct buffer copy = { 0 };
    buffer_append(&copy, source->data, source->length);
    return copy;
}

static struct image with_base(const struct export *export, const struct image *image, const struct configuration *base)
{
    struct image out = {
        .cache = export->cache,
        .base = BASE_NOTHING,
        .folder = must_strdup(image->folder),
        .runs_as_root = image->runs_as_root,
        .agent = { image->agent.user, image->agent.group, must_strdup(image->agent.name),
                   must_strdup(image->agent.home) },
        .accounts = users_copy(&image->accounts, export->host, "/etc/passwd"),
        .groups = users_copy(&image->groups, export->host, "/etc/group"),
    };
    const struct image_part first = { (char[]){ HOST_IMAGE }, export->image, base->layers, base->layer_count };
    *ARRAY_PUSH(out.parts, out.part_count) = part_copy(&first);
    for (size_t i = 1; i < image->part_count; i++)
        *ARRAY_PUSH(out.parts, out.part_count) = part_copy(&image->parts[i]);
    for (size_t i = 0; i < image->environment_count; i++)
        *ARRAY_PUSH(out.environment, out.environment_count) = must_strdup(image->environment[i]);
    return out;
}

int image_export_host(struct image_cache *cache, const struct host_image *host, const struct image *image,
                      const char *const *programs, size_t count, struct image *out, struct error *err)
{
    const struct image plain = { .agent = { AGENT_ID, AGENT_ID, (char[]){ "agent" }, (char[]){ AGENT_HOME } } };
    const bool has_layers = image && image->part_count > 1;
    scoped(export) struct export export = { .cache = cache, .host = host, .has_layers = has_layers };
    if (choose_usual(&export.packages, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < count; i++)
        host_program_trace(host, programs[i], &export.wanted);
    const struct digest key = key_of(&export, export.has_layers ? "request under layers" : "request", &export.wanted);
    scoped(configuration) struct configuration base = { 0 };
    if (recall(&export, key, make_choice, err) < 0 || stock_find_image(cache, &export.image, &base, NULL, err) < 0)
        return error_status(err);
    *out = with_base(&export, image ? image : &plain, &base);
    return 0;
}
