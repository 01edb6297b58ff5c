/* What the model is to read other than as the client has it: messages that a guard replaced, and replies that were kept
 * from the client. The client knows of neither, so each of its requests is amended anew. */
#pragma once

#include "harness/gateway/ledger.h"

/* A withheld reply and its answers. It belongs after the history that it replied to, or else, once the client has
 * changed that, before the reply that was delivered in its stead. */
struct insertion {
    const struct dialect *dialect;
    json_t *items;
    size_t after_count;
    struct digest after_chain;
    struct digest after_mark, before_mark;
    bool is_before_calls; /* so that mark is unique */
};

/* It starts zeroed. */
struct amendments {
    json_t *replacements; /* texts, by the mark of the message */
    struct insertion *insertions;
    size_t insertion_count;
};

void amendments_drop(struct amendments *amendments);
void amend_replace(struct amendments *amendments, struct digest mark, struct span text);
/* Takes over `items`, which go at the end of that history. */
void amend_insert(struct amendments *amendments, const struct dialect *dialect, const struct history *history,
                  const struct reading *reading, json_t *items);
/* Ties the insertions from `first` on to the reply that was delivered after them. */
void amend_tie(struct amendments *amendments, size_t first, struct digest reply_mark, bool has_calls);

/* Replaces messages in the request itself, and returns a shallow copy that has the insertions too. */
NEVER_NULL json_t *amend_request(const struct amendments *amendments, const struct dialect *dialect, json_t *request,
                                 struct history *history, const struct reading *reading);
