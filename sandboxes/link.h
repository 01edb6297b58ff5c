/* The runner's end of a warden's stream: one request at a time, each under a deadline of our own. Nothing that arrives
 * is trusted. After a fault in the stream itself, every later request fails in the same way. */
#pragma once

#include "base/event.h"
#include "sandboxes/protocol/limits_met.h"
#include "sandboxes/protocol/stream.h"

#include <poll.h>
#include <pthread.h>

/* The sandbox was broken from within, as by using up its memory or removing its shell. */
#define EWRECKED ENOTRECOVERABLE

struct event_observer {
    /* Returns true to have every process in the sandbox ended at once. Only its files can be used after. */
    bool (*see)(void *context, const struct event *event);
    void *context;
};

/* The network that the sandbox is in, or its hatch. */
struct link_relays {
    int (*take)(void *context, struct span payload, struct error *err);
    void (*leave)(void *context, const struct error *fault); /* with NULL as the link is dropped */
    void *context;
};

struct link {
    pthread_mutex_t lock; /* over `stream`, which other threads write to */
    struct stream stream;
    uint32_t next_channel;
    struct request *lasting; /* one that stays open beside the others; or NULL */
    struct error fault;      /* its code is 0 while the stream is sound */
    struct box *box;
    void (*explain)(struct box *box, struct error *fault); /* the back end's, or NULL */
    struct limits_met limits_met;                          /* as the warden last sent them */
    struct link_relays relays;                             /* zero outside a network */
    struct link_relays hatch;                              /* zero without one */

    struct event_observer observer;
    int64_t opened_at;
    uint32_t event_count, own_event_count;
    int64_t grace_until; /* 0 before an interruption */
    bool halted;
    bool record_closed;
    struct buffer record_gaps;
};

struct request {
    struct link *link;
    int64_t deadline;
    /* For frames other than the last; may be NULL. A failure is a fault in the stream. */
    int (*receive)(void *context, const struct frame *frame, struct error *err);
    void *context;

    uint32_t channel;
    bool is_command, answered;
    struct error refusal; /* the warden's, or a code of 0 */
    struct buffer reply;
};

void link_open(struct link *link, int fd);
void link_beat(struct link *link);
/* Sends on the control channel, from any thread. Returns how many bytes still wait to be flushed. */
size_t link_post(struct link *link, enum message type, struct span payload);
void link_drop(struct link *link);
/* Adds an event that only the back end can see. */
void link_add_event(struct link *link, enum event_kind kind, uint32_t command, const char *target);
/* Waits for the closing record. */
int link_await_closing(struct link *link, int64_t deadline, struct error *err);

/* These two leave any failure for request_finish. */
void request_begin(struct request *request, enum message type, struct span payload);
/* Sends `bytes` in as many frames as it takes, and at least one. */
void request_send(struct request *request, enum message type, struct span bytes);
int request_finish(struct request *request, struct error *err);

/* For a caller with a loop of its own, these never wait. The first sends what it can, and says what to poll for. */
struct pollfd link_flush(struct link *link);
void request_post(struct request *request, enum message type, struct span payload); /* one frame */
bool link_take_in(struct link *link); /* between requests; returns whether the stream is still sound */
int request_take_in(struct request *request, struct error *err);
/* While it is aside, link_take_in hands it its frames, of which no more than a window's worth come. */
void request_set_aside(struct request *request, bool is_aside);

static inline void request_drop(struct request *request)
{
    buffer_drop(&request->reply);
}
