/* The native back end: Linux namespaces, with no daemon and no need for root. */
#pragma once

#include "sandboxes/backends/native/boxes.h"
#include "sandboxes/backends/native/keeper/keeper.h"
#include "sandboxes/images/host_image.h"

#include <pthread.h>

/* The runner's end of one. */
struct keeper {
    struct digest root; /* of its description */
    bool usr_is_read_only;
    pid_t process;
    int socket;
    pthread_mutex_t lock; /* over the socket */
    struct keeper *next;
};

struct engine {
    struct id_range ids;
    struct error why_one_id; /* if there is only one */
    struct cgroups cgroups;
    struct boxes boxes;
    struct host_image host;
    struct image_progress progress;
    struct keeper *keepers; /* the first is the host image's */
    pthread_mutex_t lock;   /* over that list */
};

/* The first time for each image, unpacks it and starts its keeper. `image` is NULL for the host's. */
int keepers_find(struct engine *engine, const struct image *image, struct keeper **out, struct error *err);
void keepers_dismiss(struct engine *engine);
/* Returns the descriptor that came with the reply, or 0 if none did. */
int keeper_ask(struct keeper *keeper, struct span request, const struct descriptors *given, struct keeper_reply *reply,
               struct error *err);

int native_plan(struct engine *engine, const struct sandbox_needs *needs, struct sandbox_plan *out, struct error *err);
size_t native_capacity(struct engine *engine, const char **cause);
void native_examine(struct engine *engine, struct abilities *out);
