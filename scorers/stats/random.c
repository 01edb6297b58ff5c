#include "scorers/stats/random.h"

uint64_t generator_next(struct generator *generator)
{
    uint64_t bits = generator->state += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

size_t generator_below(struct generator *generator, size_t count)
{
    /* The bias is at most count / 2^64. */
    return (size_t)(generator_next(generator) % count);
}
