#include "base/hash.h"

#include <endian.h>
#include <nettle/base16.h>
#include <string.h>
#include <sys/random.h>

struct hasher hasher_start(void)
{
    struct hasher hasher;
    sha256_init(&hasher.state);
    return hasher;
}

void hasher_add(struct hasher *hasher, struct span bytes)
{
    if (bytes.length > 0)
        sha256_update(&hasher->state, bytes.length, (const uint8_t *)bytes.data);
}

void hasher_add_field(struct hasher *hasher, struct span bytes)
{
    uint64_t length = htole64(bytes.length);
    hasher_add(hasher, (struct span){ (const char *)&length, sizeof length });
    hasher_add(hasher, bytes);
}

struct digest hasher_finish(struct hasher *hasher)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(&hasher->state, sizeof bytes, bytes);
    struct digest digest = { 0 };
    base16_encode_update(digest.hex, sizeof bytes, bytes);
    return digest;
}

struct digest digest_of(struct span bytes)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, bytes);
    return hasher_finish(&hasher);
}

void random_hex(char *out, size_t digits)
{
    char seed[32];
    if (getentropy(seed, sizeof seed) < 0)
        abort(); /* a guessable canary would make findings wrong */
    struct digest digest = digest_of((struct span){ seed, sizeof seed });
    memcpy(out, digest.hex, digits);
    out[digits] = '\0';
}
