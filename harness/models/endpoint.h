/* Where a model is served: its URL and key, what is known of its health, and the retries that get a reply from it. */
#pragma once

#include "harness/models/vendors.h"

/* Shared by the threads of a run. `name` is borrowed for its life. */
struct endpoint;

int endpoint_open(const struct vendor *vendor, const char *name, const struct model_options *options,
                  struct endpoint **out, struct error *err);
void endpoint_free(struct endpoint *endpoint); /* accepts NULL */

/* Without a query or a key. */
const char *endpoint_url(const struct endpoint *endpoint);
/* The members that go into each request. */
const json_t *endpoint_settings(const struct endpoint *endpoint);
/* The same without the protocol's defaults. */
const json_t *endpoint_chosen_settings(const struct endpoint *endpoint);
const struct protocol *endpoint_protocol(const struct endpoint *endpoint);
struct key_status endpoint_key(const struct endpoint *endpoint);
/* All but its `spec`. */
struct opening endpoint_opening(const struct endpoint *endpoint);

struct answer {
    struct reply reply; /* its calls are not checked yet */
    json_t *body;       /* NULL if the request was turned away, by a filter or for its length */
    int64_t longest_silence_ms;
};

static inline void answer_drop(struct answer *answer)
{
    reply_drop(&answer->reply);
    json_decref(MOVE(answer->body));
}

/* Of a request that picket did not write. */
struct foreign {
    const char *header; /* one more, as "Name: value"; or NULL */
    bool may_ask_to_cache;
};

struct question {
    struct buffer *request; /* a JSON object that lacks its closing brace; it is left as it was */
    struct meter meter;
    int64_t deadline;
    const struct foreign *foreign; /* or NULL */
};

/* Fails as conversation_next does. `*out` is written only on success. */
int endpoint_ask(struct endpoint *endpoint, const struct question *question, struct answer *out, struct error *err);
