#include "sandboxes/warden/hatch.h"

#include "base/files.h"
#include "sandboxes/warden/relays/relay_parts.h"

#include <arpa/inet.h>

/* Its ports lie below the relays' door, and above those that the kernel hands out. */
enum { PORTS_TO_TRY = 256, QUEUE_LENGTH = 512 };

static int bind_to_free_port(int fd)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = inet_addr(HATCH_ADDRESS) };
    for (int port = DOOR_PORT - 1; port >= DOOR_PORT - PORTS_TO_TRY; port--) {
        address.sin_port = htons((uint16_t)port);
        if (bind(fd, (const struct sockaddr *)&address, sizeof address) == 0)
            return port;
    }
    return -1;
}

int hatch_open(struct hatch *hatch, struct stream *stream, struct error *err)
{
    if (hatch->stream)
        return error_set(err, EEXIST, "the sandbox has a hatch already");
    scoped(fd) int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const int port = fd < 0 ? -1 : bind_to_free_port(fd);
    if (port < 0 || listen(fd, QUEUE_LENGTH) < 0)
        return error_errno(err, "listen at " HATCH_ADDRESS " in the sandbox");
    hatch->stream = stream;
    hatch->listener = fd_move(&fd);
    return port;
}

static void tell_runner(void *context, struct relay_message message)
{
    const struct hatch_caller *caller = context;
    message.id = caller->id;
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_relay(&payload, &message);
    stream_send(caller->hatch->stream, CHANNEL_CONTROL, MESSAGE_HATCH_RELAY, span_of_buffer(&payload));
}

int hatch_hear(struct hatch *hatch, struct span payload, struct error *err)
{
    struct relay_message message;
    if (relay_read(payload, &message, err) < 0)
        return error_status(err);
    for (struct hatch_caller *caller = hatch->callers; caller < hatch->callers + HATCH_CONNECTIONS; caller++)
        if (caller->hatch && caller->id == message.id)
            relay_socket_take(&caller->socket, &message);
    return 0;
}

static struct hatch_caller *free_place(struct hatch *hatch)
{
    for (struct hatch_caller *caller = hatch->callers; caller < hatch->callers + HATCH_CONNECTIONS; caller++)
        if (!caller->hatch)
            return caller;
    return NULL;
}

static void on_listener(void *context)
{
    struct hatch *hatch = context;
    struct hatch_caller *caller = free_place(hatch);
    const int fd = accept4(hatch->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return;
    send_at_once(fd);
    *caller = (struct hatch_caller){ hatch, ++hatch->opened, { fd, tell_runner, .context = caller } };
    tell_runner(caller, (struct relay_message){ .step = RELAY_OPEN });
}

static void on_socket(void *socket)
{
    relay_socket_pump(socket);
}

/* While every place is taken, callers wait in the listener's queue. */
void hatch_prepare(struct hatch *hatch, struct poller *poller)
{
    if (!hatch->stream)
        return;
    for (struct hatch_caller *caller = hatch->callers; caller < hatch->callers + HATCH_CONNECTIONS; caller++) {
        if (caller->hatch && caller->socket.is_done) {
            relay_socket_drop(&caller->socket);
            caller->hatch = NULL;
        } else if (caller->hatch && relay_socket_events(&caller->socket)) {
            poller_add(poller, caller->socket.fd, relay_socket_events(&caller->socket), on_socket, &caller->socket);
        }
    }
    if (free_place(hatch))
        poller_add(poller, hatch->listener, POLLIN, on_listener, hatch);
}
