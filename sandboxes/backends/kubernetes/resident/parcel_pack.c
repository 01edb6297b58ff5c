#include "base/file_set.h"
#include "base/files.h"
#include "sandboxes/backends/kubernetes/resident/parcel.h"
#include "sandboxes/images/layers/extract.h"

#include <limits.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { PIECE_SIZE = 256 << 10, ROOT_ID = 1 };

/* The first name of a file that has several. */
struct first_name {
    struct {
        uint64_t device, inode, user, group;
    } key;
    char path[];
};

struct packer {
    const struct packing *job;
    struct buffer waiting, path;
    void *first_names;
};

static void packer_drop(struct packer *packer)
{
    buffer_drop(&packer->waiting);
    buffer_drop(&packer->path);
    tdestroy(packer->first_names, free);
}

static int flush(struct packer *packer, size_t least, struct error *err)
{
    if (packer->waiting.length < least)
        return 0;
    if (fd_write_all(packer->job->out, span_of_buffer(&packer->waiting)) < 0)
        return error_errno(err, "write a layer");
    buffer_resize(&packer->waiting, 0);
    return 0;
}

static uint32_t shift(uint32_t id)
{
    return id < POD_ID_COUNT - 1 ? id + 1 : ROOT_ID;
}

/* By the rules of images/layers/extract.c. */
static void give_as_unpacked(const struct packer *packer, const struct stat *status, struct parcel_record *record)
{
    const bool is_agents = path_is_within(buffer_text(&packer->path), &WORKSPACE[1]) && status->st_mode & S_IROTH;
    record->user = shift(is_agents ? packer->job->agent : status->st_uid);
    record->group = shift(is_agents ? packer->job->agent_group : status->st_gid);
    const unsigned lost =
        (record->user - 1 != status->st_uid ? S_ISUID : 0) | (record->group - 1 != status->st_gid ? S_ISGID : 0);
    if (!S_ISDIR(status->st_mode))
        record->mode &= (uint16_t)~lost;
}

static struct parcel_record record_of(const struct packer *packer, const struct stat *status)
{
    struct parcel_record record = { .mode = status->st_mode & ALLPERMS,
                                    .user = status->st_uid,
                                    .group = status->st_gid,
                                    .seconds = status->st_mtim.tv_sec,
                                    .nanoseconds = status->st_mtim.tv_nsec };
    if (packer->job->owners == OWNERS_ALL_ROOT)
        record.user = record.group = ROOT_ID;
    if (packer->job->owners == OWNERS_OF_IMAGE)
        give_as_unpacked(packer, status, &record);
    return record;
}

static void put(struct packer *packer, struct parcel_record record, enum parcel_kind kind, const char *name,
                const char *target)
{
    record.kind = (uint16_t)kind;
    record.name_length = (uint16_t)strlen(name);
    record.size += (int64_t)strlen(target);
    buffer_append(&packer->waiting, &record, sizeof record);
    buffer_puts(&packer->waiting, name);
    buffer_puts(&packer->waiting, target);
}

static int by_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof((struct first_name *)NULL)->key);
}

/* NULL if this is the first. */
static const char *earlier_name(struct packer *packer, const struct stat *status, const struct parcel_record *record)
{
    struct first_name *own = must_calloc(1, sizeof *own + packer->path.length + 1);
    own->key = (__typeof__(own->key)){ status->st_dev, status->st_ino, record->user, record->group };
    memcpy(own->path, buffer_text(&packer->path), packer->path.length);
    const struct first_name *first = *(struct first_name **)must_have(tsearch(own, &packer->first_names, by_key));
    if (first == own)
        return NULL; // NOLINT(clang-analyzer-unix.Malloc): the tree has it
    free(own);
    return first->path;
}

static int pack_contents(struct packer *packer, int parent, const char *name, int64_t left, struct error *err)
{
    scoped(fd) int file = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    while (left > 0) {
        const size_t wanted = left < PIECE_SIZE ? (size_t)left : PIECE_SIZE;
        errno = file < 0 ? errno : ENODATA;
        const ssize_t got = file < 0 ? -1 : read(file, buffer_reserve(&packer->waiting, wanted), wanted);
        if (got <= 0)
            return error_errno(err, "read '/%s'", packer->path.data);
        buffer_resize(&packer->waiting, packer->waiting.length + (size_t)got);
        left -= got;
        if (flush(packer, PIECE_SIZE, err) < 0)
            return error_status(err);
    }
    return 0;
}

static int pack_entry(struct packer *packer, int parent, const char *name, int depth, struct error *err);

/* CRI-O mounts these in every container, and the first may hold a node's own keys. Other mounts may be the image's
 * volumes. */
static bool is_runtimes_own(const struct packer *packer)
{
    static const char *const paths[] = { "run/secrets", "run/.containerenv" };
    struct statx status;
    return text_index(packer->path.data, paths, COUNT_OF(paths)) >= 0 &&
           (statx(packer->job->folder, packer->path.data, AT_SYMLINK_NOFOLLOW, 0, &status) < 0 ||
            status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static bool is_left_out(const struct packer *packer)
{
    const char *const *path = packer->job->left_out;
    while (path && *path && !text_equal(*path, packer->path.data))
        path++;
    return (path && *path) || (packer->job->owners == OWNERS_OF_IMAGE && is_runtimes_own(packer));
}

static int pack_folder(struct packer *packer, int parent, const char *name, struct parcel_record record, int depth,
                       struct error *err)
{
    scoped(dir) DIR *folder = dir_open(parent, name);
    if (!folder)
        return error_errno(err, "open '/%s'", buffer_text(&packer->path));
    char mark = 0;
    record.is_opaque = fgetxattr(dirfd(folder), OPAQUE_ATTRIBUTE, &mark, 1) == 1 && mark == 'y';
    put(packer, record, PARCEL_FOLDER, name, "");
    const size_t length = packer->path.length;
    for (const char *child; (child = dir_next(folder));) {
        buffer_printf(&packer->path, "%s%s", length > 0 ? "/" : "", child);
        if (!is_left_out(packer) &&
            (pack_entry(packer, dirfd(folder), child, depth + 1, err) < 0 || flush(packer, PIECE_SIZE, err) < 0))
            return error_status(err);
        buffer_resize(&packer->path, length);
    }
    put(packer, (struct parcel_record){ 0 }, PARCEL_END, "", "");
    return 0;
}

/* Devices and sockets are dropped, as in unpacking. */
static int pack_entry(struct packer *packer, int parent, const char *name, int depth, struct error *err)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(err, "examine '/%s'", buffer_text(&packer->path));
    if (depth > PARCEL_DEPTH_LIMIT)
        return error_set(err, EINVAL, "'/%.200s' lies too deep", buffer_text(&packer->path));
    struct parcel_record record = record_of(packer, &status);
    if (S_ISDIR(status.st_mode))
        return pack_folder(packer, parent, name, record, depth, err);
    const char *first = S_ISREG(status.st_mode) && status.st_nlink > 1 ? earlier_name(packer, &status, &record) : NULL;
    if (first) {
        put(packer, record, PARCEL_LINK, name, first);
    } else if (S_ISREG(status.st_mode)) {
        record.size = status.st_size;
        put(packer, record, PARCEL_FILE, name, "");
        return pack_contents(packer, parent, name, status.st_size, err);
    } else if (S_ISLNK(status.st_mode)) {
        char target[PATH_MAX] = "";
        if (readlinkat(parent, name, target, sizeof target - 1) < 0)
            return error_errno(err, "read the link '/%s'", packer->path.data);
        put(packer, record, PARCEL_SYMLINK, name, target);
    } else if (S_ISFIFO(status.st_mode) || (S_ISCHR(status.st_mode) && status.st_rdev == 0)) {
        put(packer, record, S_ISFIFO(status.st_mode) ? PARCEL_FIFO : PARCEL_WHITEOUT, name, "");
    }
    return 0;
}

int parcel_pack(const struct packing *packing, struct error *err)
{
    scoped(packer) struct packer packer = { .job = packing };
    return pack_entry(&packer, packing->folder, ".", 0, err) < 0 ? error_status(err) : flush(&packer, 0, err);
}
