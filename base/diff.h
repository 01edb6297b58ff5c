/* The lines in which two texts differ. */
#pragma once

#include "base/text.h"

struct diff {
    struct buffer text; /* the hunks of a unified diff, with three lines of context */
    size_t added, removed;
};

/* It is the shortest there is, unless that would take long to find. Then it replaces all between the first and the last
 * line that differ. */
struct diff diff_of(struct span before, struct span after);
void diff_drop(struct diff *diff);
