/* Names to be listed in a note. They are borrowed. */
#pragma once

#include "scorers/stats/notes.h"

enum { MOST_NAMED = 5 };

struct roll {
    const char **names;
    size_t count;
};

void roll_drop(struct roll *roll);
/* Adds "TITLE: a; b; and 3 more.", unless there is no name. */
void note_roll(struct notes *notes, const char *title, const struct roll *roll, size_t most);
