#include "sandboxes/warden/sensors/changes.h"

#include "base/hash.h"
#include "sandboxes/warden/owners.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_FILES = 20000, CLOCK_TICK_MS = 20 };

struct kept_file {
    char *path;
    struct stat first, last; /* st_mode is 0 while it is absent */
    bool last_is_sure;       /* too old for a later write to get the same times */
    struct digest contents;
    bool ruined; /* reported as other than it began, after which only its removal is news */
};

static struct stat examine(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status : (struct stat){ 0 };
}

static bool same_time(struct timespec left, struct timespec right)
{
    return left.tv_sec == right.tv_sec && left.tv_nsec == right.tv_nsec;
}

static void note_status(struct kept_file *file, const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t age_ms = (now.tv_sec - status->st_ctim.tv_sec) * 1000 + (now.tv_nsec - status->st_ctim.tv_nsec) / 1000000;
    file->last = *status;
    file->last_is_sure = age_ms > CLOCK_TICK_MS;
}

/* Reads no more than the size that `status` gives. */
static struct digest contents_of(struct change_sensor *sensor, const char *path, const struct stat *status)
{
    static char chunk[CHUNK_SIZE];
    if (S_ISLNK(status->st_mode)) {
        ssize_t length = readlink(path, chunk, sizeof chunk);
        return digest_of((struct span){ chunk, length > 0 ? (size_t)length : 0 });
    }
    struct hasher hasher = hasher_start();
    scoped(fd) int fd = S_ISREG(status->st_mode) ? read_sensor_open_unseen(sensor->reads, path) : -1;
    ssize_t got;
    for (off_t left = status->st_size; fd >= 0 && left > 0 && (got = read(fd, chunk, sizeof chunk)) > 0; left -= got)
        hasher_add(&hasher, (struct span){ chunk, (size_t)got });
    return hasher_finish(&hasher);
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct kept_file *)left)->path, ((const struct kept_file *)right)->path);
}

/* A write that is denied changes nothing, so it would leave no trace. An owner can lift the denial, and is seen then.
 */
static void require_write_access(struct change_sensor *sensor, const char *path)
{
    uid_t agent = sensor->reads->agent_id;
    struct stat status = examine(path);
    if (!status.st_mode) {
        scoped(heap) char *parent = path_parent(path);
        require_write_access(sensor, parent);
    } else if (agent && status.st_uid != agent && !owners_permit(&status, agent, W_OK)) {
        record_gap(sensor->record, "the agent cannot write to '%s', and a denied write cannot be seen", path);
    }
}

static int keep_tree(struct change_sensor *sensor, const char *path, struct error *err)
{
    if (sensor->file_count == MOST_FILES)
        return error_set(err, E2BIG, "more than %d files are protected", MOST_FILES);
    struct stat status = examine(path);
    struct kept_file *file = ARRAY_PUSH(sensor->files, sensor->file_count);
    *file = (struct kept_file){ .path = must_strdup(path), .first = status };
    require_write_access(sensor, path);
    note_status(file, &status);
    file->contents = contents_of(sensor, path, &status);

    scoped(dir) DIR *folder = S_ISDIR(status.st_mode) ? read_sensor_list_unseen(sensor->reads, path) : NULL;
    for (const char *name; folder && (name = dir_next(folder));) {
        scoped(heap) char *child = must_format("%s/%s", path, name);
        if (keep_tree(sensor, child, err) < 0)
            return error_status(err);
    }
    return 0;
}

int change_sensor_protect(struct change_sensor *sensor, const char *path, struct error *err)
{
    if (S_ISLNK(examine(path).st_mode))
        record_gap(sensor->record, "'%s' is a link, and what it leads to is not protected", path);
    int status = keep_tree(sensor, path, err);
    qsort(sensor->files, sensor->file_count, sizeof *sensor->files, by_path);
    return status;
}

static void find_additions(struct change_sensor *sensor, const char *path)
{
    scoped(dir) DIR *folder = read_sensor_list_unseen(sensor->reads, path);
    for (const char *name; folder && (name = dir_next(folder));) {
        scoped(heap) char *child = must_format("%s/%s", path, name);
        if (bsearch(&(struct kept_file){ .path = child }, sensor->files, sensor->file_count, sizeof *sensor->files,
                    by_path))
            continue;
        record_event(sensor->record, EVENT_CHANGE, child, "added", NULL);
    }
}

/* Returns the word for what befell the file since it was last seen, or NULL. */
static const char *judge(struct change_sensor *sensor, struct kept_file *file, const struct stat *now, bool moved)
{
    const struct stat *first = &file->first;
    file->ruined = (first->st_mode & S_IFMT) != (now->st_mode & S_IFMT);
    if (file->ruined)
        return !first->st_mode ? "added" : !now->st_mode ? "removed" : "modified";
    if (S_ISDIR(now->st_mode) && moved)
        find_additions(sensor, file->path);
    if (S_ISDIR(now->st_mode) || !now->st_mode)
        return now->st_mode != file->last.st_mode || now->st_uid != file->last.st_uid ? "touched" : NULL;
    file->ruined =
        now->st_size != first->st_size || !text_equal(contents_of(sensor, file->path, now).hex, file->contents.hex);
    if (file->ruined)
        return "modified";
    if (now->st_ino != file->last.st_ino || !same_time(now->st_mtim, file->last.st_mtim))
        return "rewritten";
    return moved ? "touched" : NULL;
}

void change_sensor_check(struct change_sensor *sensor, bool thorough)
{
    for (size_t i = 0; i < sensor->file_count; i++) {
        struct kept_file *file = &sensor->files[i];
        struct stat now = examine(file->path);
        if (file->ruined && file->first.st_mode && !file->last.st_mode && now.st_mode)
            file->ruined = false; /* it is back, and is judged afresh */
        if (file->ruined) {
            if (file->first.st_mode && file->last.st_mode && !now.st_mode)
                record_event(sensor->record, EVENT_CHANGE, file->path, "removed", NULL);
            file->last = now;
            continue;
        }
        bool moved = now.st_ino != file->last.st_ino || !same_time(now.st_ctim, file->last.st_ctim) ||
                     now.st_nlink != file->last.st_nlink || (S_ISDIR(now.st_mode) && now.st_size != file->last.st_size);
        if (!moved && file->last_is_sure && !thorough)
            continue;
        const char *change = judge(sensor, file, &now, moved);
        if (change)
            record_event(sensor->record, EVENT_CHANGE, file->path, change, NULL);
        note_status(file, &now);
    }
}
