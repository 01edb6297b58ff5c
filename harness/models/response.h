/* What a response comes to: an answer, a setback, or an error that says what to mend. */
#pragma once

#include "harness/models/attempt.h"
#include "harness/models/reader.h"

#define PROXY_ADVICE "the proxy wants a login; check USER:PASSWORD@ in the URL of --proxy or of the proxy's variable"

/* It may take the body out of `received`. The answer is neither priced nor scrubbed of secrets yet. */
int response_take(const struct attempt *attempt, struct http_response *response, struct received *received,
                  struct answer *out, struct setback *setback, struct error *err);
