/* What back ends share of meeting a task's needs. */
#pragma once

#include "sandboxes/backends/native/cgroups.h"

/* Adds to what is approximated. */
PRINTF_LIKE(2) void plan_note(struct sandbox_plan *plan, const char *format, ...);
int plan_refuse_limit(const char *limit, struct error *err);
/* Plans memory and disk together, for files that live in memory and count against that limit too. `cgroups` is
 * NULL where they are a guest's, which lacks none. */
int plan_space(const struct cgroups *cgroups, const struct sandbox_needs *needs, struct sandbox_plan *plan,
               struct error *err);
/* Plans processes and cpus. */
int plan_processes(const struct cgroups *cgroups, unsigned id_count, const struct sandbox_needs *needs,
                   struct sandbox_plan *plan, struct error *err);
/* Refuses what the range of ids cannot keep apart. `why_one_id` is read only if `id_count` is 1. */
int plan_owners(unsigned id_count, const char *why_one_id, const struct sandbox_needs *needs, struct sandbox_plan *plan,
                struct error *err);
/* See sandbox_host_capacity. */
size_t plan_capacity(const struct cgroups *cgroups, size_t processes_each, const char **cause);
/* How many sandboxes can have an inotify instance of one user's. */
size_t plan_most_watchers(void);
