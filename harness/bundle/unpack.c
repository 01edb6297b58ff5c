/* Reads a bundle into a scratch store of its own format, which picket's own schema makes, and migrates that. No member
 * is ever written to a file of its name. */
#include "base/files.h"
#include "base/units.h"
#include "harness/bundle/lines.h"
#include "harness/bundle/manifest.h"
#include "harness/bundle/soundness.h"
#include "sandboxes/images/layers/tar.h"

#include <string.h>
#include <sys/stat.h>

enum {
    USUAL_LIMIT = 256 << 20,
    LIKELY_RATIO = 100, /* of the unpacked size to the packed; gzip can reach 1,000 */
    LARGEST_MANIFEST = 512 << 20,
    TAR_MAGIC_AT = 257,
};

struct unpacker {
    int fd;
    int64_t file_size, limit;
    struct run_bundle *bundle;
    struct manifest manifest;
    struct layout layout; /* in the bundle's format */
    struct tar *tar;
};

static void close_tar(struct unpacker *unpacker)
{
    if (unpacker->tar)
        tar_drop(unpacker->tar);
    free(MOVE(unpacker->tar));
}

static void unpacker_drop(struct unpacker *unpacker)
{
    close_tar(unpacker);
    layout_drop(&unpacker->layout);
    manifest_drop(&unpacker->manifest);
    fd_drop(&unpacker->fd);
}

bool bundle_is_archive(struct span head)
{
    return (head.length > 2 && memcmp(head.data, "\x1F\x8B", 2) == 0) ||
           (head.length > TAR_MAGIC_AT + 8 && memcmp(head.data + TAR_MAGIC_AT, "ustar", 5) == 0 &&
            memchr(head.data + TAR_MAGIC_AT, '\0', 8));
}

static int open_tar(struct unpacker *unpacker, struct error *err)
{
    close_tar(unpacker);
    struct tar *tar = unpacker->tar = must_calloc(1, sizeof *tar);
    tar->fd = unpacker->fd;
    tar->allowance = (struct allowance){ unpacker->limit, unpacker->limit, INT64_MAX, "--max-size" };
    if (tar_open(tar, err) < 0)
        return error_status(err);
    return archive_filter_count(tar->bytes) > 2 ? error_set(err, EINVAL, "it is compressed more than once") : 0;
}

/* Returns 1 with the next file. So that a bundle can be unpacked and packed again, its folders may have entries, and
 * names may start with "./". */
static int next_file(struct tar *tar, const char **name, int64_t *size, struct error *err)
{
    static const char *const folders[] = { "", BUNDLE_ROWS, BUNDLE_FILES };
    struct archive_entry *entry;
    int status;
    while ((status = tar_next(tar, &entry, err)) > 0) {
        *name = archive_entry_pathname(entry);
        *name += text_starts_with(*name, "./") ? 2 : 0;
        *size = archive_entry_size(entry);
        if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry))
            return 1;
        if (archive_entry_filetype(entry) != AE_IFDIR || text_index(*name, folders, COUNT_OF(folders)) < 0)
            return error_set(err, EINVAL, "'%.200s' is not a plain file", *name);
    }
    return status;
}

static int read_whole(struct tar *tar, struct buffer *out, struct error *err)
{
    int status;
    while ((status = tar_read(tar, out, err)) > 0)
        continue;
    return status;
}

static int read_manifest(struct unpacker *unpacker, struct error *err)
{
    const char *name = NULL;
    int64_t size = 0;
    int found = open_tar(unpacker, err);
    while (found >= 0 && (found = next_file(unpacker->tar, &name, &size, err)) > 0 &&
           !text_equal(name, BUNDLE_MANIFEST))
        continue;
    if (found <= 0)
        return found < 0 ? found : error_set(err, EINVAL, "it has no " BUNDLE_MANIFEST ", so it is not a bundle");
    if (size > LARGEST_MANIFEST)
        return error_set(err, EINVAL, "its manifest is larger than %s", units_size(LARGEST_MANIFEST).text);
    scoped(buffer) struct buffer text = { 0 };
    if (read_whole(unpacker->tar, &text, err) < 0 ||
        manifest_parse(span_of_buffer(&text), unpacker->file_size, &unpacker->manifest, err) < 0)
        return error_status(err);
    unpacker->bundle->hash = digest_of(span_of_buffer(&text));
    if (unpacker->manifest.size > unpacker->limit)
        return error_set(err, EINVAL, "its %s would unpack to %s, past the limit of %s, which --max-size can raise",
                         units_size(unpacker->file_size).text, units_size(unpacker->manifest.size).text,
                         units_size(unpacker->limit).text);
    return 0;
}

static int check_hash(const struct member *member, struct digest digest, struct error *err)
{
    if (!text_equal(member->hash, digest.hex))
        return error_set(err, EINVAL, "'%s' is damaged or altered: its SHA-256 is not the manifest's", member->name);
    return 0;
}

static int load_file(struct unpacker *unpacker, const struct member *member, sqlite3_stmt *insert, struct error *err)
{
    scoped(buffer) struct buffer bytes = { 0 };
    if (read_whole(unpacker->tar, &bytes, err) < 0)
        return error_wrap(err, "'%s'", member->name);
    if (check_hash(member, digest_of(span_of_buffer(&bytes)), err) < 0)
        return error_status(err);
    bool added = sqlite3_bind_text(insert, 1, member->hash, -1, SQLITE_STATIC) == SQLITE_OK &&
                 sqlite3_bind_blob64(insert, 2, buffer_text(&bytes), bytes.length, SQLITE_TRANSIENT) == SQLITE_OK &&
                 sqlite3_step(insert) == SQLITE_DONE;
    int status = added ? 0 : database_error(unpacker->bundle->store, err);
    sqlite3_reset(insert);
    return status;
}

struct loader {
    const struct member *member;
    sqlite3_stmt *insert;
    struct buffer text;
    size_t line;
    struct error fault;
};

static void loader_drop(struct loader *loader)
{
    statement_drop(&loader->insert);
    buffer_drop(&loader->text);
}

/* Takes the whole lines from the text, of which the first `searched` bytes hold no newline. */
static void load_lines(struct loader *loader, size_t searched)
{
    struct buffer *text = &loader->text;
    size_t start = 0;
    for (const char *end; !loader->fault.code && (end = memchr(text->data + searched, '\n', text->length - searched));
         start = searched = (size_t)(end - text->data) + 1) {
        loader->line++;
        struct error err;
        if (line_load((struct span){ text->data + start, (size_t)(end - text->data) - start }, loader->member->table,
                      loader->insert, &err) < 0)
            error_describe(&loader->fault, err.code, "%s:%zu: %s", loader->member->name, loader->line, err.text);
    }
    if (!loader->fault.code && text->length - start > LONGEST_LINE)
        error_describe(&loader->fault, EINVAL, "%s:%zu: the line is too long", loader->member->name, loader->line + 1);
    if (start > 0 || loader->fault.code)
        buffer_consume(text, loader->fault.code ? text->length : start);
}

/* After a bad row it reads on, since damage that the hash shows is the likelier cause. */
static int load_rows(struct unpacker *unpacker, const struct member *member, struct error *err)
{
    scoped(loader) struct loader loader = { .member = member };
    struct hasher hasher = hasher_start();
    if (sql_prepare(unpacker->bundle->store, member->table->insert, &loader.insert, err) < 0)
        return error_status(err);
    int status;
    for (size_t had = 0; (status = tar_read(unpacker->tar, &loader.text, err)) > 0; had = loader.text.length) {
        hasher_add(&hasher, (struct span){ loader.text.data + had, loader.text.length - had });
        load_lines(&loader, had);
    }
    if (status < 0)
        return error_wrap(err, "'%s'", member->name);
    if (check_hash(member, hasher_finish(&hasher), err) < 0)
        return error_status(err);
    if (loader.fault.code)
        return error_set(err, loader.fault.code, "%s", loader.fault.text);
    return loader.text.length > 0 ? error_set(err, EINVAL, "%s:%zu: the line has no end", member->name, loader.line + 1)
                                  : 0;
}

static int load_member(struct unpacker *unpacker, const char *name, int64_t size, sqlite3_stmt *insert_file,
                       struct error *err)
{
    struct member *member = manifest_find(&unpacker->manifest, name);
    if (!member)
        return error_set(err, EINVAL, "it holds '%.200s', which its manifest does not list", name);
    if (member->was_seen)
        return error_set(err, EINVAL, "it holds '%s' twice", name);
    member->was_seen = true;
    if (size != member->size)
        return error_set(err, EINVAL, "'%s' is cut or altered: it has %lld bytes, and the manifest says %lld", name,
                         (long long)size, (long long)member->size);
    return member->table ? load_rows(unpacker, member, err) : load_file(unpacker, member, insert_file, err);
}

static int load_members(struct unpacker *unpacker, struct error *err)
{
    scoped(statement) sqlite3_stmt *insert_file = NULL;
    if (sql_prepare(unpacker->bundle->store, "INSERT INTO content_rows (hash, bytes) VALUES (?, ?)", &insert_file,
                    err) < 0 ||
        open_tar(unpacker, err) < 0)
        return error_status(err);
    const char *name = NULL;
    int64_t size = 0;
    int status, manifests = 0;
    while ((status = next_file(unpacker->tar, &name, &size, err)) > 0) {
        if (text_equal(name, BUNDLE_MANIFEST) && manifests++ > 0)
            return error_set(err, EINVAL, "it holds '%s' twice", name);
        if (!text_equal(name, BUNDLE_MANIFEST) && load_member(unpacker, name, size, insert_file, err) < 0)
            return error_status(err);
    }
    if (status < 0 || tar_drain(unpacker->tar, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < unpacker->manifest.count; i++)
        if (!unpacker->manifest.members[i].was_seen)
            return error_set(err, EINVAL, "it lacks '%s', which its manifest lists",
                             unpacker->manifest.members[i].name);
    return 0;
}

static int fill_scratch(struct unpacker *unpacker, struct error *err)
{
    struct run_bundle *bundle = unpacker->bundle;
    const struct schema own = { current_schema.migrations, .version = unpacker->manifest.store_format };
    if (database_open_scratch(&own, &bundle->store, err) < 0 ||
        layout_read(bundle->store, &unpacker->layout, err) < 0 ||
        manifest_match_tables(&unpacker->manifest, &unpacker->layout, err) < 0)
        return error_status(err);
    /* Rows bring along what the triggers made of them, and their tables may come in any order. */
    sqlite3_db_config(bundle->store, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    if (database_run(bundle->store, "BEGIN", err) < 0 || load_members(unpacker, err) < 0 ||
        database_run(bundle->store, "COMMIT", err) < 0 || soundness_check_keys(bundle->store, err) < 0)
        return error_status(err);
    sqlite3_db_config(bundle->store, SQLITE_DBCONFIG_ENABLE_TRIGGER, 1, NULL);
    if (database_migrate(bundle->store, &current_schema, err) < 0)
        return error_status(err);
    return layout_read(bundle->store, &bundle->layout, err);
}

static int list_runs(struct run_bundle *bundle, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ .views = bundle->store });
    scoped(rows) struct rows run = rows_select(&source, "SELECT name FROM run_rows ORDER BY id");
    while (rows_next(&run))
        notes_add(&bundle->runs, "%s", row_text(&run, "name"));
    return source_check(&source, err);
}

int bundle_unpack(const char *path, int64_t limit, struct run_bundle *out, struct error *err)
{
    scoped(unpacker) struct unpacker unpacker = { .fd = open(path, O_RDONLY | O_CLOEXEC), .bundle = out };
    struct stat status;
    if (unpacker.fd < 0 || fstat(unpacker.fd, &status) < 0)
        return error_errno(err, "open '%s'", path);
    unpacker.file_size = status.st_size;
    unpacker.limit = limit > 0                                     ? limit
                     : status.st_size > USUAL_LIMIT / LIKELY_RATIO ? status.st_size * LIKELY_RATIO
                                                                   : USUAL_LIMIT;
    if (read_manifest(&unpacker, err) < 0 || fill_scratch(&unpacker, err) < 0 || list_runs(out, err) < 0 ||
        manifest_match_runs(&unpacker.manifest, &out->runs, err) < 0 || soundness_check_rows(out, err) < 0)
        return error_wrap(err, "'%s' cannot be imported", path);
    return 0;
}

void run_bundle_drop(struct run_bundle *bundle)
{
    layout_drop(&bundle->layout);
    notes_drop(&bundle->runs);
    sqlite3_close(bundle->store);
}
