/* The runner's side of the native back end is large and has threads and keys, so sandboxes do not descend from it.
 *
 *   runner
 *   └ keeper      one for each image, in the host's namespaces; outlives a killed runner, to remove the cgroups
 *     └ spawner   first process of its own namespaces, so that all below ends with it; holds the image
 *       └ warden  one for each sandbox
 *
 * The keeper's standard input is a socket, on which the runner sends a keeper_setup and then spawn_requests. Each is
 * answered with a keeper_reply. Everything ends when that socket closes. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define KEEPER_NAME "picket-keeper"

/* The host's ids that sandboxes use. */
struct id_range {
    uid_t user;
    gid_t group;
    unsigned count;  /* 1: only the runner's own */
    bool by_helpers; /* through newuidmap and newgidmap */
};

/* Comes with a file that describes the root (see root.h). The run's first keeper then gets its cgroup in each
 * hierarchy. */
struct keeper_setup {
    struct id_range ids;
    char cgroup_name[32];
};

/* Comes with the warden's stream, and then the files that join the sandbox's cgroups. */
struct spawn_request {
    int64_t disk;
    bool layered;
    bool wants_inotify; /* an instance that the keeper makes, which takes root */
};

/* Comes with the warden's pidfd, in answer to a spawn_request. */
struct keeper_reply {
    struct error error; /* its code is 0 on success */
    bool usr_is_read_only;
};

int keeper_main(void);
void keeper_restore_signals(void);
/* Keeps nothing of the runner's but the socket, and returns that. */
int keeper_detach(const char *name);
/* Maps the range from 0, for a child that has just made a user namespace. */
int keeper_map_ids(pid_t spawner, const struct id_range *ids, struct error *err);
/* Each byte that it sends to `keeper` is answered with an inotify instance, if one can be had. */
_Noreturn void spawner_run(int runner, int keeper, const struct id_range *ids, int image);
/* Tells the runner of a failure, and exits. */
_Noreturn void keeper_fail(int runner, const struct error *err);
