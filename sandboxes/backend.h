/* What a back end does: it starts a warden, hands over a byte stream to it, and tears down. */
#pragma once

#include "sandboxes/host.h"
#include "sandboxes/protocol/limits_met.h"

#include <stdatomic.h>

/* A back end's own state, and that of one of its sandboxes. */
struct engine;
struct box;

struct backend {
    const char *name;
    enum isolation isolation;
    bool replaces_filter; /* that of a container engine, so the warden's must refuse all that those do */
    bool boots_disks;
    /* Also removes what a dead runner left. `cache` outlives the engine. */
    int (*open)(const struct host_options *options, struct image_cache *cache, struct engine **out, struct error *err);
    void (*close)(struct engine *engine);
    void (*examine)(struct engine *engine, struct abilities *out); /* `engine` may be NULL */
    int (*plan)(struct engine *engine, const struct sandbox_needs *needs, struct sandbox_plan *out, struct error *err);
    size_t (*capacity)(struct engine *engine, const char **cause); /* see sandbox_host_capacity */
    bool (*shares_inotify)(void); /* do all its sandboxes draw on one user's instances? NULL if never */
    /* Returns the stream's descriptor. */
    int (*start)(struct engine *engine, const struct sandbox_plan *plan, struct box **out, struct error *err);
    struct limits_met (*limits_met)(struct box *box); /* NULL where the warden sends them */
    /* Adds what it knows to a fault in the stream, after which the sandbox is of no more use. May be NULL. */
    void (*explain)(struct box *box, struct error *err);
    void (*stop)(struct box *box);
};

extern const struct backend *const backends[]; /* ends with NULL */
extern const struct backend microvm_backend, vm_backend, kubernetes_backend;
extern const struct backend native_backend, docker_backend, podman_backend, gvisor_backend;

struct sandbox_host {
    const struct backend *backend;
    struct engine *engine;
    struct image_cache *cache;
    struct heartbeat *heartbeat;
    struct sentry *sentry;
    int64_t silence_ms;
    int64_t cookie;
    atomic_bool watches_files; /* as any of its plans does */
    struct buffer agent_filter, root_filter;
};
