/* One round of the warden's loop: each part says what it waits for, and is called back when that comes. */
#pragma once

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

struct poller {
    struct pollfd *fds;
    struct callback *callbacks;
    size_t count;
    int64_t deadline;
};

void poller_reset(struct poller *poller, int64_t deadline);
/* A negative `fd` is ignored. `context` must last until the round is over. */
void poller_add(struct poller *poller, int fd, short events, void (*ready)(void *context), void *context);
void poller_wake_by(struct poller *poller, int64_t deadline);
void poller_wait(struct poller *poller);
