/* JSON text, walked without being parsed. Most of a log repeats the model's input, which an import has no use for. */
#pragma once

#include "base/json.h"

/* The members of an object, or the items of an array. */
struct outline {
    struct span rest;
    char closer;
    size_t count;           /* of those passed, the current one included */
    struct span key, value; /* the key is as it was written, less its quotes */
};

/* `opener` is '{' or '['. Text without data, and null, are empty ones. */
int outline_open(struct span text, char opener, struct outline *out, struct error *err);
/* Returns 1, or 0 at the end. Where the value is cut off, it still sets the key, and the value to what there is. */
int outline_next(struct outline *outline, struct error *err);
bool outline_is(const struct outline *outline, const char *key);
/* Gives each of `keys`, which end with NULL, the text of that member of an object. It leaves absent ones as they are.
 */
int outline_find(struct span text, const char *const *keys, struct span *values, struct error *err);

/* How many JSON values one sample, or one header, may make in memory. */
enum { OUTLINE_BUDGET = 2 * 1000 * 1000 };

/* Parses JSON as Python writes it: NaN becomes null, and Infinity a string. Text without data is null. */
int outline_parse(struct span text, size_t *budget, json_t **out, struct error *err);
/* Parses those members of an object that `keys` name. */
int outline_pick(struct span text, const char *const *keys, size_t *budget, json_t **out, struct error *err);

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })
