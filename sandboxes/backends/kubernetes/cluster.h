/* A run's Pods: making them, waiting for them, and seeing that none is left. Threads share it. */
#pragma once

#include "sandboxes/backends/kubernetes/exec.h"
#include "sandboxes/backends/kubernetes/rest.h"
#include "sandboxes/images/image.h"

#include <pthread.h>

#define CARRIER_CONTAINER "carrier"
#define PLANTER_CONTAINER "planter"
#define IMAGE_CONTAINER "image"
#define POD_VOLUME_NAME "picket"
#define POLICY_NAME "picket-deny-all"

struct pod;

struct cluster {
    struct kube_settings settings;
    struct proxy proxy;
    struct image_progress progress;
    char run[13];
    char *owner;
    char *version;
    struct error no_policy; /* why there is no NetworkPolicy; its code is 0 if there is one */

    pthread_mutex_t lock; /* over the rest */
    struct pod **pods;
    size_t pod_count;
    unsigned made;
    int64_t stirred_at; /* when one of them last started or went */
    int64_t told_at;    /* of a wait */
};

/* Also removes what dead runners left. Close it even after a failure. */
int cluster_open(struct cluster *cluster, struct error *err);
void cluster_close(struct cluster *cluster);

/* In bytes, and thousandths of a core. 0 is none. */
struct pod_shape {
    int64_t memory_request, memory_limit, cpu_request, cpu_limit, storage_request;
    const char *pulled; /* the task's image, by digest, if the node is to pull it; or NULL */
    uid_t agent;
    gid_t agent_group;
};

NEVER_NULL json_t *pod_manifest(const struct cluster *cluster, const char *name, const struct pod_shape *shape);
NEVER_NULL json_t *policy_manifest(void);
/* Fails if the cluster has made it weaker than that: with -ENOMEDIUM if only a pulled image would suffer. */
int pod_check_admitted(const json_t *state, const struct kube_settings *settings, const struct pod_shape *shape,
                       struct error *err);
/* The carrier's, on "cpu" or "memory", as the cluster writes it; or NULL. */
const char *pod_limit(const json_t *state, const char *resource);

struct pod {
    struct cluster *cluster;
    char name[40];
    pthread_t trial; /* the thread that made it */
    bool may_exist, is_waiting;
    int64_t made_at;
    json_t *state; /* as it was last seen, or NULL */
};

/* Waits while a quota is used up. Remove the Pod even after a failure. */
int pod_create(struct cluster *cluster, const struct pod_shape *shape, struct pod *pod, struct error *err);
/* Waits until that container runs. Fails as pod_judge does. */
int pod_await(struct pod *pod, const char *container, struct error *err);
/* Tries again while the API cannot reach its node, as when that is new, and the container still runs. */
int pod_exec(struct pod *pod, const char *container, const char *const *argv, struct exec **out, struct error *err);
/* Appends what the cluster knows of why it is gone or has failed. */
void pod_explain(struct pod *pod, struct buffer *out);
void pod_remove(struct pod *pod);

/* Returns 1 if the container runs; 0 if it yet may, and `err` then says what it waits for; -ENOMEDIUM if the node
 * cannot give the task's image; and otherwise -EIO. */
int pod_judge(const json_t *state, const char *container, struct error *err);
/* Appends why it has ended or is ending, if it is. */
void pod_tell_end(const json_t *state, struct buffer *out);
/* Is this Pod of no more use to anyone? `now` is a Unix time. */
bool pod_is_abandoned(const json_t *state, int64_t now);
