/* The native back end: Linux namespaces, with no daemon and no need for root. */
#pragma once

#include "sandboxes/backends/native/cgroups.h"
#include "sandboxes/backends/native/keeper/keeper.h"

#include <pthread.h>

struct engine {
    struct id_range ids;
    struct error why_one_id; /* if there is only one */
    struct cgroups cgroups;
    struct digest image_hash;
    bool usr_is_read_only;
    pid_t keeper;
    int socket;
    pthread_mutex_t lock; /* over the socket */
};

int native_plan(struct engine *engine, const struct sandbox_needs *needs, struct sandbox_plan *out, struct error *err);
size_t native_capacity(struct engine *engine, const char **cause);
void native_examine(struct engine *engine, struct abilities *out);
