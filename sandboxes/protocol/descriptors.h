/* Messages with descriptors attached, between processes on one kernel. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

enum { MOST_DESCRIPTORS = 8 };

struct descriptors {
    int fds[MOST_DESCRIPTORS];
    size_t count;
};

/* These two return -1 and set errno. `attached` may be NULL when sending. */
int descriptors_send(int socket, const void *bytes, size_t length, const struct descriptors *attached);
/* Returns the message's length, which is 0 once the peer is gone. */
ssize_t descriptors_receive(int socket, void *bytes, size_t capacity, struct descriptors *attached);
void descriptors_drop(struct descriptors *descriptors);

/* Closes every descriptor of this process but those listed. */
void descriptors_close_others(const struct descriptors *kept);
/* A file in memory that holds `contents`; -1 and errno on failure. */
int descriptor_of_bytes(const char *name, struct span contents);
