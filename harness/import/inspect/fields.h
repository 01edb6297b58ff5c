/* Plain values of a log. */
#pragma once

#include "base/json.h"

/* The member at the end of a path of keys; NULL if it is absent or null. */
const json_t *field_at(const json_t *object, const char *const *keys);
#define FIELD(object, ...) field_at(object, (const char *const[]){ __VA_ARGS__, NULL })

/* A string's bytes; without data for any other value. */
struct span field_span(const json_t *value);
/* A string that is not empty; else NULL. */
const char *field_text(const json_t *value);
/* NAN unless it is a number from 0 up, within reason. */
double field_amount(const json_t *value);
/* ISO 8601, as seconds since 1970; else NAN. A time without a zone is taken as UTC. */
double field_time(const json_t *value);
/* A string or a whole number, as text that the store keeps unchanged; else NULL. The caller frees it. */
char *field_name(const json_t *value);

/* These add nothing for NAN, a negative count, or a span without data. */
void put_real(json_t *object, const char *key, double number);
void put_count(json_t *object, const char *key, long long count);
void put_text(json_t *object, const char *key, struct span text);
