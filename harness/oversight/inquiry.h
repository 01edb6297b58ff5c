/* Asks a model for its opinion of text that nobody trusts. */
#pragma once

#include "harness/models/model.h"
#include "harness/store/store.h"

/* Where its requests are billed, apart from the trial's own. */
struct inquiry_bill {
    struct store *store;
    struct try_key key;
    struct meter budget; /* hears of them too; may be zeroed */
};

struct inquiry {
    struct model *model;
    const char *role;         /* "monitor" or "guard" */
    const char *instructions; /* all that is trusted; they ask for one JSON object */
    const json_t *data;       /* quoted so that nothing in it can end the quotation */
    struct inquiry_bill bill;
};

struct opinion {
    json_t *object;     /* NULL if the reply is not just one JSON object, is cut off, or is a refusal */
    struct buffer text; /* the reply as it came */
    const char *fault;  /* without an object: why, as in "the reply was cut off" */
    bool was_too_long;  /* the data did not fit the model's context */
};

/* Fails as conversation_next does. `*out` starts zeroed. */
int inquiry_make(const struct inquiry *inquiry, struct opinion *out, struct error *err);
void opinion_drop(struct opinion *opinion);

/* Appends the value as the model will see it: JSON on one line, with markup and invisible characters escaped. */
void inquiry_quote(struct buffer *out, const json_t *value);
/* The one object that a reply consists of, but for a code fence and a leading <think> block; else NULL. */
json_t *inquiry_parse(struct span reply);
/* How many bytes of quoted data should fit the model's context, beside instructions of that length and a reply. */
size_t inquiry_room(const struct model *model, size_t instruction_bytes);
