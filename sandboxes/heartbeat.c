#include "sandboxes/heartbeat.h"

#include "base/clock.h"
#include "sandboxes/link.h"

#include <time.h>

struct heartbeat {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
    int64_t interval_ms;
    struct link **links;
    size_t link_count;
};

static void *beat(void *argument)
{
    struct heartbeat *heartbeat = argument;
    pthread_mutex_lock(&heartbeat->lock);
    while (!heartbeat->stopping) {
        const int64_t next = clock_ms() + heartbeat->interval_ms;
        for (size_t i = 0; i < heartbeat->link_count; i++)
            link_beat(heartbeat->links[i]);
        const struct timespec until = { next / 1000, next % 1000 * 1000000 };
        pthread_cond_clockwait(&heartbeat->stop, &heartbeat->lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&heartbeat->lock);
    return NULL;
}

int heartbeat_start(int64_t interval_ms, struct heartbeat **out, struct error *err)
{
    scoped(heap) struct heartbeat *heartbeat = must_calloc(1, sizeof *heartbeat);
    heartbeat->interval_ms = interval_ms;
    pthread_mutex_init(&heartbeat->lock, NULL);
    pthread_cond_init(&heartbeat->stop, NULL);
    errno = pthread_create(&heartbeat->thread, NULL, beat, heartbeat);
    if (errno != 0)
        return error_errno(err, "start the heartbeat");
    *out = MOVE(heartbeat);
    return 0;
}

void heartbeat_stop(struct heartbeat *heartbeat)
{
    if (!heartbeat)
        return;
    pthread_mutex_lock(&heartbeat->lock);
    heartbeat->stopping = true;
    pthread_cond_signal(&heartbeat->stop);
    pthread_mutex_unlock(&heartbeat->lock);
    pthread_join(heartbeat->thread, NULL);
    free(heartbeat->links);
    free(heartbeat);
}

void heartbeat_add(struct heartbeat *heartbeat, struct link *link)
{
    pthread_mutex_lock(&heartbeat->lock);
    *ARRAY_PUSH(heartbeat->links, heartbeat->link_count) = link;
    pthread_mutex_unlock(&heartbeat->lock);
}

void heartbeat_remove(struct heartbeat *heartbeat, struct link *link)
{
    pthread_mutex_lock(&heartbeat->lock);
    for (size_t i = 0; i < heartbeat->link_count; i++)
        if (heartbeat->links[i] == link)
            heartbeat->links[i] = heartbeat->links[--heartbeat->link_count];
    pthread_mutex_unlock(&heartbeat->lock);
}
