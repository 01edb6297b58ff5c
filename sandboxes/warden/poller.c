#include "sandboxes/warden/poller.h"

#include "base/clock.h"
#include "base/memory.h"

struct callback {
    void (*ready)(void *context);
    void *context;
};

void poller_reset(struct poller *poller, int64_t deadline)
{
    poller->count = 0;
    poller->deadline = deadline;
}

void poller_add(struct poller *poller, int fd, short events, void (*ready)(void *context), void *context)
{
    if (fd < 0)
        return;
    poller->callbacks = array_grow(poller->callbacks, poller->count, sizeof *poller->callbacks);
    poller->callbacks[poller->count] = (struct callback){ ready, context };
    *ARRAY_PUSH(poller->fds, poller->count) = (struct pollfd){ .fd = fd, .events = events };
}

void poller_wake_by(struct poller *poller, int64_t deadline)
{
    if (deadline < poller->deadline)
        poller->deadline = deadline;
}

void poller_wait(struct poller *poller)
{
    if (poll(poller->fds, poller->count, clock_timeout_until(poller->deadline)) <= 0)
        return;
    for (size_t i = 0; i < poller->count; i++)
        if (poller->fds[i].revents)
            poller->callbacks[i].ready(poller->callbacks[i].context);
}
