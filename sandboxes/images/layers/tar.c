#include "sandboxes/images/layers/tar.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/units.h"

#include <unistd.h>

#define DEFAULT_LIMIT "16GiB"

enum { BYTES_PER_ENTRY = 16 << 10, FEWEST_ENTRIES = 1000 };

static int64_t entry_limit(int64_t limit)
{
    return limit / BYTES_PER_ENTRY > FEWEST_ENTRIES ? limit / BYTES_PER_ENTRY : FEWEST_ENTRIES;
}

int allowance_start(struct allowance *out, struct error *err)
{
    const char *text = getenv(IMAGE_LIMIT_VARIABLE);
    if (units_parse_size(text && *text ? text : DEFAULT_LIMIT, &out->limit, err) < 0)
        return error_wrap(err, IMAGE_LIMIT_VARIABLE);
    out->setting = IMAGE_LIMIT_VARIABLE;
    out->bytes = out->limit;
    out->entries = entry_limit(out->limit);
    return 0;
}

static int too_large(const struct allowance *allowance, struct error *err)
{
    return error_set(err, EINVAL, "it unpacks to more than the limit of %s, which %s can raise",
                     units_size(allowance->limit).text, allowance->setting);
}

int allowance_spend(struct allowance *allowance, int64_t bytes, struct error *err)
{
    if (bytes < 0 || bytes > allowance->bytes)
        return too_large(allowance, err);
    allowance->bytes -= bytes;
    if (--allowance->entries < 0)
        return error_set(err, EINVAL, "it has more than the limit of %lld entries, which grows with %s",
                         (long long)entry_limit(allowance->limit), allowance->setting);
    return 0;
}

static int fail(struct tar *tar, struct archive *archive, struct error *err)
{
    const char *why = archive_error_string(archive);
    if (!tar->fault.code)
        error_describe(&tar->fault, EINVAL, "it is not a whole tar archive: %s", why ? why : "it is damaged");
    *err = tar->fault;
    return error_status(err);
}

static la_ssize_t read_file(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct tar *tar = context;
    ssize_t got = TEMP_FAILURE_RETRY(pread(tar->fd, tar->block, sizeof tar->block, tar->read));
    if (got < 0)
        return error_errno(&tar->fault, "read it");
    if (interrupt_requested())
        return error_set(&tar->fault, ECANCELED, "interrupted");
    tar->read += got;
    *block = tar->block;
    return got;
}

static la_ssize_t read_uncompressed(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct tar *tar = context;
    size_t size;
    la_int64_t offset;
    struct error ignored;
    int status = archive_read_data_block(tar->bytes, block, &size, &offset);
    if (status != ARCHIVE_OK)
        return status == ARCHIVE_EOF ? 0 : fail(tar, tar->bytes, &ignored);
    tar->uncompressed += (int64_t)size;
    if (tar->uncompressed > tar->allowance.limit)
        return too_large(&tar->allowance, &tar->fault);
    if (tar->is_hashed)
        hasher_add(&tar->hasher, (struct span){ *block, size });
    if (tar->copy > 0 && fd_write_all(tar->copy, (struct span){ *block, size }) < 0)
        return error_errno(&tar->fault, "copy it");
    return (la_ssize_t)size;
}

int tar_open(struct tar *tar, struct error *err)
{
    if (!tar->allowance.setting && allowance_start(&tar->allowance, err) < 0)
        return error_status(err);
    tar->hasher = hasher_start();
    tar->bytes = must_have(archive_read_new());
    tar->entries = must_have(archive_read_new());
    archive_read_support_filter_gzip(tar->bytes);
    archive_read_support_filter_zstd(tar->bytes);
    archive_read_support_filter_xz(tar->bytes);
    archive_read_support_filter_bzip2(tar->bytes);
    archive_read_support_format_raw(tar->bytes);
    archive_read_support_format_tar(tar->entries);
    struct archive_entry *whole;
    if (archive_read_open(tar->bytes, tar, NULL, read_file, NULL) != ARCHIVE_OK ||
        archive_read_next_header(tar->bytes, &whole) != ARCHIVE_OK)
        return fail(tar, tar->bytes, err);
    if (archive_read_open(tar->entries, tar, NULL, read_uncompressed, NULL) != ARCHIVE_OK)
        return fail(tar, tar->entries, err);
    return 0;
}

void tar_drop(struct tar *tar)
{
    archive_read_free(MOVE(tar->entries));
    archive_read_free(MOVE(tar->bytes));
}

int tar_next(struct tar *tar, struct archive_entry **entry, struct error *err)
{
    int status = archive_read_next_header(tar->entries, entry);
    if (status == ARCHIVE_EOF && !tar->fault.code)
        return 0;
    /* It warns of each name that the locale cannot spell, and leaves its bytes as they are. */
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || !archive_entry_pathname(*entry))
        return fail(tar, tar->entries, err);
    return allowance_spend(&tar->allowance, archive_entry_size(*entry), err) < 0 ? error_status(err) : 1;
}

int tar_extract(struct tar *tar, int fd, struct error *err)
{
    for (;;) {
        const void *block;
        size_t size;
        la_int64_t offset;
        int status = archive_read_data_block(tar->entries, &block, &size, &offset);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF ? 0 : fail(tar, tar->entries, err);
        if (lseek(fd, offset, SEEK_SET) < 0 || fd_write_all(fd, (struct span){ block, size }) < 0)
            return error_errno(err, "write it");
    }
}

int tar_read(struct tar *tar, struct buffer *out, struct error *err)
{
    la_ssize_t got = archive_read_data(tar->entries, buffer_reserve(out, sizeof tar->block), sizeof tar->block);
    buffer_resize(out, out->length + (got > 0 ? (size_t)got : 0));
    return got < 0 ? fail(tar, tar->entries, err) : got > 0;
}

int tar_drain(struct tar *tar, struct error *err)
{
    const void *block;
    la_ssize_t status;
    while ((status = read_uncompressed(NULL, tar, &block)) > 0) {
    }
    return status < 0 ? fail(tar, tar->bytes, err) : 0;
}

int tar_finish(struct tar *tar, struct digest *out, struct error *err)
{
    struct archive_entry *entry;
    int status;
    while ((status = tar_next(tar, &entry, err)) > 0) {
    }
    if (status < 0 || tar_drain(tar, err) < 0)
        return error_status(err);
    *out = hasher_finish(&tar->hasher);
    return 0;
}
