/* The resident program as a container's first process. Its one argument is its task. */
#pragma once

#include "sandboxes/backends/native/cgroup_homes.h"
#include "sandboxes/backends/native/keeper/keeper.h"

#define CARRIER_NAME "picket-carrier"
#define CARRIER_FOLDER "/given/%zu" /* where each of the runner's folders is bound */

#define BOOT_ID_FILE "/proc/sys/kernel/random/boot_id"
#define USER_NAMESPACE_FILE "/proc/self/ns/user"

/* Reads its orders, and becomes the outpost. */
#define CARRIER_SERVE "serve"
/* Reports what the engine really gave it, in the fields of wire.h, after their length:
 *   the kernel's boot id; its user namespace's inode, uid_map and gid_map;
 *   the version of cgroups; for each controller, whether it can make a cgroup with it;
 *   the device and inode of its one folder, and whether anything is mounted below that.
 * Cgroups count only if the container has the limits below, which shows that they are its own. */
#define CARRIER_SURVEY "survey"

enum { SURVEY_MEMORY = 112 << 20, SURVEY_PROCESSES = 57 };

/* Followed by the description of the root, and then by the warden's stream. */
struct carrier_orders {
    struct id_range ids;
    int64_t memory, processes, cpus, disk;
    size_t root_length;
};

int carrier_main(const char *task);
/* A Pod's carrier shares these. */
int carrier_remount_cgroups(void);
bool carrier_read_exactly(void *out, size_t length);
