/* The replies that a model has made, as its API wants them back. They are found again by what a client can echo: the id
 * of a call, or else the text. Past a limit, those that no request has held for the longest are forgotten. */
#pragma once

#include "base/hash.h"
#include "harness/gateway/dialects/target.h"

enum { RECALL_LIMIT = 16 << 20 };

struct recall {
    const struct target *target;
    struct memory *memories; /* oldest first */
    size_t count, bytes;
    size_t request;  /* the number of the present one */
    json_t *index;   /* the place of the latest memory with each key */
    json_t *cursors; /* how far the present request has searched the memories of each text */
};

struct recall recall_start(const struct target *target);
void recall_drop(struct recall *recall);
/* `context` stands for the history that it answered. This moves the memories. */
void recall_add(struct recall *recall, const json_t *body, const struct reply *reply, const struct digest *context);

/* In each request, a memory can be claimed once. */
void recall_begin_request(struct recall *recall);
/* The memory that holds the call, claimed or not; or NULL. */
const struct memory *recall_find_call(const struct recall *recall, const char *id);
/* Claims the memory of a reply with these calls, or some of them in the same order. Or NULL. */
const struct memory *recall_claim_calls(struct recall *recall, const struct reply *echo);
/* Claims that of a reply with no calls and this text, made in `context`; for NULL, the latest that is left. Or NULL. */
const struct memory *recall_claim_text(struct recall *recall, struct span text, const struct digest *context);

/* Adds the reply with its reasoning, but with the text and calls of `echo`, which have been checked. */
void recall_replay(const struct recall *recall, const struct memory *memory, json_t *messages,
                   const struct reply *echo);
