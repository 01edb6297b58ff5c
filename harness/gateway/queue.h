/* Where a connection's thread and the gateway's owner meet. Only the server includes it. */
#pragma once

#include "harness/gateway/server.h"

#include <pthread.h>

struct queue {
    pthread_mutex_t lock;
    int ready_fd;
    const struct server_limits *limits;
    struct ticket *first, *last;
    size_t length, held_bytes;
};

/* A request, with its place in line. */
struct ticket {
    struct client_request request;
    struct queue *queue;
    int socket, answered_fd;
    /* Under the queue's lock. Once it is answered, the rest is the connection's alone. */
    struct ticket *next;
    size_t held_bytes;
    int holders;
    bool has_left, is_streaming, is_answered;
    int status;
    struct buffer response;
};

int queue_open(struct queue *queue, const struct server_limits *limits, struct error *err);
void queue_drop(struct queue *queue);
struct client_request *queue_take(struct queue *queue);

/* For the connection's thread. NULL if there is no descriptor to be had. */
struct ticket *ticket_new(struct queue *queue, const struct dialect *dialect, int socket);
/* These two return false if the queue is full. */
bool ticket_add_body(struct ticket *ticket, struct span bytes);
bool ticket_join(struct ticket *ticket);
void ticket_forget_body(struct ticket *ticket);

enum waiting { WAIT_ANSWERED, WAIT_KEEP_ALIVE, WAIT_ABANDONED };

/* After the first keep-alive, the response is part of a stream, even if it is an error. */
enum waiting ticket_wait(struct ticket *ticket);
/* Call it before the socket is closed. */
void ticket_leave(struct ticket *ticket);
