/* What JSON shows without being parsed, which takes many times its bytes in memory. */
#pragma once

#include "base/text.h"

struct glance {
    size_t depth;
    size_t values; /* roughly */
    bool streams;  /* the outermost object's last "stream" is true */
};

struct glance glance_at(struct span text);
