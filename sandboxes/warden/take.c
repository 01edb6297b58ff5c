/* Files on their way out: a walk that follows no links, skips sockets and pipes, and stops at a limit on size. */
#include "base/files.h"
#include "base/units.h"
#include "sandboxes/warden/job.h"
#include "sandboxes/warden/placer.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000 };

struct open_folder {
    DIR *folder;
    size_t path_length;
};

struct take {
    struct job job;
    char *top;
    int64_t limit, taken;
    int64_t contents_limit, contents_taken; /* unless it is -1, contents count against this limit alone */
    bool begun;
    struct buffer path;
    struct open_folder levels[FOLDER_DEPTH_LIMIT];
    size_t depth;
    int file; /* the one that is being sent, or -1 */
    int64_t file_left;
};

static int64_t modified_ns(const struct stat *status)
{
    bool fits = status->st_mtim.tv_sec > 0 && status->st_mtim.tv_sec < INT64_MAX / NANOSECONDS;
    return fits ? status->st_mtim.tv_sec * NANOSECONDS + status->st_mtim.tv_nsec : 1;
}

static int open_entry(struct take *take, int parent, const char *name, struct file_entry *entry, struct error *err)
{
    if (entry->type == FILE_REGULAR) {
        take->file = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        return take->file < 0 ? error_errno(err, "open '%s'", entry->path) : 0;
    }
    if (entry->type == FILE_LINK) {
        ssize_t length = readlinkat(parent, name, buffer_reserve(&entry->data, PATH_MAX), PATH_MAX);
        if (length < 0)
            return error_errno(err, "read the link '%s'", entry->path);
        buffer_resize(&entry->data, (size_t)length);
        return 0;
    }
    DIR *folder = dir_open(parent, name);
    if (!folder)
        return error_errno(err, "open '%s'", entry->path);
    take->levels[take->depth++] = (struct open_folder){ folder, take->path.length };
    return 0;
}

/* Returns how many of a file's bytes count against the limit, or -1 if they stay behind. */
static int64_t admit_contents(struct take *take, const struct stat *status)
{
    if (!S_ISREG(status->st_mode) || take->contents_limit < 0)
        return S_ISDIR(status->st_mode) ? 0 : status->st_size;
    if (status->st_size > take->contents_limit / 4 || status->st_size > take->contents_limit - take->contents_taken)
        return -1;
    take->contents_taken += status->st_size;
    return 0;
}

static void send_size(struct take *take, int64_t size)
{
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_int(&payload, size);
    stream_send(&take->job.services->stream, take->job.channel, MESSAGE_SIDE, span_of_buffer(&payload));
}

static int send_entry(struct take *take, int parent, const char *name, struct error *err)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : error_errno(err, "examine '%s'", take->path.data);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode))
        return 0;
    const int64_t weight = admit_contents(take, &status);
    const bool stays_behind = weight < 0;
    take->file_left = status.st_size;
    take->taken += ENTRY_WEIGHT + (int64_t)take->path.length;
    if (take->taken > take->limit || weight > take->limit - take->taken)
        return error_set(err, EFBIG, "%s holds more than the limit of %s", take->top, units_size(take->limit).text);
    if (take->depth == FOLDER_DEPTH_LIMIT || take->path.length >= PATH_MAX)
        return error_set(err, EFBIG, "%s holds a path that is too deep or too long", take->top);
    take->taken += stays_behind ? 0 : weight;

    struct file_entry entry = {
        .path = take->path.data,
        .type = S_ISREG(status.st_mode)   ? FILE_REGULAR
                : S_ISDIR(status.st_mode) ? FILE_FOLDER
                                          : FILE_LINK,
        .mode = status.st_mode & ALLPERMS,
        .owner = owners_identity(take->job.services->owners, status.st_uid),
        .modified_ns = modified_ns(&status),
    };
    int result = stays_behind ? 0 : open_entry(take, parent, name, &entry, err);
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_entry(&payload, &entry);
    buffer_drop(&entry.data);
    if (result == 0)
        stream_send(&take->job.services->stream, take->job.channel, MESSAGE_ENTRY, span_of_buffer(&payload));
    if (stays_behind)
        send_size(take, status.st_size);
    return result;
}

static int send_top(struct take *take, struct error *err)
{
    scoped(fd) int root = open("/", O_PATH | O_CLOEXEC);
    scoped(heap) char *above = path_parent(take->top);
    scoped(fd) int parent = open_in_root(root, above, O_PATH | O_DIRECTORY);
    buffer_puts(&take->path, take->top);
    take->begun = true;
    if (parent < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : error_errno(err, "open '%s'", above);
    return send_entry(take, parent, path_name(take->top), err);
}

static int send_contents(struct take *take, struct error *err)
{
    static char chunk[CHUNK_SIZE];
    ssize_t got = read(take->file, chunk, take->file_left < CHUNK_SIZE ? (size_t)take->file_left : CHUNK_SIZE);
    if (got < 0)
        return error_errno(err, "read '%s'", take->path.data);
    if (got > 0)
        stream_send(&take->job.services->stream, take->job.channel, MESSAGE_DATA, (struct span){ chunk, (size_t)got });
    take->file_left -= got;
    if (got == 0 || take->file_left == 0)
        fd_drop(&take->file);
    return 0;
}

static int step(struct take *take, struct error *err)
{
    if (!take->begun)
        return send_top(take, err);
    if (take->file >= 0)
        return send_contents(take, err);
    struct open_folder *level = &take->levels[take->depth - 1];
    const char *name = dir_next(level->folder);
    if (!name) {
        dir_drop(&take->levels[--take->depth].folder);
        return 0;
    }
    buffer_resize(&take->path, level->path_length);
    buffer_printf(&take->path, "/%s", name);
    return send_entry(take, dirfd(level->folder), name, err);
}

static bool advance(struct job *job, struct poller *poller)
{
    (void)poller;
    struct take *take = (struct take *)job;
    struct error err;
    int status = 0;
    while (status == 0 && (!take->begun || take->file >= 0 || take->depth > 0)) {
        if (!stream_has_room(&job->services->stream, job->channel))
            return true;
        status = step(take, &err);
    }
    job_answer(job, status < 0 ? &err : NULL, span_of(""));
    while (take->depth > 0)
        dir_drop(&take->levels[--take->depth].folder);
    fd_drop(&take->file);
    buffer_drop(&take->path);
    free(take->top);
    return false;
}

struct job *take_job(struct span request)
{
    struct take *take = must_calloc(1, sizeof *take);
    struct wire wire = { .rest = request };
    take->job = (struct job){ .advance = advance };
    take->top = must_strdup(wire_get_text(&wire));
    take->limit = wire_get_int(&wire, 0, INT64_MAX);
    take->contents_limit = wire_get_int(&wire, -1, INT64_MAX);
    take->file = -1;
    return &take->job;
}
