/* Finds where this process may make cgroups, under version 1, version 2, or both at once. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum controller { CONTROLLER_MEMORY, CONTROLLER_PIDS, CONTROLLER_CPU, CONTROLLER_COUNT };
extern const char *const controller_names[CONTROLLER_COUNT];

/* A cgroup below which we can make our own, in one hierarchy. */
struct cgroup_home {
    char *path;
    bool unified;
    bool controls[CONTROLLER_COUNT];
    bool stepped_aside; /* this process moved out of it into a leaf, as version 2 demands */
};

struct cgroup_homes {
    struct cgroup_home items[CONTROLLER_COUNT];
    size_t count;
};

void cgroup_homes_find(bool use_version_1, struct cgroup_homes *out);
void cgroup_homes_drop(struct cgroup_homes *homes);
/* Lets the children of a version 2 cgroup use the home's controllers. */
int cgroup_enable_below(const struct cgroup_home *home, int cgroup, struct error *err);

/* The folder of this process's cgroup, given /proc/self/cgroup and /proc/self/mountinfo; NULL if it is not mounted.
 * `controller` is NULL for version 2. The caller frees it. */
char *cgroup_locate(const char *memberships, const char *mounts, const char *controller);
