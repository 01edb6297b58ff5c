/* A client's history, in the model's protocol. */
#pragma once

#include "harness/gateway/dialects/recall.h"

struct retelling {
    const struct dialect *dialect;
    const struct history *history;
    struct recall *recall;
    size_t first; /* the messages before it make the system prompt */
};

/* Joins the system messages that open the history, and sets `first`. Fails on any message with an oddity. */
int turns_read_system(struct retelling *retelling, struct buffer *prompt, struct error *err);
/* Adds the other messages. `context` gets what stands for the whole history, for recall_add. */
int turns_write(const struct retelling *retelling, json_t *messages, struct digest *context, struct error *err);
