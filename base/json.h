/* Jansson, with the repairs that untrusted text needs. */
#pragma once

#include "base/text.h"

#include <jansson.h>

static inline void json_drop(json_t **value)
{
    json_decref(*value);
}

/* Parses any JSON value. Invalid UTF-8 and lone surrogate escapes become U+FFFD; strings may hold NULs, but in a
 * key they become U+FFFD too. A number that is too large to hold becomes a string of the same text. */
int json_parse(struct span text, json_t **out, struct error *err);
/* A JSON string of any bytes, repaired as by text_repair. */
NEVER_NULL json_t *json_text(struct span text);
NEVER_NULL json_t *json_texts(const char *const *texts, size_t count); /* an array of them */
/* Appends compact JSON. */
void json_write(struct buffer *out, const json_t *value);

/* Members of an object. One that is absent, or of another type, reads as NULL, empty or `fallback`. */
const char *json_get_string(const json_t *object, const char *key);
struct span json_get_span(const json_t *object, const char *key);
long long json_get_integer(const json_t *object, const char *key, long long fallback);
bool json_get_flag(const json_t *object, const char *key);
