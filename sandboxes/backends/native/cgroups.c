#include "sandboxes/backends/native/cgroups.h"

#include "base/files.h"
#include "sandboxes/backends/native/cgroup_removal.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUN_PREFIX "picket-"

enum { NAME_DIGITS = 12, CPU_PERIOD_US = 100000, CREATE_TRIES = 8 };

static int lock_folder(int parent, const char *name)
{
    scoped(fd) int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 || flock(folder, LOCK_EX | LOCK_NB) < 0 ? -1 : fd_move(&folder);
}

static bool is_run_name(const char *name)
{
    if (!text_starts_with(name, RUN_PREFIX))
        return false;
    const char *digits = name + strlen(RUN_PREFIX);
    return strlen(digits) == NAME_DIGITS && strspn(digits, "0123456789abcdef") == NAME_DIGITS;
}

static void sweep(DIR *home)
{
    for (const char *name; (name = dir_next(home));) {
        scoped(fd) int abandoned = is_run_name(name) ? lock_folder(dirfd(home), name) : -1;
        if (abandoned >= 0)
            cgroup_remove(dirfd(home), name);
    }
}

static int create_run_folder(const struct cgroup_home *home, const char *name, struct error *err)
{
    scoped(dir) DIR *parent = dir_open(AT_FDCWD, home->path);
    if (!parent)
        return error_errno(err, "open the cgroup '%s'", home->path);
    sweep(parent);
    /* Until it is locked, another run's sweep may take it. */
    for (int i = 0; i < CREATE_TRIES && (mkdirat(dirfd(parent), name, 0755) == 0 || errno == EEXIST); i++) {
        scoped(fd) int folder = lock_folder(dirfd(parent), name);
        if (folder >= 0 && faccessat(folder, "cgroup.procs", F_OK, 0) == 0)
            return cgroup_enable_below(home, folder, err) < 0 ? error_status(err) : fd_move(&folder);
        usleep(1000 << i);
    }
    return error_errno(err, "create a cgroup in '%s'", home->path);
}

int cgroups_open(struct cgroups *cgroups, bool use_version_1, struct error *err)
{
    char digits[NAME_DIGITS + 1];
    random_hex(digits, NAME_DIGITS);
    snprintf(cgroups->name, sizeof cgroups->name, RUN_PREFIX "%s", digits);
    cgroup_homes_find(use_version_1, &cgroups->homes);
    for (size_t i = 0; i < cgroups->homes.count; i++) {
        int folder = create_run_folder(&cgroups->homes.items[i], cgroups->name, err);
        if (folder < 0)
            return folder;
        cgroups->folders.fds[cgroups->folders.count++] = folder;
    }
    return 0;
}

void cgroups_close(struct cgroups *cgroups)
{
    for (size_t i = 0; i < cgroups->homes.count; i++) {
        scoped(fd) int home = open(cgroups->homes.items[i].path, O_PATH | O_CLOEXEC);
        cgroup_remove(home, cgroups->name);
    }
    descriptors_drop(&cgroups->folders);
    cgroup_homes_drop(&cgroups->homes);
}

const struct cgroup_home *cgroups_home_of(const struct cgroups *cgroups, enum controller controller)
{
    for (size_t i = 0; i < cgroups->homes.count; i++)
        if (cgroups->homes.items[i].controls[controller])
            return &cgroups->homes.items[i];
    return NULL;
}

/* The number after `key` in a file of the kernel's, or -1. */
static int64_t read_number(int folder, const char *path, const char *key)
{
    char text[512] = "";
    scoped(fd) int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    const char *found = file < 0 || read(file, text, sizeof text - 1) < 0 ? NULL : strstr(text, key);
    return found ? strtoll(found + strlen(key), NULL, 10) : -1;
}

int64_t cgroups_most_processes(const struct cgroups *cgroups)
{
    const struct cgroup_home *home = cgroups_home_of(cgroups, CONTROLLER_PIDS);
    int64_t most = INT64_MAX;
    scoped(heap) char *folder = must_strdup(home ? home->path : "/");
    while (!text_equal(folder, "/")) {
        scoped(heap) char *path = must_format("%s/pids.max", folder);
        int64_t limit = read_number(AT_FDCWD, path, "");
        most = limit > 0 && limit < most ? limit : most;
        scoped(heap) char *below = folder;
        folder = path_parent(below);
    }
    return most;
}

static int set_number(int cgroup, const char *name, int64_t number, struct error *err)
{
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)number);
    return file_set_value(cgroup, name, text, err);
}

/* Swap would stretch the limit. Its settings are absent where the kernel does not count it. */
static int limit_memory(int cgroup, bool unified, int64_t bytes, struct error *err)
{
    if (set_number(cgroup, unified ? "memory.max" : "memory.limit_in_bytes", bytes, err) < 0)
        return error_status(err);
    int status = unified ? set_number(cgroup, "memory.swap.max", 0, err)
                         : set_number(cgroup, "memory.memsw.limit_in_bytes", bytes, err);
    if (status == -ENOENT)
        return unified ? 0 : set_number(cgroup, "memory.swappiness", 0, err);
    return status;
}

static int limit_cpu(int cgroup, bool unified, int64_t thousandths, struct error *err)
{
    int status = set_number(cgroup, unified ? "cpu.max" : "cpu.cfs_quota_us", thousandths * CPU_PERIOD_US / 1000, err);
    return status == -EINVAL && !unified ? 0 : status; /* version 1 refuses more than a parent has */
}

static int apply_limits(const struct cgroup_home *home, int cgroup, const struct sandbox_plan *plan, struct error *err)
{
    if (home->controls[CONTROLLER_MEMORY] && plan->memory && limit_memory(cgroup, home->unified, plan->memory, err) < 0)
        return error_status(err);
    if (home->controls[CONTROLLER_PIDS] && plan->processes && set_number(cgroup, "pids.max", plan->processes, err) < 0)
        return error_status(err);
    return home->controls[CONTROLLER_CPU] && plan->cpus ? limit_cpu(cgroup, home->unified, plan->cpus, err) : 0;
}

int sandbox_cgroups_create(struct cgroups *run, const struct sandbox_plan *plan, struct sandbox_cgroups *out,
                           struct descriptors *entrances, struct error *err)
{
    out->run = run;
    snprintf(out->name, sizeof out->name, "%u", atomic_fetch_add(&run->sandboxes, 1));
    for (size_t i = 0; i < run->homes.count; i++)
        if (mkdirat(run->folders.fds[i], out->name, 0755) < 0)
            return error_errno(err, "create a cgroup in '%s/%s'", run->homes.items[i].path, run->name);
    return sandbox_cgroups_limit(out, plan, err) < 0 ? error_status(err) : sandbox_cgroups_open(out, entrances, err);
}

int sandbox_cgroups_open(const struct sandbox_cgroups *cgroups, struct descriptors *entrances, struct error *err)
{
    const struct cgroups *run = cgroups->run;
    for (size_t i = 0; i < run->homes.count; i++) {
        const struct cgroup_home *home = &run->homes.items[i];
        /* Moving one thread by `tasks` spares a wait for the whole machine. */
        scoped(heap) char *path = must_format("%s/%s", cgroups->name, home->unified ? "cgroup.procs" : "tasks");
        const int entrance = openat(run->folders.fds[i], path, O_WRONLY | O_CLOEXEC);
        if (entrance < 0)
            return error_errno(err, "open a cgroup in '%s/%s'", home->path, run->name);
        entrances->fds[entrances->count++] = entrance;
    }
    return 0;
}

int sandbox_cgroups_limit(const struct sandbox_cgroups *cgroups, const struct sandbox_plan *plan, struct error *err)
{
    const struct cgroups *run = cgroups->run;
    for (size_t i = 0; i < run->homes.count; i++) {
        scoped(fd) int cgroup = openat(run->folders.fds[i], cgroups->name, O_PATH | O_CLOEXEC);
        if (apply_limits(&run->homes.items[i], cgroup, plan, err) < 0)
            return error_status(err);
    }
    return 0;
}

static int64_t read_counter(const struct sandbox_cgroups *cgroups, const struct cgroup_home *home, const char *file,
                            const char *key)
{
    scoped(heap) char *path = must_format("%s/%s", cgroups->name, file);
    return read_number(cgroups->run->folders.fds[home - cgroups->run->homes.items], path, key);
}

static bool met_own_memory_limit(const struct sandbox_cgroups *cgroups, const struct cgroup_home *home)
{
    if (home->unified)
        return read_counter(cgroups, home, "memory.events", "\noom ") > 0;
    enum { SLACK = 4 << 20 }; /* a charge that is refused may be for a huge page */
    int64_t peak = read_counter(cgroups, home, "memory.max_usage_in_bytes", "");
    int64_t with_swap = read_counter(cgroups, home, "memory.memsw.max_usage_in_bytes", "");
    return (peak > with_swap ? peak : with_swap) >= read_counter(cgroups, home, "memory.limit_in_bytes", "") - SLACK;
}

/* The kernel counts a kill or a refused fork where it falls, even if the limit was that of a cgroup above. */
struct limits_met sandbox_cgroups_limits_met(const struct sandbox_cgroups *cgroups)
{
    const struct cgroup_home *memory = cgroups_home_of(cgroups->run, CONTROLLER_MEMORY);
    const struct cgroup_home *pids = cgroups_home_of(cgroups->run, CONTROLLER_PIDS);
    struct limits_met met = { .refused_forks = pids ? read_counter(cgroups, pids, "pids.events", "max ") : 0 };
    met.processes = !pids || met.refused_forks > 0;
    int64_t peak = pids && met.processes ? read_counter(cgroups, pids, "pids.peak", "") : -1;
    if (peak >= 0 && peak < read_counter(cgroups, pids, "pids.max", ""))
        met.shortage = "processes";
    int64_t kills =
        memory ? read_counter(cgroups, memory, memory->unified ? "memory.events" : "memory.oom_control", "oom_kill ")
               : 0;
    if (kills > 0 && met_own_memory_limit(cgroups, memory))
        met.memory_kills = kills;
    else if (kills > 0)
        met.shortage = "memory";
    return met;
}

bool sandbox_cgroups_are_empty(const struct sandbox_cgroups *cgroups)
{
    const struct cgroup_home *pids = cgroups_home_of(cgroups->run, CONTROLLER_PIDS);
    return pids && read_counter(cgroups, pids, "pids.current", "") == 0;
}

/* The counters and peaks cannot all be reset, and sandbox_cgroups_limits_met would take them for the next sandbox's. */
static bool has_touched_a_limit(const struct sandbox_cgroups *cgroups, const struct sandbox_plan *plan)
{
    const struct cgroup_home *memory = cgroups_home_of(cgroups->run, CONTROLLER_MEMORY);
    const struct cgroup_home *pids = cgroups_home_of(cgroups->run, CONTROLLER_PIDS);
    const struct limits_met met = sandbox_cgroups_limits_met(cgroups);
    return met.refused_forks != 0 || met.memory_kills != 0 || met.shortage || met_own_memory_limit(cgroups, memory) ||
           (plan->processes && read_counter(cgroups, pids, "pids.peak", "") >= plan->processes);
}

/* What is still charged is the kernel's cache of the image, which gives way to whatever needs the room. */
bool sandbox_cgroups_are_as_new(const struct sandbox_cgroups *cgroups, const struct sandbox_plan *plan)
{
    enum { NEGLIGIBLE_SHARE = 256 };
    const struct cgroup_home *memory = cgroups_home_of(cgroups->run, CONTROLLER_MEMORY);
    if (!memory || !sandbox_cgroups_are_empty(cgroups) || has_touched_a_limit(cgroups, plan))
        return false;
    const int64_t held =
        read_counter(cgroups, memory, memory->unified ? "memory.current" : "memory.usage_in_bytes", "");
    return held >= 0 && held <= plan->memory / NEGLIGIBLE_SHARE;
}

bool sandbox_cgroups_remove(const struct sandbox_cgroups *cgroups)
{
    bool removed = true;
    for (size_t i = 0; i < cgroups->run->folders.count; i++)
        removed &= unlinkat(cgroups->run->folders.fds[i], cgroups->name, AT_REMOVEDIR) == 0 || errno == ENOENT;
    return removed;
}
