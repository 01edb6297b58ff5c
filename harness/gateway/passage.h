/* What little is changed in a request that is already in the model's protocol. */
#pragma once

#include "harness/models/endpoint.h"

/* A shallow copy under the operator's settings, which asks the provider to keep nothing. */
NEVER_NULL json_t *pass_request(const struct endpoint *endpoint, json_t *request);
