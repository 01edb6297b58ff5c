/* A folder as a run of bytes: how a layer gets into a Pod. The resident program has no libarchive, and a layer that
 * picket has unpacked needs none: its whiteouts and owners are already as an overlay wants them.
 *
 * Owners are numbered as in images/unpacked.h. Both ends are the same build, so records go as they lie in memory. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum parcel_owners {
    OWNERS_AS_FOUND,
    OWNERS_ALL_ROOT, /* the folder was unpacked with one id */
    OWNERS_OF_IMAGE, /* it is a container's root, so they are yet to be given what unpacking gives them */
};

struct packing {
    int folder, out;
    enum parcel_owners owners;
    uid_t agent; /* the rest is for OWNERS_OF_IMAGE */
    gid_t agent_group;
    const char *const *left_out; /* paths without the first slash; ends with NULL */
};

int parcel_pack(const struct packing *packing, struct error *err);

/* Reads ahead, so nothing may follow a parcel until that has been unpacked. */
struct parcel_source {
    int fd;
    int silence_ms;
    size_t start, end;
    char bytes[256 << 10];
};

/* Makes `name` in `parent`. It never replaces a name or follows a link, so nothing is written outside. */
int parcel_unpack(struct parcel_source *source, int parent, const char *name, struct error *err);

/* A folder's record is followed by those of its contents, and then by PARCEL_END. */
enum parcel_kind { PARCEL_END, PARCEL_FOLDER, PARCEL_FILE, PARCEL_SYMLINK, PARCEL_LINK, PARCEL_FIFO, PARCEL_WHITEOUT };

/* Followed by the name, and by `size` bytes: a file's contents, or where a link leads. */
struct parcel_record {
    uint16_t kind, name_length, mode, is_opaque;
    uint32_t user, group;
    int64_t seconds, nanoseconds, size;
};

enum { PARCEL_DEPTH_LIMIT = 257, POD_ID_COUNT = 65536 };
