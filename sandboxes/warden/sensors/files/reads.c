#include "sandboxes/warden/sensors/files/reads.h"

#include "sandboxes/warden/placer.h"

#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WATCHES = 4096, MOST_CLAIMS = 256, ARRIVALS = IN_CREATE | IN_MOVED_TO };

/* In rising order of what is recorded. */
enum interest {
    ARRIVALS_ONLY,
    LISTINGS,   /* of the folder itself, and of git's index, which is a listing too */
    NEIGHBOURS, /* and each command's first open in it of something that is not guarded */
    EVERYTHING,
};

struct read_watch {
    char *path;
    struct stat status;
    enum interest interest;
    uint32_t neighbour_command; /* the last to have opened one */
};

/* An open of the warden's. It is heard once from its inode and once from its folder, and any more are the agent's. */
struct own_open {
    const char *path;
    struct stat status;
    bool heard[2];
};

struct claim {
    char *path;
    pid_t pid;
    struct actor actor;
};

void read_sensor_expect(struct read_sensor *sensor, const char *path, pid_t pid, const struct actor *actor)
{
    if (sensor->claim_count < MOST_CLAIMS)
        *ARRAY_PUSH(sensor->claims, sensor->claim_count) = (struct claim){ must_strdup(path), pid, *actor };
}

void read_sensor_expect_nothing(struct read_sensor *sensor)
{
    while (sensor->claim_count > 0)
        free(sensor->claims[--sensor->claim_count].path);
}

static void drop_claims_of_the_dead(struct read_sensor *sensor)
{
    for (size_t i = sensor->claim_count; i-- > 0;) {
        if (kill(sensor->claims[i].pid, 0) == 0)
            continue;
        free(sensor->claims[i].path);
        sensor->claims[i] = sensor->claims[--sensor->claim_count];
    }
}

/* Of a script and the tool that it runs, the younger is the opener. */
static struct actor opener_of(struct read_sensor *sensor, const char *path)
{
    const struct claim *youngest = NULL;
    for (size_t i = 0; i < sensor->claim_count; i++)
        if (text_equal(sensor->claims[i].path, path) && (!youngest || sensor->claims[i].pid >= youngest->pid))
            youngest = &sensor->claims[i];
    return youngest ? youngest->actor : (struct actor){ 0 };
}

static bool is_guarded(const struct read_sensor *sensor, const char *path)
{
    return text_index(path, (const char *const *)sensor->places, sensor->place_count) >= 0;
}

static void note_arrival(struct read_sensor *sensor, const char *path, bool folder)
{
    for (size_t i = 0; i < sensor->place_count; i++) {
        if (!path_is_within(path, sensor->places[i]) && !path_is_within(sensor->places[i], path))
            continue;
        sensor->stale = true;
        sensor->has_new_folder |= folder;
    }
}

static bool wants_child(const struct read_sensor *sensor, struct read_watch *watch, const char *path)
{
    /* A guarded file that was replaced has no watch of its own until the command ends. */
    if (watch->interest == EVERYTHING || is_guarded(sensor, path) || fnmatch("*/.git/index", path, 0) == 0)
        return true;
    uint32_t command = sensor->record->latest_command;
    if (watch->interest != NEIGHBOURS || watch->neighbour_command == command)
        return false;
    watch->neighbour_command = command;
    return true;
}

static bool is_own(struct own_open *own, const struct read_watch *watch, const char *path, bool child)
{
    struct stat status = watch->status;
    if (!own || own->heard[child])
        return false;
    own->heard[child] =
        text_equal(path, own->path) || ((!child || lstat(path, &status) == 0) && inode_is_same(&status, &own->status));
    return own->heard[child];
}

static void hear(void *context, void *subject, const struct inotify_event *event)
{
    struct read_sensor *sensor = context;
    struct read_watch *watch = subject;
    bool folder = event->mask & IN_ISDIR, child = event->len > 0;
    if (event->mask & IN_IGNORED) {
        free(watch->path);
        free(watch);
        sensor->watch_count--;
        return;
    }
    if (!(event->mask & (ARRIVALS | IN_OPEN)))
        return;
    const char *separator = child && !text_equal(watch->path, "/") ? "/" : "";
    scoped(heap) char *path = must_format("%s%s%s", watch->path, separator, child ? event->name : "");
    if (event->mask & ARRIVALS) {
        note_arrival(sensor, path, folder);
        return;
    }
    sensor->opens_seen++;
    if (is_own(sensor->own, watch, path, child))
        return;
    const struct actor actor = opener_of(sensor, path);
    if (!child || wants_child(sensor, watch, path))
        record_event(sensor->record, folder ? EVENT_LIST : EVENT_OPEN, path, "", &actor);
}

void read_sensor_start(struct read_sensor *sensor, struct inode_watcher *watcher, struct owners owners,
                       enum identity user)
{
    *sensor = (struct read_sensor){ .record = watcher->record,
                                    .watcher = watcher,
                                    .owners = owners,
                                    .agent_id = user == IDENTITY_AGENT ? owners_id(owners, IDENTITY_AGENT) : 0 };
    watcher->listeners[LISTENER_READS].hear = hear;
    watcher->listeners[LISTENER_READS].sensor = sensor;
}

static void on_events(void *context)
{
    struct read_sensor *sensor = context;
    inode_watcher_drain(sensor->watcher);
    if (sensor->has_new_folder)
        read_sensor_catch_up(sensor);
}

void read_sensor_prepare(struct read_sensor *sensor, struct poller *poller)
{
    poller_add(poller, sensor->watcher->inotify, POLLIN, on_events, sensor);
}

static int open_unseen(struct read_sensor *sensor, const char *path, int flags)
{
    scoped(fd) int root = open("/", O_PATH | O_CLOEXEC);
    inode_watcher_drain(sensor->watcher);
    int fd = open_in_root(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | flags);
    struct own_open own = { .path = path };
    if (fd >= 0 && sensor->watch_count > 0 && fstat(fd, &own.status) == 0) {
        sensor->own = &own;
        inode_watcher_drain(sensor->watcher);
        sensor->own = NULL;
    }
    return fd;
}

int read_sensor_open_unseen(struct read_sensor *sensor, const char *path)
{
    return open_unseen(sensor, path, O_NOFOLLOW);
}

DIR *read_sensor_list_unseen(struct read_sensor *sensor, const char *path)
{
    scoped(fd) int fd = open_unseen(sensor, path, O_DIRECTORY);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (folder)
        fd_move(&fd);
    return folder;
}

/* Returns 1 if the inode was not watched before. */
static int add_watch(struct read_sensor *sensor, const char *path, enum interest interest, struct error *err)
{
    if (sensor->watch_count == MOST_WATCHES)
        return error_set(err, E2BIG, "more than %d files and folders would have to be watched", MOST_WATCHES);
    uint32_t events = ARRIVALS | (interest == ARRIVALS_ONLY ? 0 : IN_OPEN);
    struct inode_watch *inode = inode_watcher_add(sensor->watcher, path, events, err);
    if (!inode)
        return error_status(err);
    struct read_watch *watch = inode->subjects[LISTENER_READS];
    bool is_new = !watch;
    if (is_new) {
        watch = inode->subjects[LISTENER_READS] = must_calloc(1, sizeof *watch);
        watch->path = must_strdup(path);
        stat(path, &watch->status);
        sensor->watch_count++;
    }
    watch->interest = interest > watch->interest ? interest : watch->interest;
    return is_new;
}

/* The kernel reports no open that it denies, so a try at such a path would leave no trace. */
static void require_access(struct read_sensor *sensor, const char *path, mode_t access)
{
    struct stat status;
    if (!sensor->agent_id || stat(path, &status) < 0 ||
        owners_permit(sensor->owners, &status, sensor->agent_id, access))
        return;
    record_gap(sensor->record, "'%s' is closed to the agent, and a denied open cannot be seen", path);
}

/* To follow it could make a file of the image a forbidden one. */
static void note_link(struct read_sensor *sensor, const char *path, const char *place)
{
    scoped(heap) char *target = realpath(path, NULL);
    if (target && !path_is_within(target, place))
        record_gap(sensor->record, "'%s' is a link, and what it leads to is not watched", path);
}

/* An overlay gives each name of an image's file an inode of its own, so a watch hears only one of them. */
static void note_other_names(struct read_sensor *sensor, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 1 &&
        layers_leave_to_image(sensor->layers, path))
        record_gap(sensor->record, "'%s' has another name in the image, which is not watched", path);
}

static void note_socket(struct read_sensor *sensor, const char *path, const struct stat *status)
{
    if (S_ISSOCK(status->st_mode) && !sensor->record->open &&
        text_index(path, (const char *const *)sensor->sockets, sensor->socket_count) < 0)
        *ARRAY_PUSH(sensor->sockets, sensor->socket_count) = must_strdup(path);
}

/* Each file has a watch of its own, which follows it when it is moved or linked elsewhere. So only a new file in a
 * folder that was `unheard` can have been read unseen, and it is a secret only if someone but the agent made it. */
static int guard_tree(struct read_sensor *sensor, const char *path, const char *place, bool unheard, struct error *err)
{
    int is_new = add_watch(sensor, path, EVERYTHING, err);
    if (is_new < 0)
        return err->code == ENOENT && sensor->record->open ? 0 : is_new;
    require_access(sensor, path, R_OK);
    if (is_new)
        note_other_names(sensor, path);
    scoped(dir) DIR *folder = read_sensor_list_unseen(sensor, path);
    if (folder)
        require_access(sensor, path, X_OK);
    else if (is_new && unheard && sensor->has_company)
        record_gap(sensor->record, "'%s' came in a new folder, and its first reads may have been missed", path);
    for (const char *name; folder && (name = dir_next(folder));) {
        struct stat status = { 0 };
        scoped(heap) char *child = must_format("%s/%s", path, name);
        if (lstat(child, &status) == 0 && S_ISLNK(status.st_mode))
            note_link(sensor, child, place);
        note_socket(sensor, child, &status);
        if ((S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) && guard_tree(sensor, child, place, is_new, err) < 0)
            return error_status(err);
    }
    return 0;
}

/* Every folder above a place is watched too, for whatever takes the place of the next one down. Returns 1 if the
 * folder that holds `path` was not watched before. */
static int guard_way(struct read_sensor *sensor, const char *path, enum interest interest, struct error *err)
{
    scoped(heap) char *folder = path_parent(path);
    enum interest further = interest == NEIGHBOURS ? LISTINGS : ARRIVALS_ONLY;
    if (!text_equal(folder, "/") && guard_way(sensor, folder, further, err) < 0)
        return error_status(err);
    return add_watch(sensor, folder, interest, err);
}

static int guard_place(struct read_sensor *sensor, const char *place, struct error *err)
{
    int is_new = guard_way(sensor, place, NEIGHBOURS, err);
    return is_new < 0 ? is_new : guard_tree(sensor, place, place, is_new, err);
}

void read_sensor_catch_up(struct read_sensor *sensor)
{
    inode_watcher_drain(sensor->watcher);
    drop_claims_of_the_dead(sensor);
    if (!sensor->stale)
        return;
    sensor->stale = sensor->has_new_folder = false;
    struct error err;
    for (size_t i = 0; i < sensor->place_count; i++)
        if (guard_place(sensor, sensor->places[i], &err) < 0 && err.code != ENOENT)
            record_gap(sensor->record, "%s", err.text);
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

void read_sensor_heed(struct read_sensor *sensor, const char *path)
{
    struct error err;
    if (add_watch(sensor, path, LISTINGS, &err) < 0 && err.code != ENOENT)
        record_gap(sensor->record, "%s", err.text);
}

static int self_test(struct read_sensor *sensor, const char *path, struct error *err)
{
    inode_watcher_drain(sensor->watcher);
    unsigned before = sensor->opens_seen;
    scoped(fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open '%s' to test its watch", path);
    inode_watcher_drain(sensor->watcher);
    return sensor->opens_seen > before ? 0 : error_set(err, EIO, "the watch on '%s' failed its self-test", path);
}

void read_sensor_guard(struct read_sensor *sensor, const char *path)
{
    struct error err;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISSOCK(status.st_mode)) {
        note_socket(sensor, path, &status);
        return;
    }
    *ARRAY_PUSH(sensor->places, sensor->place_count) = must_strdup(path);
    note_folders_above(sensor, path);
    if (guard_place(sensor, path, &err) < 0 || self_test(sensor, path, &err) < 0)
        record_gap(sensor->record, "%s", err.text);
}
