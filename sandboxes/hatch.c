#include "sandboxes/hatch.h"

#include "base/files.h"
#include "sandboxes/internal.h"
#include "sandboxes/protocol/relay.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

/* A connection may linger here after the warden has given its place to another. */
enum { MOST_PASSAGES = 2 * HATCH_CONNECTIONS, MOST_BACKLOG = 64 << 20 };

struct passage {
    struct hatch_end *hatch; /* NULL while the place is free */
    int64_t id;
    struct relay_socket socket;
};

/* Its lock is taken before the link's. */
struct hatch_end {
    struct link *link;
    struct hatch_server server;
    pthread_mutex_t lock;
    pthread_t thread;
    int bell; /* an eventfd that wakes the thread */
    bool is_shut, is_flooded;
    struct error fault;
    struct passage passages[MOST_PASSAGES];
};

static void post(struct hatch_end *hatch, int64_t id, struct relay_message message)
{
    message.id = id;
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_relay(&payload, &message);
    hatch->is_flooded |= link_post(hatch->link, MESSAGE_HATCH_RELAY, span_of_buffer(&payload)) > MOST_BACKLOG;
}

static void send_inward(void *context, struct relay_message message)
{
    const struct passage *passage = context;
    post(passage->hatch, passage->id, message);
}

static void release(struct passage *passage)
{
    if (!passage->socket.is_done)
        send_inward(passage, (struct relay_message){ .step = RELAY_RESET });
    relay_socket_drop(&passage->socket);
    *passage = (struct passage){ 0 };
}

/* Ids start at 1, so 0 finds a free place. */
static struct passage *find_passage(struct hatch_end *hatch, int64_t id)
{
    for (struct passage *passage = hatch->passages; passage < hatch->passages + MOST_PASSAGES; passage++)
        if (passage->id == id)
            return passage;
    return NULL;
}

static void open_passage(struct hatch_end *hatch, int64_t id)
{
    struct passage *passage = hatch->is_shut ? NULL : find_passage(hatch, 0);
    int ends[2];
    if (passage && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_describe_errno(&hatch->fault, "carry a connection out of the sandbox");
        passage = NULL;
    }
    if (!passage) {
        post(hatch, id, (struct relay_message){ .step = RELAY_RESET });
        return;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *passage = (struct passage){ hatch, id, { ends[0], send_inward, .context = passage } };
    hatch->server.serve(hatch->server.context, ends[1]);
}

static bool is_in_turn(const struct relay_socket *socket, const struct relay_message *message)
{
    if (message->step == RELAY_DATA)
        return !socket->heard_end && socket->unsent.length + message->bytes.length <= RELAY_WINDOW;
    if (message->step == RELAY_TAKEN)
        return message->value <= socket->in_flight;
    return message->step == RELAY_END || message->step == RELAY_RESET;
}

static int take_message(void *context, struct span payload, struct error *err)
{
    struct hatch_end *hatch = context;
    struct relay_message message;
    if (relay_read(payload, &message, err) < 0)
        return error_status(err);
    pthread_mutex_lock(&hatch->lock);
    struct passage *passage = find_passage(hatch, message.id);
    const bool is_sound = !hatch->is_flooded && (!passage || is_in_turn(&passage->socket, &message));
    if (is_sound && passage)
        relay_socket_take(&passage->socket, &message);
    else if (is_sound && message.step == RELAY_OPEN)
        open_passage(hatch, message.id);
    pthread_mutex_unlock(&hatch->lock);
    eventfd_write(hatch->bell, 1);
    return is_sound ? 0 : error_set(err, EPROTO, "the sandbox broke the rules of a connection through its hatch");
}

/* Moves what it can, and returns how many things there are to wait for. */
static size_t advance(struct hatch_end *hatch, struct pollfd *awaited)
{
    size_t count = 0;
    awaited[count++] = (struct pollfd){ .fd = hatch->bell, .events = POLLIN };
    for (struct passage *passage = hatch->passages; passage < hatch->passages + MOST_PASSAGES; passage++) {
        if (!passage->hatch)
            continue;
        relay_socket_pump(&passage->socket);
        if (passage->socket.is_done || hatch->is_shut)
            release(passage);
        else if (relay_socket_events(&passage->socket))
            awaited[count++] = (struct pollfd){ passage->socket.fd, .events = relay_socket_events(&passage->socket) };
    }
    const struct pollfd stream = link_flush(hatch->link);
    if (stream.events & POLLOUT)
        awaited[count++] = (struct pollfd){ .fd = stream.fd, .events = POLLOUT };
    return count;
}

/* Whoever reads the sandbox's stream passes on what comes out of it. This thread carries the answers back. */
static void *carry(void *argument)
{
    struct hatch_end *hatch = argument;
    for (bool is_shut = false; !is_shut;) {
        struct pollfd awaited[MOST_PASSAGES + 2];
        pthread_mutex_lock(&hatch->lock);
        eventfd_read(hatch->bell, &(eventfd_t){ 0 });
        is_shut = hatch->is_shut;
        const size_t count = advance(hatch, awaited);
        pthread_mutex_unlock(&hatch->lock);
        poll(awaited, count, is_shut ? 0 : -1);
    }
    return NULL;
}

static void shut(struct hatch_end *hatch)
{
    pthread_mutex_lock(&hatch->lock);
    const bool was_shut = hatch->is_shut;
    hatch->is_shut = true;
    pthread_mutex_unlock(&hatch->lock);
    eventfd_write(hatch->bell, 1);
    if (!was_shut)
        pthread_join(hatch->thread, NULL);
}

/* After a fault too, since a stream that is gone would keep the thread awake. */
static void leave(void *context, const struct error *fault)
{
    struct hatch_end *hatch = context;
    shut(hatch);
    if (fault)
        return;
    fd_drop(&hatch->bell);
    pthread_mutex_destroy(&hatch->lock);
    free(hatch);
}

static int start_end(struct link *link, struct hatch_server server, struct error *err)
{
    scoped(fd) int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    scoped(heap) struct hatch_end *hatch = must_calloc(1, sizeof *hatch);
    *hatch = (struct hatch_end){ link, server, PTHREAD_MUTEX_INITIALIZER, .bell = bell };
    if (bell >= 0)
        errno = pthread_create(&hatch->thread, NULL, carry, hatch);
    if (bell < 0 || errno != 0)
        return error_errno(err, "start the thread that serves the sandbox's hatch");
    fd_move(&bell);
    link->hatch = (struct link_relays){ take_message, leave, MOVE(hatch) };
    return 0;
}

int sandbox_open_hatch(struct sandbox *sandbox, struct hatch_server server, struct error *err)
{
    if (!sandbox->link.hatch.take && start_end(&sandbox->link, server, err) < 0)
        return error_status(err);
    scoped(request) struct request request = sandbox_request(sandbox);
    request_begin(&request, MESSAGE_HATCH, span_of(""));
    if (request_finish(&request, err) < 0)
        return error_status(err);
    struct wire wire = { .rest = span_of_buffer(&request.reply) };
    const int port = (int)wire_get_int(&wire, 1, UINT16_MAX);
    return wire_finish(&wire, err) < 0 ? error_status(err) : port;
}

int sandbox_shut_hatch(struct sandbox *sandbox, struct error *err)
{
    struct hatch_end *hatch = sandbox->link.hatch.context;
    if (hatch)
        shut(hatch);
    if (!hatch || !hatch->fault.code)
        return 0;
    *err = hatch->fault;
    return error_status(err);
}
