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
    bool was_too_long;  /* the data did not fit the model's context */
};

/* Fails as conversation_next does. `*out` starts zeroed. */
int inquiry_make(const struct inquiry *inquiry, struct opinion *out, struct error *err);
void opinion_drop(struct opinion *opinion);
