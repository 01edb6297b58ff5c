#include "sandboxes/images/derived.h"

#include "base/files.h"
#include "sandboxes/images/layers/tar.h"
#include "sandboxes/images/recipe.h"
#include "sandboxes/images/stock.h"

#include <string.h>
#include <sys/stat.h>

#define SHELF_DERIVED "derived"

struct derivation {
    struct image_cache *cache;
    layer_filler *fill;
    void *context;
};

/* A folder still comes before what it holds. */
static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct file_entry *)left)->path, ((const struct file_entry *)right)->path);
}

static bool write_file(struct archive *writer, struct archive_entry *entry, const struct file_entry *file)
{
    const size_t size = file->type == FILE_REGULAR ? file->data.length : 0;
    archive_entry_set_pathname(entry, file->path + 1);
    archive_entry_set_mode(entry, file->type == FILE_FOLDER ? S_IFDIR | 0755
                                  : file->type == FILE_LINK ? S_IFLNK | 0777
                                  : file->mode & 0111       ? S_IFREG | 0755
                                                            : S_IFREG | 0644);
    archive_entry_set_size(entry, (int64_t)size);
    archive_entry_set_mtime(entry, DERIVED_TIME, 0);
    if (file->type == FILE_LINK)
        archive_entry_set_symlink(entry, buffer_text(&file->data));
    return archive_write_header(writer, entry) >= ARCHIVE_WARN &&
           (size == 0 || archive_write_data(writer, file->data.data, size) >= 0);
}

static int pack(struct file_set *files, int to, struct error *err)
{
    struct archive *writer = must_have(archive_write_new());
    struct archive_entry *entry = must_have(archive_entry_new());
    if (files->count > 0)
        qsort(files->entries, files->count, sizeof *files->entries, by_path);
    bool is_whole =
        archive_write_set_format_gnutar(writer) == ARCHIVE_OK && archive_write_open_fd(writer, to) == ARCHIVE_OK;
    for (size_t i = 0; i < files->count && is_whole; i++)
        is_whole = write_file(writer, archive_entry_clear(entry), &files->entries[i]);
    is_whole = is_whole && archive_write_close(writer) == ARCHIVE_OK;
    const int status = is_whole ? 0
                                : error_set(err, archive_errno(writer) > 0 ? archive_errno(writer) : EIO,
                                            "pack its files: %s", archive_error_string(writer));
    archive_entry_free(entry);
    archive_write_free(writer);
    return status;
}

static int derive(void *context, const char *draft, struct digest *hash, struct error *err)
{
    (void)draft;
    const struct derivation *job = context;
    scoped(file_set) struct file_set files = { 0 };
    scoped(fd) int tar = -1;
    struct digest layer = { "" };
    if (job->fill(job->context, &files, err) < 0 || image_cache_scratch(job->cache, &tar, err) < 0 ||
        pack(&files, tar, err) < 0 || stock_add_layer(job->cache, tar, &layer, err) < 0)
        return error_status(err);
    return stock_add_bare_image(job->cache, &layer, hash, err);
}

int derived_layer(struct image_cache *cache, struct digest key, layer_filler *fill, void *context, struct digest *hash,
                  struct error *err)
{
    struct derivation job = { cache, fill, context };
    return recipe_find_or_make(cache, &(struct recipe){ SHELF_DERIVED, key, derive, &job }, hash, err);
}
