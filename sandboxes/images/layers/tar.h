/* Reads an untrusted tar, plain or compressed, within the operator's limits. */
#pragma once

#include "base/hash.h"

#include <archive.h>
#include <archive_entry.h>

#define IMAGE_LIMIT_VARIABLE "PICKET_IMAGE_LIMIT"

/* What is left of the limits of one archive. */
struct allowance {
    int64_t limit, bytes, entries;
    const char *setting; /* that raises them */
};

int allowance_start(struct allowance *out, struct error *err);
/* Counts one entry of that size. */
int allowance_spend(struct allowance *allowance, int64_t bytes, struct error *err);

struct tar {
    /* The caller sets these. */
    int fd;                     /* read from its start, wherever it stands */
    bool is_hashed;             /* for tar_finish */
    int copy;                   /* if above 0, gets the tar once uncompressed */
    struct allowance allowance; /* left zeroed, it is that of an image */

    struct archive *entries, *bytes;
    int64_t read, uncompressed;
    struct hasher hasher;
    struct error fault;
    char block[1 << 16];
};

int tar_open(struct tar *tar, struct error *err);
void tar_drop(struct tar *tar);
/* Returns 1 with the next entry, or 0 at the end. */
int tar_next(struct tar *tar, struct archive_entry **entry, struct error *err);
/* Writes the entry's contents to an empty file. */
int tar_extract(struct tar *tar, int fd, struct error *err);
/* Appends some of the entry's contents and returns 1, or returns 0 at their end. */
int tar_read(struct tar *tar, struct buffer *out, struct error *err);
/* Reads what follows the last entry, so that a cut there shows too. */
int tar_drain(struct tar *tar, struct error *err);
/* Reads all that is left, and gives the digest of the whole once uncompressed. */
int tar_finish(struct tar *tar, struct digest *out, struct error *err);
