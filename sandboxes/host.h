/* A back end, opened: where sandboxes come from. Threads share it. */
#pragma once

#include "base/container.h"
#include "base/file_set.h"
#include "base/hash.h"
#include "base/isolation.h"
#include "base/limit.h"
#include "sandboxes/images/image.h"

struct sandbox_host;

struct host_options {
    const char *const *hidden; /* files and folders of this machine that no sandbox may see; they need not exist */
    size_t hidden_count;
    int64_t silence_ms; /* after which a warden takes the runner for dead; 0 for the default */
    struct image_progress progress;
};

#define DEFAULT_BACKEND "native"

/* Both fail with -EINVAL if there is no such back end. */
int sandbox_check_backend(const char *name, struct error *err);
int sandbox_host_open(const char *backend, const struct host_options *options, struct sandbox_host **out,
                      struct error *err);
/* Returns once nothing of its sandboxes is left. Accepts NULL. */
void sandbox_host_close(struct sandbox_host *host);

static inline void sandbox_host_drop(struct sandbox_host **host)
{
    sandbox_host_close(*host);
}

/* The cache that its images must be resolved in. */
struct image_cache *sandbox_host_cache(struct sandbox_host *host);
enum isolation sandbox_host_isolation(const struct sandbox_host *host);

struct sandbox_needs {
    const struct image *image;   /* must outlive the plan; NULL for the host's, with no layers */
    const char *const *programs; /* that it will run; an export of the host must hold them */
    size_t program_count;
    enum isolation isolation; /* at the least */
    enum identity user;
    struct limit memory, processes, cpus, disk; /* bytes, a count, thousandths of a core, bytes */
    bool two_owners;                            /* some files must be closed to the agent */
    bool stage;                                 /* some commands run as IDENTITY_STAGE, out of the agent's reach */
    bool vault;                                 /* some commands are a live verifier's */
    bool as_agent;                              /* a grader may run the agent's code */
    bool watches_files;                         /* for reads or changes, which takes an inotify instance */
    /* Or NULL; must outlive the plan. The agent's commands run in it, and IDENTITY_STAGE's as the root of the VM. */
    const struct container *container;
};

/* How this host meets a task's needs. 0 is no limit. */
struct sandbox_plan {
    const struct image *image;         /* as in the needs */
    const void *root;                  /* what the back end made of it; lasts until the host is closed */
    const struct container *container; /* as in the needs */
    enum identity user;
    bool watches_files;
    int64_t memory, processes, cpus, disk;
    int64_t process_rlimit, data_rlimit; /* where there are no cgroups */
    char approximated[512];              /* what falls short of the defaults, or "" */
    struct digest image_hash;
};

/* Readies the image, which may take minutes the first time. Fails with -EINVAL rather than give less than a task
 * states. */
int sandbox_host_plan(struct sandbox_host *host, const struct sandbox_needs *needs, struct sandbox_plan *out,
                      struct error *err);

/* How many sandboxes at once, of those planned so far, the limits on picket itself leave room for. `*cause` names the
 * tightest. */
size_t sandbox_host_capacity(struct sandbox_host *host, const char **cause);

enum ability_state { ABILITY_FULL, ABILITY_PARTIAL, ABILITY_NONE };

/* One line of `picket doctor`. */
struct ability {
    const char *name;
    enum ability_state state;
    char *detail;
    char *remedy; /* or NULL */
};

struct abilities {
    struct ability *items;
    size_t count;
};

/* Copies `detail` and `remedy`. */
void abilities_add(struct abilities *abilities, const char *name, enum ability_state state, const char *detail,
                   const char *remedy);
void abilities_drop(struct abilities *abilities);
/* What the back end can enforce here. `host` is NULL if it did not open, and the answer then says what may help. */
void sandbox_host_examine(const char *backend, struct sandbox_host *host, struct abilities *out);
