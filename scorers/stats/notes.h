/* Sentences that say how far to trust a figure. */
#pragma once

#include "base/text.h"

struct notes {
    char **items;
    size_t count;
};

PRINTF_LIKE(2) void notes_add(struct notes *notes, const char *format, ...);
/* All of them on one line, which the caller frees. */
NEVER_NULL char *notes_join(const struct notes *notes);
void notes_drop(struct notes *notes);
