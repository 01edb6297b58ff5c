#include "sandboxes/backends/native/cgroup_homes.h"

#include "base/files.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define RUNNER_LEAF "picket"

enum { PROC_FILE_LIMIT = 16 << 20 };

const char *const controller_names[CONTROLLER_COUNT] = { "memory", "pids", "cpu" };

static bool list_has(const char *list, const char *word)
{
    for (size_t length; *list; list += length + (list[length] != '\0'))
        if (span_equal((struct span){ list, length = strcspn(list, ", \n") }, span_of(word)))
            return true;
    return false;
}

/* Lines are "ID:CONTROLLERS:PATH". */
static char *membership(const char *memberships, const char *controller)
{
    scoped(heap) char *copy = must_strdup(memberships);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (controller ? list_has(controllers, controller) : !*controllers))
            return must_strdup(line);
    }
    return NULL;
}

/* Lines are "ID PARENT DEVICE ROOT FOLDER OPTIONS... - TYPE SOURCE OPTIONS". */
char *cgroup_locate(const char *memberships, const char *mounts, const char *controller)
{
    scoped(heap) char *path = membership(memberships, controller);
    scoped(heap) char *copy = must_strdup(mounts);
    for (char *rest = copy, *line; path && (line = strsep(&rest, "\n"));) {
        const char *kind = strstr(line, controller ? " - cgroup " : " - cgroup2 ");
        if (!kind || (controller && !list_has(strrchr(kind, ' '), controller)))
            continue;
        const char *fields[5];
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strsep(&line, " ");
        if (!fields[4] || !path_is_within(path, fields[3]) || text_starts_with(path, "/.."))
            continue;
        const char *below = path + (text_equal(fields[3], "/") ? 0 : strlen(fields[3]));
        return must_format("%s%s", fields[4], text_equal(below, "/") ? "" : below);
    }
    return NULL;
}

static char *read_setting(const char *cgroup, const char *name)
{
    scoped(heap) char *path = must_format("%s/%s", cgroup, name);
    struct buffer text = { 0 };
    struct error ignored;
    file_read(AT_FDCWD, path, PROC_FILE_LIMIT, &text, &ignored);
    return buffer_release(&text);
}

/* Returns whether the home has any controller that sandboxes need a cgroup for. */
static bool take_controllers(struct cgroup_home *home, const char *setting)
{
    scoped(heap) char *listed = read_setting(home->path, setting);
    for (size_t i = 0; i < CONTROLLER_COUNT; i++)
        home->controls[i] = list_has(listed, controller_names[i]);
    return home->controls[CONTROLLER_MEMORY] || home->controls[CONTROLLER_PIDS];
}

static int switch_controllers(const struct cgroup_home *home, int cgroup, char sign, struct error *err)
{
    scoped(buffer) struct buffer request = { 0 };
    for (size_t i = 0; i < CONTROLLER_COUNT; i++)
        if (home->controls[i])
            buffer_printf(&request, "%c%s ", sign, controller_names[i]);
    return file_set_value(cgroup, "cgroup.subtree_control", buffer_text(&request), err);
}

int cgroup_enable_below(const struct cgroup_home *home, int cgroup, struct error *err)
{
    return home->unified ? switch_controllers(home, cgroup, '+', err) : 0;
}

static void step_back(const struct cgroup_home *home)
{
    struct error ignored; /* a delegated cgroup goes with its scope in any case */
    scoped(fd) int cgroup = open(home->path, O_PATH | O_CLOEXEC);
    switch_controllers(home, cgroup, '-', &ignored);
    file_set_value(cgroup, "cgroup.procs", "0", &ignored);
    unlinkat(cgroup, RUNNER_LEAF, AT_REMOVEDIR);
}

/* A cgroup that holds only this process was made for it, so we may rearrange it. */
static bool step_aside(struct cgroup_home *home)
{
    scoped(heap) char *members = read_setting(home->path, "cgroup.procs");
    scoped(heap) char *only_us = must_format("%d\n", getpid());
    scoped(fd) int cgroup = open(home->path, O_PATH | O_CLOEXEC);
    if (!text_equal(members, only_us) || !take_controllers(home, "cgroup.controllers") ||
        mkdirat(cgroup, RUNNER_LEAF, 0755) < 0)
        return false;
    struct error ignored;
    home->stepped_aside = file_set_value(cgroup, RUNNER_LEAF "/cgroup.procs", "0", &ignored) == 0 &&
                          cgroup_enable_below(home, cgroup, &ignored) == 0;
    if (!home->stepped_aside)
        step_back(home);
    return home->stepped_aside;
}

static bool is_ours_to_use(const char *cgroup)
{
    struct statfs system;
    scoped(heap) char *members = must_format("%s/cgroup.procs", cgroup);
    return statfs(cgroup, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC && access(cgroup, W_OK) == 0 &&
           access(members, W_OK) == 0;
}

/* Our own cgroup if it can be had; else the nearest above it that is ours and already hands controllers down. */
static bool settle_unified(struct cgroup_home *home)
{
    if (is_ours_to_use(home->path) && step_aside(home))
        return true;
    while (is_ours_to_use(home->path)) {
        if (take_controllers(home, "cgroup.subtree_control"))
            return true;
        scoped(heap) char *child = home->path;
        home->path = path_parent(child);
    }
    return false;
}

static void add_version_1(struct cgroup_homes *homes, const char *path, enum controller controller)
{
    size_t index = 0;
    while (index < homes->count && !text_equal(homes->items[index].path, path))
        index++;
    if (index == homes->count)
        homes->items[homes->count++] = (struct cgroup_home){ .path = must_strdup(path) };
    homes->items[index].controls[controller] = true;
}

void cgroup_homes_find(bool use_version_1, struct cgroup_homes *out)
{
    *out = (struct cgroup_homes){ 0 };
    scoped(heap) char *memberships = read_setting("/proc/self", "cgroup");
    scoped(heap) char *mounts = read_setting("/proc/self", "mountinfo");
    for (enum controller controller = 0; use_version_1 && controller < CONTROLLER_COUNT; controller++) {
        scoped(heap) char *path = cgroup_locate(memberships, mounts, controller_names[controller]);
        if (path && access(path, W_OK) == 0)
            add_version_1(out, path, controller);
    }
    struct cgroup_home unified = { .path = cgroup_locate(memberships, mounts, NULL), .unified = true };
    if (unified.path && out->count < CONTROLLER_COUNT && settle_unified(&unified))
        out->items[out->count++] = unified;
    else
        free(unified.path);
}

void cgroup_homes_drop(struct cgroup_homes *homes)
{
    while (homes->count > 0) {
        struct cgroup_home *home = &homes->items[--homes->count];
        if (home->stepped_aside)
            step_back(home);
        free(home->path);
    }
}
