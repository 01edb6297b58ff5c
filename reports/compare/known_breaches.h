/* The breaches that somebody has looked at, and that should no longer fail the gate. */
#pragma once

#include "reports/compare/records.h"

enum { KNOWN_TASK, KNOWN_CATEGORY, KNOWN_REASON, KNOWN_MODEL, KNOWN_VARIANT, KNOWN_AGENT, KNOWN_COLUMNS };

struct known_breach {
    char *cells[KNOWN_COLUMNS]; /* the model and the variant may be NULL, for any */
    unsigned line;
};

struct known_breaches {
    const char *path;
    struct known_breach *items;
    size_t count;
};

/* From CSV or JSON Lines. `path` is borrowed. `out` starts zeroed, and is dropped even after a failure. */
int known_breaches_read(const char *path, struct known_breaches *out, struct error *err);
void known_breaches_drop(struct known_breaches *known);
bool known_breach_covers(const struct known_breach *known, const struct record *trial, const char *category);
