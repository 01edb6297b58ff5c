/* The cgroups and the warden of one sandbox. To remove a memory cgroup, the kernel visits every file system of every
 * other sandbox, so the cgroups of one that has ended are kept for a later one with the same limits. */
#pragma once

#include "sandboxes/backends/native/cgroups.h"

#include <pthread.h>
#include <sys/queue.h>

struct box {
    struct boxes *boxes;
    struct sandbox_cgroups cgroups;
    int64_t memory, processes, cpus;
    int warden; /* a pidfd, or -1 */
    TAILQ_ENTRY(box) queue;
};

struct boxes {
    struct cgroups *run;
    pthread_mutex_t lock;
    TAILQ_HEAD(, box) spare; /* the oldest first */
};

void boxes_open(struct boxes *boxes, struct cgroups *run);
/* The spare cgroups are left to go with the run's. */
void boxes_close(struct boxes *boxes);

/* Gives one with no warden yet, and adds the files that join its cgroups to `entrances`. */
int box_take(struct boxes *boxes, const struct sandbox_plan *plan, struct box **out, struct descriptors *entrances,
             struct error *err);
/* Kills its warden, and returns once no process is left in its cgroups. */
void box_give_back(struct box *box);
