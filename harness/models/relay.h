/* Requests that an outside agent wrote, sent with the same retries, rate limits, prices and meter as picket's own. */
#pragma once

#include "harness/models/endpoint.h"

/* Both functions take a model behind an API. */
struct endpoint *model_endpoint(const struct model *model);

struct relayed {
    const json_t *body; /* whole, in the model's protocol, and silent on streaming */
    struct foreign foreign;
    struct meter meter;
    int64_t deadline;
};

/* Fails as conversation_next does, or with -EBADMSG if the API refused the request for what it holds. That text has
 * neither a secret nor the URL, and the refusal does not count against the model's health. */
int model_relay(const struct model *model, const struct relayed *relayed, struct answer *out, struct error *err);
