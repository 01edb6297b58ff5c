/* What a method and a path ask of the gateway, and the answers that need no model. */
#pragma once

#include "harness/gateway/dialects/dialect.h"

enum purpose { ASKS_REPLY, ASKS_COUNT, ASKS_MODELS, ASKS_MODEL, ASKS_WRONG_METHOD, ASKS_UNKNOWN };

struct destination {
    enum purpose purpose;
    const struct dialect *dialect;
};

/* `path` has no query. Where it does not tell the dialect, `is_anthropic` does. */
struct destination route_find(const struct model *model, const char *method, const char *path, bool is_anthropic);
/* Writes the response to any purpose but a reply, and returns its status. */
int route_answer(struct buffer *out, const struct model *model, struct destination destination, size_t body_bytes);

/* Is it one of the names that the model goes by? */
bool names_the_model(struct span name, const struct model *model);
