/* A way from a sandbox's loopback to a server in the runner. It is no part of any network, and no event tells of it. */
#pragma once

#include "sandboxes/sandbox.h"

struct hatch_server {
    /* Takes over a connected socket. It is called on any thread, and must not wait. */
    void (*serve)(void *context, int fd);
    void *context;
};

/* Returns the port at HATCH_ADDRESS, which no program of the sandbox's held. A sandbox can have one hatch. Bytes come
 * through it only while the sandbox is in a call, or has been stepped away from. */
int sandbox_open_hatch(struct sandbox *sandbox, struct hatch_server server, struct error *err);
/* Resets its connections, and all later ones; the server is not called again. Fails if one could not be carried for a
 * lack of the runner's. Stopping the sandbox shuts it too. */
int sandbox_shut_hatch(struct sandbox *sandbox, struct error *err);
