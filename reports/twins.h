/* Two sources that read a store at the same moment, through connections of their own, so that two threads can. */
#pragma once

#include "reports/source.h"

struct twins {
    struct source first; /* on the selection's connection */
    /* Its `views` are NULL where that could not be had: the store is a temporary copy or read-only, or a run wrote to
     * it just as the two began. */
    struct source second;
};

struct twins twins_open(const struct selection *selection);
void twins_drop(struct twins *twins);
