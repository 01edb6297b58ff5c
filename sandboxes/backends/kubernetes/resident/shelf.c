#include "sandboxes/backends/kubernetes/resident/shelf.h"

#include "base/clock.h"
#include "base/files.h"
#include "sandboxes/backends/kubernetes/resident/parcel.h"
#include "sandboxes/warden/privileges.h"

#include <ftw.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

enum { BUSY_EVERY_MS = 10000, LOCK_POLL_MS = 200, OPEN_FOLDERS = 32, KEPT_S = 7 * 24 * 3600, NO_PARCEL = -1 };

/* Beside a layer. Pods that use it share the lock, whose time is that of the last use. It is never removed. */
#define LOCK_ENDING ".lock"
#define DRAFT_ENDING ".draft"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int fill_draft(int draft, int from, bool must_last, struct error *err)
{
    static struct parcel_source source;
    source.fd = from;
    source.silence_ms = POD_SILENCE_S * 1000;
    umask(0);
    if (privileges_become(0) < 0 || fchdir(draft) < 0)
        return error_errno(err, "take the sandbox's ids");
    nftw(POD_LAYER, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS); /* what a Pod that was cut off left */
    if (from == NO_PARCEL)
        return 0;
    if (parcel_unpack(&source, draft, POD_LAYER, err) < 0)
        return error_status(err);
    return must_last && syncfs(draft) < 0 ? error_errno(err, "write the node's cache") : 0;
}

static int attend(int gate, struct error *err)
{
    while (poll(&(struct pollfd){ .fd = gate, .events = POLLIN }, 1, BUSY_EVERY_MS) == 0)
        if (!tenant_say(TENANT_BUSY))
            return error_errno(err, "answer the runner");
    if (read(gate, err, sizeof *err) != sizeof *err)
        return error_set(err, EIO, "the process that unpacked it was killed");
    return err->code ? error_status(err) : 0;
}

/* As root of the sandbox's ids only, which can give files their owners, and is nobody on the node. */
static int fill_as_owner(const struct pod_orders *orders, int draft, int from, struct error *err)
{
    int gate[2];
    const pid_t child =
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) < 0 ? -1 : privileges_fork(CLONE_NEWUSER, NULL);
    if (child < 0)
        return error_errno(err, "create a user namespace, which the node's user.max_user_namespaces must allow");
    if (child == 0) {
        char ids_are_mapped;
        close(gate[1]);
        if (read(gate[0], &ids_are_mapped, 1) == 1 && fill_draft(draft, from, orders->has_node_cache, err) == 0)
            *err = (struct error){ 0 };
        _exit(write(gate[0], err, sizeof *err) < 0);
    }
    close(gate[0]);
    scoped(fd) int near_end = gate[1];
    scoped(heap) char *process = must_format("/proc/%d", child);
    if (privileges_map_ids(process, 0, orders->ids.user, orders->ids.group, orders->ids.count, err) < 0)
        return error_wrap(err, "map the sandbox's ids");
    if (write(near_end, "", 1) != 1)
        return error_errno(err, "release a child");
    if (attend(near_end, err) < 0)
        return error_status(err);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return 0;
}

static int fetch(const struct pod_orders *orders, const struct pod_layer *layer, const char *place, struct error *err)
{
    scoped(heap) char *path = must_format("%s" DRAFT_ENDING, place);
    mkdir(path, 0700);
    scoped(fd) int draft = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (draft < 0 || fchmod(draft, 0777) < 0) /* the shelf is closed to all but root */
        return error_errno(err, "create '%s'", path);
    scoped(fd) int from =
        layer->is_pulled ? open(POD_VOLUME "/" POD_PIPE, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : dup(STDIN_FILENO);
    if (from < 0 || (!layer->is_pulled && !tenant_say(TENANT_WANTS)))
        return error_errno(err, "ask for it");
    if (fill_as_owner(orders, draft, from, err) < 0)
        return error_status(err);
    return rename(path, place) < 0 ? error_errno(err, "create '%s'", place) : 0;
}

/* Returns 1 if it had to be fetched. The lock is left open. */
static int hold(const struct pod_orders *orders, const struct pod_layer *layer, struct error *err)
{
    scoped(heap) char *place = must_format(POD_SHELF "/%s", layer->key.hex),
                      *path = must_format("%s" LOCK_ENDING, place);
    const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || futimens(lock, NULL) < 0)
        return error_errno(err, "open '%s'", path);
    for (bool has_fetched = false;;) {
        if (flock(lock, LOCK_SH | LOCK_NB) == 0 && access(place, F_OK) == 0)
            return has_fetched;
        if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
            if ((has_fetched = access(place, F_OK) < 0) && fetch(orders, layer, place, err) < 0)
                return error_status(err);
            continue;
        }
        if (errno != EWOULDBLOCK || flock(lock, LOCK_UN) < 0 || !tenant_say(TENANT_BUSY))
            return error_errno(err, "lock '%s'", path);
        clock_sleep_ms(LOCK_POLL_MS);
    }
}

/* It becomes a draft first, so that a Pod that is cut off here leaves no half of a layer in use. */
static void discard(const struct pod_orders *orders, const char *place)
{
    struct error ignored; /* a later Pod will try again */
    scoped(heap) char *path = must_format("%s" DRAFT_ENDING, place);
    if (rename(place, path) < 0 && errno != ENOENT)
        return;
    scoped(fd) int draft = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (draft >= 0 && syncfs(draft) == 0 && fill_as_owner(orders, draft, NO_PARCEL, &ignored) == 0)
        rmdir(path);
}

static void prune(const struct pod_orders *orders)
{
    scoped(dir) DIR *names = opendir(POD_SHELF);
    for (const char *name; names && (name = dir_next(names));) {
        if (!text_equal(strchr(name, '.'), LOCK_ENDING))
            continue;
        scoped(heap) char *place = must_format(POD_SHELF "/%.*s", (int)strcspn(name, "."), name);
        scoped(fd) int lock = openat(dirfd(names), name, O_RDWR | O_CLOEXEC);
        struct stat status;
        if (fstat(lock, &status) == 0 && time(NULL) - status.st_mtime > KEPT_S && flock(lock, LOCK_EX | LOCK_NB) == 0 &&
            tenant_say(TENANT_BUSY))
            discard(orders, place);
    }
}

/* A layer is trusted by its name, and holds set-id programs and folders that anyone may write to. */
static int open_shelf(struct error *err)
{
    struct stat status;
    if (folder_create(AT_FDCWD, POD_SHELF, 0700, err) < 0)
        return error_status(err);
    if (lstat(POD_SHELF, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & (S_IRWXG | S_IRWXO))
        return error_set(err, EPERM, "'%s' in the node's cache is not root's alone, so it cannot be trusted; remove it",
                         path_name(POD_SHELF));
    return 0;
}

int shelf_stock(const struct pod_orders *orders, const struct pod_layer *layers, struct error *err)
{
    bool has_grown = false;
    if (open_shelf(err) < 0)
        return error_status(err);
    for (size_t i = 0; i < orders->layer_count; i++) {
        const int status = hold(orders, &layers[i], err);
        if (status < 0)
            return error_wrap(err, "unpack layer %zu", i + 1);
        has_grown |= status > 0;
        tenant_say(TENANT_HAS);
    }
    if (has_grown)
        prune(orders);
    return 0;
}
