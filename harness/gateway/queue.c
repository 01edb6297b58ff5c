#include "harness/gateway/queue.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

int queue_open(struct queue *queue, const struct server_limits *limits, struct error *err)
{
    *queue = (struct queue){ .ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .limits = limits };
    if (queue->ready_fd < 0)
        return error_errno(err, "create the gateway's queue");
    pthread_mutex_init(&queue->lock, NULL);
    return 0;
}

void queue_drop(struct queue *queue)
{
    for (struct client_request *request = NULL; (request = queue_take(queue));)
        request_release(request);
    close(queue->ready_fd);
    pthread_mutex_destroy(&queue->lock);
}

struct client_request *queue_take(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct ticket *ticket = queue->first;
    if (ticket) {
        queue->first = ticket->next;
        queue->length--;
    }
    if (!queue->first)
        eventfd_read(queue->ready_fd, &(eventfd_t){ 0 });
    pthread_mutex_unlock(&queue->lock);
    return ticket ? &ticket->request : NULL;
}

struct ticket *ticket_new(struct queue *queue, const struct dialect *dialect, int socket)
{
    int answered_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (answered_fd < 0)
        return NULL;
    struct ticket *ticket = must_calloc(1, sizeof *ticket);
    *ticket = (struct ticket){ { .dialect = dialect }, queue, socket, answered_fd, .holders = 1 };
    return ticket;
}

bool ticket_add_body(struct ticket *ticket, struct span bytes)
{
    struct queue *queue = ticket->queue;
    pthread_mutex_lock(&queue->lock);
    bool fits = queue->held_bytes + bytes.length <= queue->limits->held_bytes;
    if (fits) {
        queue->held_bytes += bytes.length;
        ticket->held_bytes += bytes.length;
    }
    pthread_mutex_unlock(&queue->lock);
    if (fits)
        buffer_append(&ticket->request.body, bytes.data, bytes.length);
    return fits;
}

void ticket_forget_body(struct ticket *ticket)
{
    buffer_drop(&ticket->request.body);
    ticket->request.body = (struct buffer){ 0 };
    pthread_mutex_lock(&ticket->queue->lock);
    ticket->queue->held_bytes -= ticket->held_bytes;
    ticket->held_bytes = 0;
    pthread_mutex_unlock(&ticket->queue->lock);
}

bool ticket_join(struct ticket *ticket)
{
    struct queue *queue = ticket->queue;
    pthread_mutex_lock(&queue->lock);
    bool fits = queue->length < queue->limits->waiting_requests;
    if (fits) {
        *(queue->first ? &queue->last->next : &queue->first) = ticket;
        queue->last = ticket;
        queue->length++;
        ticket->holders++;
        eventfd_write(queue->ready_fd, 1);
    }
    pthread_mutex_unlock(&queue->lock);
    return fits;
}

/* Under the lock. A relay cannot tell a client that has closed from one that has only stopped writing. */
static bool has_gone(struct ticket *ticket)
{
    struct pollfd watched = { ticket->socket, .events = POLLRDHUP };
    return ticket->has_left || poll(&watched, 1, 0) > 0;
}

enum waiting ticket_wait(struct ticket *ticket)
{
    struct queue *queue = ticket->queue;
    int timeout = ticket->request.glance.streams ? queue->limits->keep_alive_ms : -1;
    for (;;) {
        struct pollfd watched[] = { { ticket->answered_fd, .events = POLLIN },
                                    { ticket->socket, .events = POLLRDHUP } };
        bool is_due = poll(watched, COUNT_OF(watched), timeout) == 0;
        pthread_mutex_lock(&queue->lock);
        bool is_answered = ticket->is_answered;
        bool has_left = ticket->has_left = !is_answered && has_gone(ticket);
        bool keeps_alive = !is_answered && is_due;
        ticket->is_streaming |= keeps_alive;
        pthread_mutex_unlock(&queue->lock);
        if (is_answered || has_left || keeps_alive)
            return is_answered ? WAIT_ANSWERED : has_left ? WAIT_ABANDONED : WAIT_KEEP_ALIVE;
    }
}

static void let_go(struct ticket *ticket)
{
    pthread_mutex_lock(&ticket->queue->lock);
    bool is_last = --ticket->holders == 0;
    pthread_mutex_unlock(&ticket->queue->lock);
    if (!is_last)
        return;
    ticket_forget_body(ticket);
    buffer_drop(&ticket->request.betas);
    buffer_drop(&ticket->response);
    close(ticket->answered_fd);
    free(ticket);
}

void ticket_leave(struct ticket *ticket)
{
    pthread_mutex_lock(&ticket->queue->lock);
    ticket->has_left = true;
    pthread_mutex_unlock(&ticket->queue->lock);
    let_go(ticket);
}

bool request_is_abandoned(struct client_request *request)
{
    struct ticket *ticket = (struct ticket *)request;
    pthread_mutex_lock(&ticket->queue->lock);
    bool is_abandoned = has_gone(ticket);
    pthread_mutex_unlock(&ticket->queue->lock);
    return is_abandoned;
}

/* Without an `error`, it takes the bytes. */
static bool answer(struct ticket *ticket, struct buffer *bytes, const struct api_error *error)
{
    pthread_mutex_lock(&ticket->queue->lock);
    bool is_heard = !has_gone(ticket);
    if (is_heard) {
        ticket->status = error ? error->status : 200;
        if (error) {
            dialect_write_error(&ticket->response, ticket->request.dialect, error, ticket->is_streaming);
        } else {
            ticket->response = *bytes;
            *bytes = (struct buffer){ 0 };
        }
        ticket->is_answered = true;
        eventfd_write(ticket->answered_fd, 1);
    }
    pthread_mutex_unlock(&ticket->queue->lock);
    return is_heard;
}

bool request_respond(struct client_request *request, struct buffer *bytes)
{
    return answer((struct ticket *)request, bytes, NULL);
}

bool request_fail(struct client_request *request, const struct api_error *error)
{
    return answer((struct ticket *)request, &(struct buffer){ 0 }, error);
}

void request_release(struct client_request *request)
{
    ticket_forget_body((struct ticket *)request);
    let_go((struct ticket *)request);
}
