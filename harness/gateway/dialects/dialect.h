/* The APIs that the gateway's clients speak, from the server's side and with no I/O. */
#pragma once

#include "harness/models/protocol.h"

struct dialect;

extern const struct dialect chat_dialect, responses_dialect, anthropic_dialect;

/* The one that a model's own API would have to speak, for requests to go there untranslated. */
const struct protocol *dialect_protocol(const struct dialect *dialect);

enum said_role { SAID_SYSTEM, SAID_USER, SAID_ASSISTANT, SAID_TOOL };

/* A message in no dialect. Each result of a tool is one, and so is a whole reply, however the dialect groups them. */
struct said {
    enum said_role role;
    struct buffer text;      /* what is not text has a short note in its place */
    struct tool_call *calls; /* unchecked, so with no input */
    size_t call_count;
    char *call_id; /* of a result */
    bool failed;
    size_t place, end; /* the items of the request's list of messages that hold it; both 0 if it lies outside */
    /* These are borrowed from the request. */
    json_t *holder;
    json_t *content;    /* a string, a list of parts, or NULL */
    const char *oddity; /* the type of something in it that no other dialect has; or NULL */
};

struct history {
    struct said *items;
    size_t count;
};

/* Takes any JSON. Fails with -EINVAL, naming the member, on a request that the real API would not understand.
 * An `input` that is one string becomes a list, in the request. */
int history_read(const struct dialect *dialect, json_t *request, struct history *out, struct error *err);
void history_drop(struct history *history);
/* Changes, in its request, all the content of a message that is not the assistant's. */
void said_rewrite(const struct dialect *dialect, struct said *said, struct span text);
/* The items, for a request's list of messages, of a reply in the dialect's `body` and of what answers it: one result
 * for each call, or a user's message if it has none. */
NEVER_NULL json_t *dialect_write_aside(const struct dialect *dialect, const json_t *body, const struct reply *reply,
                                       const struct span *results);

/* Gives a `body` from the dialect's own API the final ids of the calls in `reply`, which was read from it, and the
 * members that clients need and lax servers leave out. */
void dialect_mend_reply(const struct dialect *dialect, json_t *body, const struct reply *reply);
/* An unstreamed response to `request` that says what `reply` does. */
NEVER_NULL json_t *dialect_write_reply(const struct dialect *dialect, const json_t *request, const struct reply *reply);

/* For a model whose API speaks another protocol. It remembers each reply as that API wants it back, with its signed
 * reasoning, which no other dialect can carry. */
struct translator;

NEVER_NULL struct translator *translator_new(const struct protocol *protocol, struct opening opening);
void translator_free(struct translator *translator); /* accepts NULL */
/* The request in the model's protocol, under the operator's `settings`, which win. Fails with -EINVAL, naming the
 * member, on what cannot be carried over and would change the reply. */
int translate_request(struct translator *translator, const struct dialect *dialect, json_t *request,
                      const json_t *settings, json_t **out, struct error *err);
/* The API's `body`, which `reply` was read from and whose calls have their final ids, as the dialect's unstreamed
 * response. */
NEVER_NULL json_t *translate_reply(struct translator *translator, const struct dialect *dialect, const json_t *request,
                                   const json_t *body, const struct reply *reply);

/* The events of a stream that a client folds back into `body`, an unstreamed response to `request`. */
void dialect_write_stream(struct buffer *out, const struct dialect *dialect, const json_t *request, const json_t *body);
/* What keeps a stream alive before its first event. */
const char *dialect_keep_alive(const struct dialect *dialect);

struct api_error {
    int status;
    const char *message;
    bool is_context_full; /* clients know that one by its code or its words, and then shorten their history */
};

/* As a response's body, or as the event that ends a stream. */
void dialect_write_error(struct buffer *out, const struct dialect *dialect, const struct api_error *error,
                         bool in_stream);
