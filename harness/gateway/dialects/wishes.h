/* All that a request asks for besides its history, in no dialect. A dialect's reader fills it in, and a target takes
 * out what its protocol can carry. Whatever is left is refused. */
#pragma once

#include "base/json.h"

enum wish {
    WISH_CAP,
    WISH_TEMPERATURE,
    WISH_TOP_P,
    WISH_TOP_K,
    WISH_FREQUENCY_PENALTY,
    WISH_PRESENCE_PENALTY,
    WISH_SEED,
    WISH_STOP, /* a list */
    WISH_VERBOSITY,
    WISH_EFFORT,    /* one of OpenAI's levels */
    WISH_BUDGET,    /* of tokens for thinking */
    WISH_REASONING, /* the client would like to read it; this changes no reply */
    WISH_TOOLS,     /* a list, with `name`, `description`, `parameters` and `strict` */
    WISH_CHOICE,    /* "none", "required", or an object with a tool's `name` */
    WISH_PARALLEL,  /* false, if it is there */
    WISH_FORMAT,    /* as `text.format` in Responses */
    WISH_COUNT,

    WISH_NONE,    /* the member does not change the reply, or is read elsewhere */
    WISH_REFUSED, /* no other protocol has it */
};

struct wishes {
    const json_t *settings; /* the operator's: a member that is null there is left out */
    json_t *values[WISH_COUNT];
    const char *members[WISH_COUNT]; /* where the client made each */
};

void wishes_drop(struct wishes *wishes);
/* Takes over `value`, which may be NULL. */
void wishes_set(struct wishes *wishes, enum wish wish, json_t *value);
/* Hands the value, or NULL, to the caller. */
json_t *wishes_take(struct wishes *wishes, enum wish wish);
/* Fails on the first that is left. */
int wishes_check_granted(const struct wishes *wishes, struct error *err);

/* For the dialects. */

enum shape { SHAPE_ANY, SHAPE_INTEGER, SHAPE_NUMBER, SHAPE_STRING, SHAPE_FLAG, SHAPE_LIST, SHAPE_OBJECT };

struct member_rule {
    const char *path; /* keys, joined by dots; NULL ends a table */
    enum wish wish;
    enum shape shape;
    const char *neutral; /* the JSON of a value that asks for nothing; or NULL */
};

/* Copies each member to its wish as it is, and fails on one that has no rule. */
int wishes_read(struct wishes *wishes, json_t *request, const struct member_rule *rules, struct error *err);

struct tool_form {
    const char *type;       /* of a tool that the client runs, and that has a schema */
    const char *nested_key; /* under which the rest of it lies; or NULL */
    const char *schema_key;
};

/* Puts WISH_TOOLS in its own form, and drops the wishes that mean nothing without tools. */
int wishes_settle_tools(struct wishes *wishes, const struct tool_form *form, struct error *err);
/* Fails, saying that `what` cannot be translated. */
int refuse_translation(struct error *err, const char *what);
