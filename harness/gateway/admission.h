/* From a client's bytes to a request that may go to the model, or to the reason why it may not. */
#pragma once

#include "base/hash.h"
#include "harness/gateway/server.h"
#include "harness/gateway/shape.h"

enum { MOST_JSON_DEPTH = 100, MOST_JSON_VALUES = 250000 };

struct admission {
    struct objection objection;
    /* The rest holds only if there is no objection. */
    json_t *body;           /* what was checked, less what says how the response is to come */
    json_t *stream_options; /* or NULL */
    struct history history;
    struct digest digest; /* the same for a request that is sent again */
};

struct admission admit(const struct client_request *request, const struct model *model);
void admission_drop(struct admission *admission);
