/* A run's cgroups, and below them one for each sandbox. */
#pragma once

#include "sandboxes/backend.h"
#include "sandboxes/backends/native/cgroup_homes.h"
#include "sandboxes/protocol/descriptors.h"

#include <stdatomic.h>

struct cgroups {
    struct cgroup_homes homes;
    char name[32];
    struct descriptors folders; /* the run's, in each home; locked while the run lives */
    atomic_uint sandboxes;
};

struct sandbox_cgroups {
    const struct cgroups *run;
    char name[16];
};

/* Also removes those of dead runs. A host with no cgroups to give is no failure. */
int cgroups_open(struct cgroups *cgroups, bool use_version_1, struct error *err);
void cgroups_close(struct cgroups *cgroups);
const struct cgroup_home *cgroups_home_of(const struct cgroups *cgroups, enum controller controller); /* or NULL */
const char *cgroup_remedy(enum controller controller); /* how to get one, for `picket doctor` */
/* The tightest pids.max above the run's cgroup. */
int64_t cgroups_most_processes(const struct cgroups *cgroups);

/* Adds the files that join them to `entrances`. Remove them even after a failure. */
int sandbox_cgroups_create(struct cgroups *run, const struct sandbox_plan *plan, struct sandbox_cgroups *out,
                           struct descriptors *entrances, struct error *err);
/* Adds those files again, for a later sandbox. */
int sandbox_cgroups_open(const struct sandbox_cgroups *cgroups, struct descriptors *entrances, struct error *err);
/* For those that were created before the limits were known. */
int sandbox_cgroups_limit(const struct sandbox_cgroups *cgroups, const struct sandbox_plan *plan, struct error *err);
struct limits_met sandbox_cgroups_limits_met(const struct sandbox_cgroups *cgroups);
/* False too where that cannot be told. */
bool sandbox_cgroups_are_empty(const struct sandbox_cgroups *cgroups);
/* Would another sandbox fare in them as in new ones? `plan` has their limits. */
bool sandbox_cgroups_are_as_new(const struct sandbox_cgroups *cgroups, const struct sandbox_plan *plan);
/* Returns false while processes are still inside. */
bool sandbox_cgroups_remove(const struct sandbox_cgroups *cgroups);
