#include "harness/import/inspect/log.h"

#include "base/encoding.h"
#include "base/files.h"
#include "base/utf8_names.h"
#include "harness/import/inspect/outline.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_MEMBER = 512 << 20, LARGEST_JSON_LOG = 1 << 30, BLOCK_SIZE = 64 << 10 };
/* A log may expand to the first, and the second times its size. */
enum { FREE_BYTES = 1 << 30, MOST_EXPANSION = 1000 };

#define ZIP_MAGIC "PK\3\4"
#define HEADER_KEYS KEYS("version", "status", "eval", "plan", "results", "stats")

struct log {
    int fd;
    bool is_archive;
    struct log_allowance allowance;
    struct archive *archive;
    const char *member; /* the current one's name */
    struct buffer text; /* its contents, or all of a JSON log */
};

static void log_drop(struct log *log)
{
    archive_read_free(log->archive);
    fd_drop(&log->fd);
    buffer_drop(&log->text);
}

static bool starts_as_archive(struct span head)
{
    return head.length >= strlen(ZIP_MAGIC) && memcmp(head.data, ZIP_MAGIC, strlen(ZIP_MAGIC)) == 0;
}

bool log_is_recognised(struct span head)
{
    if (starts_as_archive(head))
        return true;
    scoped(buffer) struct buffer text = { 0 };
    buffer_append(&text, head.data, head.length);
    encoding_to_utf8(&text);
    struct outline outline;
    struct error ignored;
    /* A line of METR's is an object too, but of plain values, and with a task_id. */
    bool has_part = false;
    for (int status = outline_open(span_of_buffer(&text), '{', &outline, &ignored) == 0; status > 0;) {
        status = outline_next(&outline, &ignored);
        if (outline_is(&outline, "task_id"))
            return false;
        for (const char *const *key = KEYS("eval", "plan", "samples", "reductions"); *key; key++)
            has_part |= outline_is(&outline, *key) && outline.value.length > 0 && strchr("{[", *outline.value.data);
    }
    return has_part;
}

int log_spend(struct log_allowance *allowance, size_t bytes, struct error *err)
{
    allowance->bytes -= (int64_t)bytes;
    return allowance->bytes >= 0
               ? 0
               : error_set(err, EINVAL, "the log expands to more than 1 GiB and %d times its size", MOST_EXPANSION);
}

static int read_json_log(struct log *log, off_t size, struct error *err)
{
    if (size > LARGEST_JSON_LOG)
        return error_set(err, EINVAL, "it is over 1 GiB; make an .eval of it with 'inspect log convert'");
    if (fd_read_all(log->fd, LARGEST_JSON_LOG, &log->text) < 0)
        return error_errno(err, "read it");
    const char *broken = encoding_to_utf8(&log->text);
    if (broken)
        return error_set(err, EINVAL, "it is not valid %s", broken);
    return log->text.length > 0 ? 0 : error_set(err, EINVAL, "it is empty");
}

static int log_open(struct log *log, const char *path, struct error *err)
{
    struct stat status;
    log->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (log->fd < 0 || fstat(log->fd, &status) < 0)
        return error_errno(err, "open it");
    if (!S_ISREG(status.st_mode))
        return error_set(err, EINVAL, "it is not a regular file");
    char magic[sizeof ZIP_MAGIC - 1] = "";
    log->is_archive =
        pread(log->fd, magic, sizeof magic, 0) > 0 && starts_as_archive((struct span){ magic, sizeof magic });
    log->allowance.bytes = FREE_BYTES + MOST_EXPANSION * status.st_size;
    return log->is_archive ? 0 : read_json_log(log, status.st_size, err);
}

static int refuse_archive(const struct log *log, struct error *err)
{
    const char *cause = archive_error_string(log->archive);
    return error_set(err, EINVAL, "the archive is damaged or cut off (%s)", cause ? cause : "no cause is given");
}

/* Only the directory at its end says which members count, since Inspect leaves removed ones in the file. */
static int rewind_archive(struct log *log, struct error *err)
{
    archive_read_free(log->archive);
    log->member = NULL;
    log->archive = must_have(archive_read_new());
    archive_read_support_format_zip_seekable(log->archive);
    if (lseek(log->fd, 0, SEEK_SET) < 0)
        return error_errno(err, "read it");
    return archive_read_open_fd(log->archive, log->fd, BLOCK_SIZE) == ARCHIVE_OK ? 0 : refuse_archive(log, err);
}

/* Returns 1, or 0 at the end. */
static int next_member(struct log *log, struct error *err)
{
    UTF8_NAMES_IN_SCOPE;
    struct archive_entry *entry = NULL;
    int status = archive_read_next_header(log->archive, &entry);
    log->member = status == ARCHIVE_OK ? archive_entry_pathname(entry) : NULL;
    return status == ARCHIVE_EOF ? 0 : log->member ? 1 : refuse_archive(log, err);
}

/* The sizes that an archive states are not believed. */
static int read_member(struct log *log, struct error *err)
{
    buffer_resize(&log->text, 0);
    for (;;) {
        la_ssize_t got = archive_read_data(log->archive, buffer_reserve(&log->text, BLOCK_SIZE), BLOCK_SIZE);
        if (got <= 0)
            return got < 0 ? refuse_archive(log, err) : 0;
        if (log->text.length + (size_t)got > LARGEST_MEMBER)
            return error_set(err, EINVAL, "it expands to more than %d MiB", LARGEST_MEMBER >> 20);
        if (log_spend(&log->allowance, (size_t)got, err) < 0)
            return error_status(err);
        buffer_resize(&log->text, log->text.length + (size_t)got);
    }
}

/* Fills `places` with each name's last place, and rewinds. */
static int list_members(struct log *log, json_t *places, struct error *err)
{
    int status = rewind_archive(log, err);
    for (json_int_t place = 0; status >= 0 && (status = next_member(log, err)) > 0; place++)
        json_object_set_new_nocheck(places, log->member, json_integer(place));
    return status < 0 ? status : rewind_archive(log, err);
}

/* Reads the next member whose name starts with `prefix`, and that no later one replaces. Returns 1, or 0 at the end. */
static int read_next(struct log *log, const json_t *places, long long *place, const char *prefix, struct error *err)
{
    int status = 0;
    while ((status = next_member(log, err)) > 0 && log->member) {
        const char *ending = strrchr(log->member, '.');
        bool is_last = json_get_integer(places, log->member, -1) == (*place)++;
        if (is_last && text_starts_with(log->member, prefix) && text_equal(ending, ".json"))
            return read_member(log, err) < 0 ? error_status(err) : 1;
    }
    return status;
}

/* An eval that is still running, or was killed, has only the start of its journal. */
static int find_header(struct log *log, struct error *err)
{
    scoped(json) json_t *places = must_have(json_object());
    if (list_members(log, places, err) < 0)
        return error_status(err);
    const char *name = json_object_get(places, "header.json") ? "header.json" : "_journal/start.json";
    int found = read_next(log, places, &(long long){ 0 }, name, err);
    return found != 0 ? found
                      : error_set(err, EINVAL,
                                  "it has neither header.json nor _journal/start.json, so it is no log of Inspect's");
}

static int blame(const struct log *log, const char *path, struct error *err)
{
    if (err->code != ENOSPC)
        err->code = EINVAL;
    return log->member ? error_wrap(err, "%s: %.200s", path, log->member) : error_wrap(err, "%s", path);
}

int log_read_header(const char *path, json_t **out, struct error *err)
{
    scoped(log) struct log log = { .fd = -1 };
    size_t budget = OUTLINE_BUDGET;
    if (log_open(&log, path, err) < 0 || (log.is_archive && find_header(&log, err) < 0) ||
        outline_pick(span_of_buffer(&log.text), HEADER_KEYS, &budget, out, err) < 0)
        return blame(&log, path, err);
    return 0;
}

static int visit_members(struct log *log, sample_visitor *visit, void *context, struct error *err)
{
    scoped(json) json_t *places = must_have(json_object());
    long long place = 0;
    int status = list_members(log, places, err);
    while (status >= 0 && (status = read_next(log, places, &place, "samples/", err)) > 0) {
        if (!strstr(path_name(log->member), "_epoch_") && span_contains(span_of(log->member), span_of("_epoch_")))
            return error_set(err, EINVAL, "the sample is stored in chunks, which picket does not read");
        status = visit(context, span_of_buffer(&log->text), &log->allowance, err);
    }
    return status;
}

static int visit_items(struct log *log, sample_visitor *visit, void *context, struct error *err)
{
    struct span samples = { 0 };
    struct outline outline;
    if (outline_find(span_of_buffer(&log->text), KEYS("samples"), &samples, err) < 0)
        return error_status(err);
    int status = outline_open(samples, '[', &outline, err);
    while (status >= 0 && (status = outline_next(&outline, err)) > 0)
        if (visit(context, outline.value, &log->allowance, err) < 0)
            return error_wrap(err, "samples[%zu]", outline.count - 1);
    return status < 0 ? error_wrap(err, "samples") : 0;
}

int log_visit_samples(const char *path, sample_visitor *visit, void *context, struct error *err)
{
    scoped(log) struct log log = { .fd = -1 };
    if (log_open(&log, path, err) < 0 || (log.is_archive ? visit_members : visit_items)(&log, visit, context, err) < 0)
        return blame(&log, path, err);
    return 0;
}
