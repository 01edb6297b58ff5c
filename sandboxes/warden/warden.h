/* The warden: the runner's one agent in a sandbox. It is the first process of the outer namespaces, so all ends when it
 * does, and it runs commands in an inner set, the cell, from which it cannot be seen. */
#pragma once

#include "sandboxes/protocol/descriptors.h"
#include "sandboxes/protocol/limits_met.h"
#include "sandboxes/warden/layers.h"
#include "sandboxes/warden/owners.h"

/* What a back end hands over, beside a root folder with /proc and an empty network namespace. */
struct warden_setup {
    int stream;
    struct owners owners;
    struct descriptors cgroups; /* writing "0" to each puts a process under the sandbox's limits */
    struct layers layers;
    int inotify; /* an instance that does not block, or 0 for the warden to make one if it needs it */
    struct limits_met (*limits_met)(void); /* NULL where the runner reads the cgroups itself */
};

/* Serves the stream until it ends or falls silent. */
_Noreturn void warden_run(const struct warden_setup *setup);
/* Tells the runner why there will be no warden. */
_Noreturn void warden_give_up(int stream, const struct error *err);
