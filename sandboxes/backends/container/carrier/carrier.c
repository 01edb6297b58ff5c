#include "sandboxes/backends/container/carrier/carrier.h"

#include "base/files.h"
#include "sandboxes/outpost/outpost.h"
#include "sandboxes/protocol/wire.h"

#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup"

enum { FILE_LIMIT = 1 << 20, PLAIN = MS_NOSUID | MS_NODEV | MS_NOEXEC };

/* Empty if it cannot be read. The caller frees it. */
static char *text_of(const char *path)
{
    struct buffer text = { 0 };
    struct error ignored;
    file_read(AT_FDCWD, path, FILE_LIMIT, &text, &ignored);
    return buffer_release(&text);
}

/* An engine mounts the container's cgroups read-only. In a namespace that starts at them, they can be mounted afresh
 * with none of the host's in view. Returns their version. What fails here shows as a controller that is missing. */
int carrier_remount_cgroups(void)
{
    int version = access(CGROUPS "/cgroup.controllers", F_OK) == 0 ? 2 : 1;
    if (unshare(CLONE_NEWCGROUP) < 0 || umount2(CGROUPS, MNT_DETACH) < 0)
        return version;
    if (mount("cgroups", CGROUPS, version == 2 ? "cgroup2" : "tmpfs", PLAIN, NULL) < 0 || version == 2)
        return version;
    scoped(heap) char *memberships = text_of("/proc/self/cgroup"); /* lines are "ID:CONTROLLERS:PATH" */
    for (char *rest = memberships, *line; (line = strsep(&rest, "\n")) && strsep(&line, ":") && line;) {
        const char *controllers = strsep(&line, ":");
        scoped(heap) char *listed = must_format(",%s,", controllers);
        for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
            scoped(heap) char *word = must_format(",%s,", controller_names[i]);
            scoped(heap) char *folder = must_format(CGROUPS "/%s", controller_names[i]);
            if (strstr(listed, word) && mkdir(folder, 0755) == 0)
                mount("cgroup", folder, "cgroup", PLAIN, controllers);
        }
    }
    return version;
}

static bool setting_is(const char *path, int64_t number)
{
    scoped(heap) char *text = text_of(path);
    return strtoll(text, NULL, 10) == number;
}

static void put_controllers(struct buffer *report, int version)
{
    bool has_memory =
        setting_is(version == 2 ? CGROUPS "/memory.max" : CGROUPS "/memory/memory.limit_in_bytes", SURVEY_MEMORY);
    bool has_pids = setting_is(version == 2 ? CGROUPS "/pids.max" : CGROUPS "/pids/pids.max", SURVEY_PROCESSES);
    const bool is_own[] = {
        [CONTROLLER_MEMORY] = has_memory, [CONTROLLER_PIDS] = has_pids, [CONTROLLER_CPU] = has_memory || has_pids
    };
    struct cgroup_homes homes = { 0 };
    if (is_own[CONTROLLER_CPU])
        cgroup_homes_find(true, &homes);
    wire_put_int(report, version);
    for (size_t controller = 0; controller < CONTROLLER_COUNT; controller++) {
        bool has_home = false;
        for (size_t i = 0; i < homes.count; i++)
            has_home |= homes.items[i].controls[controller];
        wire_put_int(report, has_home && is_own[controller]);
    }
    cgroup_homes_drop(&homes);
}

static void put_file(struct buffer *report, const char *path)
{
    struct stat status = { 0 };
    stat(path, &status);
    wire_put_int(report, (int64_t)status.st_dev);
    wire_put_int(report, (int64_t)status.st_ino);
}

static void put_text(struct buffer *report, const char *path)
{
    scoped(heap) char *text = text_of(path);
    wire_put_text(report, text);
}

static int survey(void)
{
    scoped(buffer) struct buffer report = { 0 };
    put_text(&report, BOOT_ID_FILE);
    put_file(&report, USER_NAMESPACE_FILE);
    put_text(&report, "/proc/self/uid_map");
    put_text(&report, "/proc/self/gid_map");
    put_controllers(&report, carrier_remount_cgroups());
    scoped(heap) char *folder = must_format(CARRIER_FOLDER, (size_t)0), *below = must_format(" %s/", folder);
    scoped(heap) char *mounts = text_of("/proc/self/mountinfo");
    put_file(&report, folder);
    wire_put_int(&report, strstr(mounts, below) != NULL);
    scoped(buffer) struct buffer whole = { 0 };
    wire_put_span(&whole, span_of_buffer(&report));
    /* An engine may drop the output of a container that has exited. */
    char end;
    return fd_write_all(STDOUT_FILENO, span_of_buffer(&whole)) < 0 || read(STDIN_FILENO, &end, 1) != 0;
}

/* Takes no byte more, since the rest is the warden's. */
bool carrier_read_exactly(void *out, size_t length)
{
    for (char *rest = out; length > 0;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, rest, length));
        if (got <= 0)
            return false;
        rest += got;
        length -= (size_t)got;
    }
    return true;
}

static int serve(void)
{
    struct carrier_orders orders;
    carrier_remount_cgroups();
    if (!carrier_read_exactly(&orders, sizeof orders))
        return 1;
    scoped(heap) char *root = must_calloc(orders.root_length, 1);
    if (!carrier_read_exactly(root, orders.root_length))
        return 1;
    return outpost_run(&(struct outpost){ .in = STDIN_FILENO,
                                          .out = STDOUT_FILENO,
                                          .root = { root, orders.root_length },
                                          .ids = orders.ids,
                                          .memory = orders.memory,
                                          .processes = orders.processes,
                                          .cpus = orders.cpus,
                                          .disk = orders.disk });
}

int carrier_main(const char *task)
{
    return text_equal(task, CARRIER_SURVEY) ? survey() : serve();
}
