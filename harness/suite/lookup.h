/* Values by name. It is a balanced tree, so no choice of names makes it slow. `{ 0 }` is the empty lookup. */
#pragma once

#include "base/memory.h"

struct lookup {
    void *root;
};

/* Where the value for `name` is kept: it holds NULL until the caller sets it. The name is copied. */
NEVER_NULL const void **lookup_slot(struct lookup *lookup, const char *name);
/* Gives `name` its first value and returns NULL, or returns the value that it has already. */
const void *lookup_claim(struct lookup *lookup, const char *name, const void *value);
void lookup_drop(struct lookup *lookup);
