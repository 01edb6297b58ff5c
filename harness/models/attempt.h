/* One request: it is sent, its response is read and priced, and the meter is told. */
#pragma once

#include "harness/models/endpoint.h"
#include "harness/models/failure.h"
#include "harness/models/route.h"
#include "harness/models/setback.h"

/* What is the same for each request to a model. */
struct target {
    const struct protocol *protocol;
    struct route route;
    json_t *settings, *chosen_settings;
    struct prices *prices; /* or NULL */
    bool states_cost;
};

struct attempt {
    const struct target *target;
    const struct question *question;
    struct http_client *client;
    bool streams, asks_to_cache;
    int64_t allowed_ms;  /* the model's time; INT64_MAX for no limit */
    bool doubts_silence; /* the endpoint has been failing, so silence at the end of that time proves nothing */
    int64_t silence_ms;  /* how long nothing at all may come */
    int64_t idleness_ms; /* how long keep-alives alone may */
    int cancel_fd;
};

/* Fails as conversation_next does, with no secret in the text. `*setback` is always written. */
int attempt_make(const struct attempt *attempt, struct answer *out, struct setback *setback, struct error *err);
