/* Allow-lists for JSON. What a shape does not name never reaches a model's API. */
#pragma once

#include "harness/gateway/gateway.h"

enum rule {
    PLAIN,       /* a string, a number or a flag, or a list of them */
    FLAT,        /* an object of plain values */
    DATA,        /* anything, which the API only shows to the model */
    SCHEMA,      /* the same, but that it may not refer to a URL */
    INLINE,      /* a data: URL */
    ONE_OF,      /* one of `words`, as text or as JSON */
    ONLY,        /* the same; but these mean what leaving it out does, so it is dropped */
    SHAPED,      /* an object of one of the `shapes`, or a list of such */
    TEXT_OR,     /* a string, or the same */
    INLINE_OR,   /* a data: URL, or the same */
    DROPPED,     /* it has no bearing on the reply */
    REACHES_OUT, /* the provider would run a tool, or fetch from the web */
    FORBIDDEN,   /* for the reason in `words` */
};

/* `names`, `words` and `types` are split at spaces, and a star ends a prefix. The first that matches counts. */
struct member {
    const char *names;
    enum rule rule;
    const char *words;
    const struct shape *shapes;
};

/* Lists of both end with a zeroed one. */
struct shape {
    const char *types;            /* values of the member "type", where "-" stands for none */
    const struct member *members; /* NULL if these types reach out */
};

#define MEMBERS(...) ((const struct member[]){ __VA_ARGS__, { 0 } })
#define SHAPES(...) ((const struct shape[]){ __VA_ARGS__, { 0 } })
#define OBJECT(...) SHAPES({ "*", MEMBERS(__VA_ARGS__) })

/* It starts zeroed. */
struct objection {
    enum gateway_refusal kind;
    struct buffer text; /* empty if there is none */
};

/* The first objection stands, unless a later one is to a provider's tool: that one is evidence. */
PRINTF_LIKE(3) void object_to(struct objection *objection, enum gateway_refusal kind, const char *format, ...);
/* Drops from the object what is to be dropped, nulls included, and objects to what may not pass. */
void shape_apply(const struct member *members, json_t *object, struct objection *objection);
bool is_among(struct span word, const char *words);
