/* Responses that a client may ask for again: those that it did not wait for, and the latest, which may have crossed its
 * timeout. A retry that gets one is neither billed nor recorded. */
#pragma once

#include "harness/gateway/admission.h"

enum { MOST_PARCELS = 8 };

/* A response, streamed or not. */
struct parcel {
    json_t *body; /* or NULL for an error */
    char *error;
    bool is_context_full;
    struct digest request;
    bool was_heard;
};

/* It starts zeroed. */
struct outbox {
    struct parcel parcels[MOST_PARCELS]; /* the oldest first */
    size_t count;
};

void outbox_drop(struct outbox *outbox);
/* Takes over the parcel's content. Returns false if the client had gone. */
bool outbox_send(struct outbox *outbox, struct client_request *request, const struct admission *admission,
                 struct parcel parcel);
/* Returns false unless the request is a retry, and has been dealt with. */
bool outbox_resend(struct outbox *outbox, struct client_request *request, const struct admission *admission);
