/* The resident program in a Pod. Its first argument is its task, and it tells of any failure on its standard error. */
#pragma once

#include "base/hash.h"
#include "sandboxes/backends/container/carrier/carrier.h"

#include <unistd.h>

#define TENANT_NAME "picket-tenant"
#define POD_VOLUME "/picket"
#define POD_PID_FILE POD_VOLUME "/pid" /* the Pod lives while that process does */
#define POD_PIPE "pipe"                /* in the volume: from the image's container to the carrier */
#define POD_CACHE POD_VOLUME "/cache"  /* the node's, if the operator names one */
#define POD_SHELF POD_CACHE "/layers-1"
#define POD_LAYER "root" /* in the shelf's folder for a key */

/* In the init container of a Pod whose node pulls the task's image: makes the pipe, and ends that container. */
#define TENANT_PLANT "plant"
/* In the image's own container, with the agent's user and group: writes its root to the pipe, as a parcel. */
#define TENANT_GIVE "give"
/* In the carrier: sends a greeting, reads its orders, gathers the layers, and becomes the outpost. */
#define TENANT_SERVE "serve"

enum { POD_SILENCE_S = 120 }; /* how long it waits for the runner, until the warden's heartbeat takes over */
enum { POD_PULSE_S = 10 };    /* once it is ready, it writes a zero byte to its standard error this often */

/* The bytes that it sends between its greeting and the warden's stream. */
enum tenant_word {
    TENANT_BUSY = '.',
    TENANT_WANTS = '?', /* the parcel of the layer under way */
    TENANT_HAS = '+',   /* that layer; the next is under way */
    TENANT_READY = '!', /* the sandbox stands, and is shown to be cut off */
};

struct pod_greeting {
    char kernel[72], user_map[512], group_map[512];
    int32_t cgroup_version;
    uint8_t controls[4]; /* for each controller, whether it can make a cgroup with it */
};

struct pod_layer {
    struct digest key; /* of all that decides its contents and owners */
    bool is_pulled;    /* it comes through the pipe */
};

/* Followed by the layers, from the bottom up, and by the description of the root. */
struct pod_orders {
    struct id_range ids;
    int64_t memory, processes, cpus, disk;
    size_t layer_count, root_length;
    bool has_node_cache;
};

int tenant_main(char **arguments);

static inline bool tenant_say(enum tenant_word word)
{
    return write(STDOUT_FILENO, &(char){ (char)word }, 1) == 1;
}
