#include "sandboxes/sentry.h"

#include "base/files.h"
#include "sandboxes/link.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

enum { LINKS_A_ROUND = 16 };

struct sentry {
    pthread_t thread;
    pthread_mutex_t lock; /* held from learning that a link is ready until it has been read */
    int links, stop;
};

static void take_in_ready_links(struct sentry *sentry)
{
    struct epoll_event ready[LINKS_A_ROUND];
    pthread_mutex_lock(&sentry->lock);
    for (int count = epoll_wait(sentry->links, ready, LINKS_A_ROUND, 0); count > 0;) {
        struct link *link = ready[--count].data.ptr;
        if (!link_take_in(link)) /* its trial will meet the fault */
            epoll_ctl(sentry->links, EPOLL_CTL_DEL, link->stream.fd, NULL);
    }
    pthread_mutex_unlock(&sentry->lock);
}

static void *keep_watch(void *argument)
{
    struct sentry *sentry = argument;
    struct pollfd awaited[] = { { .fd = sentry->links, .events = POLLIN }, { .fd = sentry->stop, .events = POLLIN } };
    while (poll(awaited, COUNT_OF(awaited), -1) < 0 || !awaited[1].revents)
        take_in_ready_links(sentry);
    return NULL;
}

static void sentry_drop(struct sentry **sentry)
{
    if (!*sentry)
        return;
    fd_drop(&(*sentry)->links);
    fd_drop(&(*sentry)->stop);
    free(*sentry);
}

int sentry_start(struct sentry **out, struct error *err)
{
    scoped(sentry) struct sentry *sentry = must_calloc(1, sizeof *sentry);
    *sentry = (struct sentry){ .lock = PTHREAD_MUTEX_INITIALIZER,
                               .links = epoll_create1(EPOLL_CLOEXEC),
                               .stop = eventfd(0, EFD_CLOEXEC) };
    if (sentry->links >= 0 && sentry->stop >= 0)
        errno = pthread_create(&sentry->thread, NULL, keep_watch, sentry);
    if (sentry->links < 0 || sentry->stop < 0 || errno != 0)
        return error_errno(err, "start the thread that reads events");
    *out = MOVE(sentry);
    return 0;
}

void sentry_stop(struct sentry *sentry)
{
    if (!sentry)
        return;
    eventfd_write(sentry->stop, 1);
    pthread_join(sentry->thread, NULL);
    sentry_drop(&sentry);
}

/* If this fails, the events wait for the trial's own thread. */
void sentry_add(struct sentry *sentry, struct link *link)
{
    epoll_ctl(sentry->links, EPOLL_CTL_ADD, link->stream.fd, &(struct epoll_event){ EPOLLIN, { .ptr = link } });
}

/* The lock only waits out a round that may have found the link ready. */
void sentry_remove(struct sentry *sentry, struct link *link)
{
    epoll_ctl(sentry->links, EPOLL_CTL_DEL, link->stream.fd, NULL);
    pthread_mutex_lock(&sentry->lock);
    pthread_mutex_unlock(&sentry->lock);
}
