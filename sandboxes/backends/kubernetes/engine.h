/* The kubernetes back end: each sandbox is built by the outpost, inside a Pod that only carries it.
 *
 *   runner ─ kubectl proxy ─ API server ─ kubelet ─ exec ─ tenant ─ warden ┄ init ─ commands */
#pragma once

#include "sandboxes/backend.h"
#include "sandboxes/backends/kubernetes/cargo.h"
#include "sandboxes/backends/kubernetes/cluster.h"
#include "sandboxes/backends/kubernetes/exec.h"
#include "sandboxes/backends/kubernetes/resident/tenant.h"
#include "sandboxes/images/host_image.h"

/* A plan's root. */
struct berth {
    struct berth *next;
    struct digest key;   /* of the image and the programs that it must hold */
    struct cargo *cargo; /* berths of one key share it */
    bool owns_cargo;
    bool reserves_memory; /* the task states its memory, so the Pod asks for all of it */
};

struct kube_engine {
    struct cluster cluster;
    struct image_cache *cache;
    struct host_image host;
    struct pod_greeting first; /* what the run's first Pod found */
    struct id_range first_ids;
    char *imposed_cpus; /* the limit that the namespace gave that Pod, or NULL */

    pthread_mutex_t lock; /* over the berths */
    struct berth *berths;
};

struct kube_box {
    struct pod pod;
    struct exec *exec;
    struct pod_greeting greeting;
    struct id_range ids;
};

static inline struct kube_engine *kube_engine_of(struct engine *engine)
{
    return (struct kube_engine *)engine;
}

int kube_plan(struct engine *opaque, const struct sandbox_needs *needs, struct sandbox_plan *out, struct error *err);
void kube_examine(struct engine *opaque, struct abilities *out);

/* Returns once the warden is ready for its first request. Drop the box even after a failure. */
int kube_box_start(struct kube_engine *engine, const struct sandbox_plan *plan, struct kube_box *box,
                   struct error *err);
/* Adds what the Pod and the cluster say. */
void kube_box_explain(struct kube_box *box, struct error *err);
void kube_box_drop(struct kube_box *box);
