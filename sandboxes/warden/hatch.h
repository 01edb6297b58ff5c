/* A listener on the sandbox's loopback, whose connections are carried to the runner. What passes is no event. */
#pragma once

#include "sandboxes/protocol/relay.h"
#include "sandboxes/protocol/stream.h"
#include "sandboxes/warden/poller.h"

/* It starts zeroed, and must not move. */
struct hatch {
    struct stream *stream; /* NULL until it is open */
    int listener;
    int64_t opened;
    struct hatch_caller {
        struct hatch *hatch; /* NULL while the place is free */
        int64_t id;
        struct relay_socket socket;
    } callers[HATCH_CONNECTIONS];
};

/* Returns its port. */
int hatch_open(struct hatch *hatch, struct stream *stream, struct error *err);
/* `payload` is that of HATCH_RELAY. */
int hatch_hear(struct hatch *hatch, struct span payload, struct error *err);
void hatch_prepare(struct hatch *hatch, struct poller *poller);
