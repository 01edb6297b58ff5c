#pragma once

#include "tests/support/test.h"

#include <ctype.h>

/* The first `most` bytes that `hex` spells, in a block of just that size, so that a sanitizer sees any read past it.
 * They last until the next call. */
static inline struct span first_bytes(const char *hex, size_t most)
{
    static char *block;
    scoped(buffer) struct buffer bytes = { 0 };
    for (; *hex && bytes.length < most; hex += isspace((unsigned char)*hex) ? 1 : 2)
        if (!isspace((unsigned char)*hex))
            buffer_putc(&bytes, (char)strtol((char[]){ hex[0], hex[1], '\0' }, NULL, 16));
    block = must_realloc(block, bytes.length ? bytes.length : 1, 1);
    for (size_t i = 0; i < bytes.length; i++)
        block[i] = bytes.data[i];
    return (struct span){ block, bytes.length };
}

static inline struct span bytes_of(const char *hex)
{
    return first_bytes(hex, SIZE_MAX);
}
