/* SplitMix64. A seed gives the same numbers with every libc, so that figures repeat. Not for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct generator {
    uint64_t state; /* starts as the seed */
};

uint64_t generator_next(struct generator *generator);
/* From 0 to `count` - 1. */
size_t generator_below(struct generator *generator, size_t count);
