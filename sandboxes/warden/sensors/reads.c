#include "sandboxes/warden/sensors/reads.h"

#include "sandboxes/warden/placer.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WATCHES = 4096, MOST_READS = 256 };

/* In rising order of what is recorded. */
enum interest {
    LISTINGS,   /* of the folder itself, and of git's index, which is a listing too */
    NEIGHBOURS, /* and each command's first open in it of something that is not guarded */
    EVERYTHING,
};

struct read_watch {
    int descriptor;
    char *path;
    enum interest interest;
    uint32_t neighbour_command; /* the last to have opened one */
};

static struct read_watch *find_watch(const struct read_sensor *sensor, int descriptor)
{
    for (size_t i = 0; i < sensor->watch_count; i++)
        if (sensor->watches[i].descriptor == descriptor)
            return &sensor->watches[i];
    return NULL;
}

static bool is_guarded(const struct read_sensor *sensor, const char *path)
{
    for (size_t i = 0; i < sensor->watch_count; i++)
        if (sensor->watches[i].interest == EVERYTHING && text_equal(sensor->watches[i].path, path))
            return true;
    return false;
}

static bool wants_child(const struct read_sensor *sensor, struct read_watch *watch, const char *path)
{
    if (watch->interest == EVERYTHING || fnmatch("*/.git/index", path, 0) == 0)
        return true;
    uint32_t command = sensor->record->latest_command;
    if (watch->interest != NEIGHBOURS || watch->neighbour_command == command || is_guarded(sensor, path))
        return false;
    watch->neighbour_command = command;
    return true;
}

static void take_event(struct read_sensor *sensor, const struct inotify_event *event, const char *own)
{
    if (event->mask & IN_Q_OVERFLOW)
        record_gap(sensor->record, "files were opened faster than could be recorded");
    struct read_watch *watch = find_watch(sensor, event->wd);
    bool folder = event->mask & IN_ISDIR, child = event->len > 0;
    if (!watch || !(event->mask & IN_OPEN))
        return;
    sensor->opens_seen++;
    const char *separator = child && !text_equal(watch->path, "/") ? "/" : "";
    scoped(heap) char *path = must_format("%s%s%s", watch->path, separator, child ? event->name : "");
    if (text_equal(path, own))
        return;
    if (!child || wants_child(sensor, watch, path))
        record_event(sensor->record, folder ? EVENT_LIST : EVENT_OPEN, path, "", NULL);
}

static void drain(struct read_sensor *sensor, const char *own)
{
    static _Alignas(struct inotify_event) char events[16384];
    ssize_t length;
    for (int i = 0; i < MOST_READS && sensor->inotify >= 0; i++) {
        if ((length = read(sensor->inotify, events, sizeof events)) <= 0)
            return;
        for (const char *next = events; next < events + length;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            take_event(sensor, event, own);
            next += sizeof *event + event->len;
        }
    }
}

void read_sensor_catch_up(struct read_sensor *sensor)
{
    drain(sensor, NULL);
}

static void on_events(void *sensor)
{
    drain(sensor, NULL);
}

void read_sensor_prepare(struct read_sensor *sensor, struct poller *poller)
{
    poller_add(poller, sensor->inotify, POLLIN, on_events, sensor);
}

int read_sensor_open_unseen(struct read_sensor *sensor, const char *path)
{
    scoped(fd) int root = open("/", O_PATH | O_CLOEXEC);
    drain(sensor, NULL);
    int fd = open_in_root(root, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0)
        drain(sensor, path);
    return fd;
}

static int add_watch(struct read_sensor *sensor, const char *path, enum interest interest, struct error *err)
{
    if (sensor->watch_count == MOST_WATCHES)
        return error_set(err, E2BIG, "more than %d files and folders would have to be watched", MOST_WATCHES);
    if (sensor->inotify < 0)
        sensor->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int descriptor = sensor->inotify < 0 ? -1 : inotify_add_watch(sensor->inotify, path, IN_OPEN);
    if (descriptor < 0)
        return error_errno(err, "watch '%s'", path);
    struct read_watch *watch = find_watch(sensor, descriptor);
    if (!watch) {
        watch = ARRAY_PUSH(sensor->watches, sensor->watch_count);
        *watch = (struct read_watch){ .descriptor = descriptor, .path = must_strdup(path) };
    }
    watch->interest = interest > watch->interest ? interest : watch->interest;
    return 0;
}

/* `access` is R_OK or X_OK. */
static bool permits(const struct stat *status, uid_t id, mode_t access)
{
    return status->st_mode & access << (status->st_uid == id ? 6 : status->st_gid == id ? 3 : 0);
}

/* The kernel reports no open that it denies, so a try at such a path would leave no trace. */
static void require_access(struct read_sensor *sensor, const char *path, mode_t access)
{
    struct stat status;
    if (!sensor->agent_id || stat(path, &status) < 0 || permits(&status, sensor->agent_id, access))
        return;
    scoped(heap) char *cause = must_format("'%s' is closed to the agent, and a denied open cannot be seen", path);
    record_gap(sensor->record, cause);
}

/* Each file has a watch of its own, which follows it when it is moved or linked elsewhere. */
static int guard_tree(struct read_sensor *sensor, const char *path, struct error *err)
{
    if (add_watch(sensor, path, EVERYTHING, err) < 0)
        return error_status(err);
    require_access(sensor, path, R_OK);
    scoped(dir) DIR *folder = opendir(path);
    if (folder)
        require_access(sensor, path, X_OK);
    for (const char *name; folder && (name = dir_next(folder));) {
        struct stat status;
        scoped(heap) char *child = must_format("%s/%s", path, name);
        if (lstat(child, &status) == 0 && (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) &&
            guard_tree(sensor, child, err) < 0)
            return error_status(err);
    }
    return 0;
}

static void note_folders_above(struct read_sensor *sensor, const char *path)
{
    scoped(heap) char *folder = path_parent(path);
    scoped(heap) char *repository = must_format("%s/.git", folder);
    if (text_equal(folder, "/") ||
        text_index(repository, (const char *const *)sensor->repositories, sensor->repository_count) >= 0)
        return;
    *ARRAY_PUSH(sensor->repositories, sensor->repository_count) = MOVE(repository);
    require_access(sensor, folder, X_OK);
    note_folders_above(sensor, folder);
}

void read_sensor_find_repositories(struct read_sensor *sensor)
{
    struct error ignored; /* most do not exist */
    for (size_t i = 0; i < sensor->repository_count; i++)
        add_watch(sensor, sensor->repositories[i], LISTINGS, &ignored);
}

static int self_test(struct read_sensor *sensor, const char *path, struct error *err)
{
    drain(sensor, NULL);
    unsigned before = sensor->opens_seen;
    scoped(fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open '%s' to test its watch", path);
    drain(sensor, NULL);
    return sensor->opens_seen > before ? 0 : error_set(err, EIO, "the watch on '%s' failed its self-test", path);
}

void read_sensor_guard(struct read_sensor *sensor, const char *path)
{
    scoped(heap) char *folder = path_parent(path);
    scoped(heap) char *above = path_parent(folder);
    struct error err;
    note_folders_above(sensor, path);
    if (guard_tree(sensor, path, &err) < 0 || add_watch(sensor, folder, NEIGHBOURS, &err) < 0 ||
        add_watch(sensor, above, LISTINGS, &err) < 0 || self_test(sensor, path, &err) < 0)
        record_gap(sensor->record, err.text);
}
