/* Writes a bundle. A tar gives each size first, and the manifest comes before all, so the rows are read twice. */
#include "base/files.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "harness/bundle/bundle.h"
#include "harness/bundle/lines.h"

#include <archive.h>
#include <archive_entry.h>

enum { PIECE = 1 << 16 };
#define MANIFEST_OPENING "{\n  \"bundle_version\": "

struct packer {
    struct source *source;
    struct layout layout;
    int64_t *sizes; /* of each table's member */
    struct buffer manifest;
    size_t members, files;
    int64_t size;
};

static void packer_drop(struct packer *packer)
{
    layout_drop(&packer->layout);
    free(packer->sizes);
    buffer_drop(&packer->manifest);
}

static void archive_drop(struct archive **archive)
{
    archive_write_free(*archive);
}

static int archive_fault(struct archive *archive, struct error *err)
{
    errno = archive_errno(archive) > 0 ? archive_errno(archive) : EIO;
    return error_errno(err, "write its contents");
}

/* Where a member's bytes go: to the archive, or without one to the hasher. */
struct sink {
    struct archive *archive;
    struct hasher hasher;
    int64_t size;
};

static int pour(struct sink *sink, struct span bytes, struct error *err)
{
    if (interrupt_requested())
        return error_set(err, ECANCELED, "interrupted");
    sink->size += (int64_t)bytes.length;
    if (bytes.length == 0)
        return 0;
    if (!sink->archive)
        hasher_add(&sink->hasher, bytes);
    else if (archive_write_data(sink->archive, bytes.data, bytes.length) != (la_ssize_t)bytes.length)
        return archive_fault(sink->archive, err);
    return 0;
}

static int pour_rows(struct sink *sink, struct source *source, const struct stored_table *table, struct error *err)
{
    scoped(buffer) struct buffer lines = { 0 };
    scoped(rows) struct rows row = rows_select(source, table->select);
    while (rows_next(&row)) {
        if (line_write(&lines, table, row.statement, err) < 0)
            return error_status(err);
        if (lines.length < PIECE)
            continue;
        if (pour(sink, span_of_buffer(&lines), err) < 0)
            return error_status(err);
        buffer_resize(&lines, 0);
    }
    return source_check(source, err) < 0 ? error_status(err) : pour(sink, span_of_buffer(&lines), err);
}

char *bundle_member_of(const struct stored_table *table)
{
    return must_format(BUNDLE_ROWS "%s.jsonl", table->name);
}

static void list_member(struct packer *packer, const char *name, int64_t size, const char *hash)
{
    buffer_printf(&packer->manifest, "%s\n    {\"name\": \"%s\", \"size\": %lld, \"sha256\": \"%s\"}",
                  packer->members++ > 0 ? "," : "", name, (long long)size, hash);
    packer->size += size;
}

static int list_files(struct packer *packer, const struct stored_table *table, struct error *err)
{
    scoped(rows) struct rows content = rows_select(packer->source, table->select);
    for (; rows_next(&content); packer->files++) {
        struct span bytes = row_span(&content, "bytes");
        struct digest digest = digest_of(bytes);
        if (!row_is(&content, "hash", digest.hex))
            return error_set(err, EIO, "the store is damaged: the contents %.64s do not match that hash",
                             row_text(&content, "hash"));
        scoped(heap) char *name = must_format(BUNDLE_FILES "%s", digest.hex);
        list_member(packer, name, (int64_t)bytes.length, digest.hex);
    }
    return source_check(packer->source, err);
}

static int write_manifest(struct packer *packer, struct error *err)
{
    scoped(json) json_t *runs = must_have(json_array());
    scoped(rows) struct rows run =
        rows_select(packer->source, "SELECT run FROM runs WHERE " IN_SELECTED_RUNS " ORDER BY number");
    while (rows_next(&run))
        json_array_append_new(runs, export_cell(&run, "run"));
    buffer_printf(&packer->manifest,
                  MANIFEST_OPENING "%d,\n  \"store_format\": %d,\n  \"picket_version\": \"" PICKET_VERSION
                                   "\",\n  \"runs\": ",
                  BUNDLE_VERSION, current_schema.version);
    json_write(&packer->manifest, runs);
    buffer_puts(&packer->manifest, ",\n  \"members\": [");
    packer->sizes = must_calloc(packer->layout.count, sizeof *packer->sizes);
    for (size_t i = 0; i < packer->layout.count; i++) {
        const struct stored_table *table = &packer->layout.tables[i];
        struct sink sink = { .hasher = hasher_start() };
        bool holds_files = table->role == ROLE_CONTENTS;
        if ((holds_files ? list_files(packer, table, err) : pour_rows(&sink, packer->source, table, err)) < 0)
            return error_status(err);
        scoped(heap) char *name = bundle_member_of(table);
        if (!holds_files)
            list_member(packer, name, packer->sizes[i] = sink.size, hasher_finish(&sink.hasher).hex);
    }
    buffer_puts(&packer->manifest, "\n  ]\n}\n");
    return 0;
}

/* It has no time and no owner, so that the same rows give the same bytes. */
static int begin_member(struct archive *archive, const char *name, int64_t size, struct error *err)
{
    struct archive_entry *entry = must_have(archive_entry_new());
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, size);
    int status = archive_write_header(archive, entry);
    archive_entry_free(entry);
    return status == ARCHIVE_OK ? 0 : archive_fault(archive, err);
}

static int add_member(struct sink *sink, const char *name, struct span bytes, struct error *err)
{
    return begin_member(sink->archive, name, (int64_t)bytes.length, err) < 0 ? error_status(err)
                                                                             : pour(sink, bytes, err);
}

static int add_files(struct sink *sink, struct source *source, const struct stored_table *table, struct error *err)
{
    scoped(rows) struct rows content = rows_select(source, table->select);
    while (rows_next(&content)) {
        scoped(heap) char *name = must_format(BUNDLE_FILES "%s", row_text(&content, "hash"));
        if (add_member(sink, name, row_span(&content, "bytes"), err) < 0)
            return error_status(err);
    }
    return source_check(source, err);
}

static int add_table(struct sink *sink, const struct packer *packer, size_t index, struct error *err)
{
    const struct stored_table *table = &packer->layout.tables[index];
    if (table->role == ROLE_CONTENTS)
        return add_files(sink, packer->source, table, err);
    scoped(heap) char *name = bundle_member_of(table);
    if (begin_member(sink->archive, name, packer->sizes[index], err) < 0)
        return error_status(err);
    return pour_rows(sink, packer->source, table, err);
}

static int write_archive(FILE *out, const void *context, struct error *err)
{
    const struct packer *packer = context;
    scoped(archive) struct archive *archive = must_have(archive_write_new());
    if (archive_write_set_format_pax_restricted(archive) != ARCHIVE_OK ||
        archive_write_add_filter_gzip(archive) != ARCHIVE_OK ||
        archive_write_set_options(archive, "gzip:!timestamp") != ARCHIVE_OK ||
        archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
        archive_write_open_FILE(archive, out) != ARCHIVE_OK)
        return archive_fault(archive, err);
    struct sink sink = { .archive = archive };
    int status = add_member(&sink, BUNDLE_MANIFEST, span_of_buffer(&packer->manifest), err);
    for (size_t i = 0; i < packer->layout.count && status == 0; i++)
        status = add_table(&sink, packer, i, err);
    if (status < 0) {
        archive_write_fail(archive); /* or closing would pad the member to its size */
        return status;
    }
    return archive_write_close(archive) == ARCHIVE_OK ? 0 : archive_fault(archive, err);
}

static void add_remarks(const struct packer *packer, const struct export_request *request)
{
    size_t runs = request->selection.run_count;
    notes_add(request->remarks, "wrote %zu run%s and %zu stored file%s, which unpack to %s", runs, plural(runs),
              packer->files, plural(packer->files), units_size(packer->size).text);
    scoped(rows) struct rows run =
        rows_select(packer->source, "SELECT run FROM runs WHERE status = 'running' AND " IN_SELECTED_RUNS);
    while (rows_next(&run))
        notes_add(request->remarks, "the run '%s' has not ended, so the bundle holds it as it stands now",
                  row_text(&run, "run"));
    notes_add(request->remarks, "the manifest's SHA-256 is %s", digest_of(span_of_buffer(&packer->manifest)).hex);
}

static bool is_our_bundle(int folder_fd, const char *name)
{
    char opening[sizeof MANIFEST_OPENING] = "";
    scoped(fd) int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC);
    struct archive *old = must_have(archive_read_new());
    struct archive_entry *first = NULL;
    archive_read_support_filter_gzip(old);
    archive_read_support_format_tar(old);
    if (fd >= 0 && archive_read_open_fd(old, fd, PIECE) == ARCHIVE_OK &&
        archive_read_next_header(old, &first) == ARCHIVE_OK)
        archive_read_data(old, opening, sizeof opening - 1);
    archive_read_free(old);
    return text_equal(opening, MANIFEST_OPENING);
}

int export_bundle(const struct export_request *request, struct error *err)
{
    scoped(source) struct source source = source_open(&request->selection);
    scoped(packer) struct packer packer = { .source = &source };
    if (layout_read(source.views, &packer.layout, err) < 0 || write_manifest(&packer, err) < 0 ||
        export_file(request, write_archive, &packer, is_our_bundle, err) < 0)
        return error_status(err);
    add_remarks(&packer, request);
    return 0;
}
