#include "base/files.h"
#include "sandboxes/backends/kubernetes/resident/parcel.h"
#include "sandboxes/images/layers/extract.h"
#include "sandboxes/images/layers/names.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

struct unpacker {
    struct parcel_source *source;
    int top;
};

/* At least one byte, and at most `most`. */
static int take_some(struct parcel_source *source, int64_t most, struct span *out, struct error *err)
{
    if (source->start == source->end) {
        if (poll(&(struct pollfd){ .fd = source->fd, .events = POLLIN }, 1, source->silence_ms) == 0)
            return error_set(err, ETIMEDOUT, "the layer stopped coming");
        const ssize_t got = read(source->fd, source->bytes, sizeof source->bytes);
        if (got <= 0)
            return error_set(err, EPIPE, "the layer was cut short");
        source->start = 0;
        source->end = (size_t)got;
    }
    const size_t held = source->end - source->start;
    *out = (struct span){ source->bytes + source->start, (int64_t)held < most ? held : (size_t)most };
    source->start += out->length;
    return 0;
}

static int take(struct parcel_source *source, void *out, size_t length, struct error *err)
{
    struct span piece = { "", 0 };
    for (size_t done = 0; done < length; done += piece.length) {
        if (take_some(source, (int64_t)(length - done), &piece, err) < 0)
            return error_status(err);
        memcpy((char *)out + done, piece.data, piece.length);
    }
    return 0;
}

static int take_text(struct parcel_source *source, int64_t length, char *out, int64_t size, struct error *err)
{
    if (length < 0 || length >= size)
        return error_set(err, EPROTO, "a name in the layer is too long");
    out[length] = '\0';
    return take(source, out, (size_t)length, err);
}

static int take_record(struct parcel_source *source, struct parcel_record *record, char name[NAME_MAX + 1],
                       struct error *err)
{
    if (take(source, record, sizeof *record, err) < 0 ||
        take_text(source, record->name_length, name, NAME_MAX + 1, err) < 0)
        return error_status(err);
    return strchr(name, '/') ? error_set(err, EPROTO, "a name in the layer has a slash") : 0;
}

static int make_file(struct parcel_source *source, int parent, const char *name, int64_t left, struct error *err)
{
    scoped(fd) int file = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return error_errno(err, "create '%s'", name);
    for (struct span piece = { 0 }; left > 0; left -= (int64_t)piece.length) {
        if (take_some(source, left, &piece, err) < 0)
            return error_status(err);
        if (fd_write_all(file, piece) < 0)
            return error_errno(err, "write '%s'", name);
    }
    return 0;
}

static int make_link(const struct unpacker *unpacker, int parent, const char *name, const struct parcel_record *record,
                     struct error *err)
{
    char target[PATH_MAX];
    if (take_text(unpacker->source, record->size, target, sizeof target, err) < 0)
        return error_status(err);
    if (record->kind == PARCEL_SYMLINK)
        return symlinkat(target, parent, name) < 0 ? error_errno(err, "create '%s'", name) : 0;
    scoped(heap) char *way = must_memdup(target, (size_t)(path_name(target) - target));
    scoped(fd) int folder = open_beneath(unpacker->top, way, O_PATH | O_DIRECTORY, false);
    return folder < 0 || linkat(folder, path_name(target), parent, name, 0) < 0 ? error_errno(err, "link '%s'", name)
                                                                                : 0;
}

static int make_entry(struct unpacker *unpacker, int parent, const char *name, const struct parcel_record *record,
                      int depth, struct error *err);

static int make_folder(struct unpacker *unpacker, int parent, const char *name, bool is_opaque, int depth,
                       struct error *err)
{
    if (depth > PARCEL_DEPTH_LIMIT)
        return error_set(err, EPROTO, "the layer is too deep");
    scoped(fd) int folder =
        mkdirat(parent, name, 0700) < 0 ? -1 : openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 || (is_opaque && fsetxattr(folder, OPAQUE_ATTRIBUTE, "y", 1, 0) < 0))
        return error_errno(err, "create the folder '%s'", name);
    unpacker->top = depth == 0 ? folder : unpacker->top;
    for (;;) {
        struct parcel_record record;
        char child[NAME_MAX + 1];
        if (take_record(unpacker->source, &record, child, err) < 0)
            return error_status(err);
        if (record.kind == PARCEL_END)
            return 0;
        if (make_entry(unpacker, folder, child, &record, depth + 1, err) < 0)
            return error_status(err);
    }
}

static int make_bare(struct unpacker *unpacker, int parent, const char *name, const struct parcel_record *record,
                     int depth, struct error *err)
{
    switch (record->kind) {
    case PARCEL_FOLDER:
        return make_folder(unpacker, parent, name, record->is_opaque, depth, err);
    case PARCEL_FILE:
        return make_file(unpacker->source, parent, name, record->size, err);
    case PARCEL_SYMLINK:
    case PARCEL_LINK:
        return make_link(unpacker, parent, name, record, err);
    case PARCEL_FIFO:
    case PARCEL_WHITEOUT:
        return mknodat(parent, name, record->kind == PARCEL_FIFO ? S_IFIFO : S_IFCHR, 0) < 0
                   ? error_errno(err, "create '%s'", name)
                   : 0;
    default:
        return error_set(err, EPROTO, "the layer has a record of the kind %d", record->kind);
    }
}

static int make_entry(struct unpacker *unpacker, int parent, const char *name, const struct parcel_record *record,
                      int depth, struct error *err)
{
    if (make_bare(unpacker, parent, name, record, depth, err) < 0)
        return error_status(err);
    if (record->kind == PARCEL_LINK || record->kind == PARCEL_WHITEOUT)
        return 0;
    const struct timespec time = { record->seconds, record->nanoseconds }, times[] = { time, time };
    if (fchownat(parent, name, record->user, record->group, AT_SYMLINK_NOFOLLOW) < 0 ||
        (record->kind != PARCEL_SYMLINK && fchmodat(parent, name, record->mode & ALLPERMS, 0) < 0) ||
        utimensat(parent, name, times, AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(err, "set the owner, mode and time of '%s'", name);
    return 0;
}

int parcel_unpack(struct parcel_source *source, int parent, const char *name, struct error *err)
{
    struct parcel_record record;
    char own_name[NAME_MAX + 1];
    if (take_record(source, &record, own_name, err) < 0)
        return error_status(err);
    if (record.kind != PARCEL_FOLDER)
        return error_set(err, EPROTO, "the layer does not start with a folder");
    return make_entry(&(struct unpacker){ source, -1 }, parent, name, &record, 0, err);
}
