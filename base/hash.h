/* SHA-256, as lower-case hex. */
#pragma once

#include "base/text.h"

#include <nettle/sha2.h>

struct digest {
    char hex[2 * SHA256_DIGEST_SIZE + 1];
};

struct hasher {
    struct sha256_ctx state;
};

struct hasher hasher_start(void);
void hasher_add(struct hasher *hasher, struct span bytes);
/* Adds the length too, so that ("ab", "c") and ("a", "bc") differ. */
void hasher_add_field(struct hasher *hasher, struct span bytes);
struct digest hasher_finish(struct hasher *hasher);
struct digest digest_of(struct span bytes);

/* Writes `digits` hex digits of the kernel's randomness (at most 64), and a NUL. */
void random_hex(char *out, size_t digits);
