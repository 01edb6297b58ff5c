#include "sandboxes/backends/kubernetes/exec.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "sandboxes/backends/kubernetes/rest.h"
#include "sandboxes/backends/kubernetes/websocket.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Only the newer can end a command's input. With the older, deleting the Pod ends it. */
#define NEWER_PROTOCOL "v5.channel.k8s.io"
#define OLDER_PROTOCOL "v4.channel.k8s.io"

enum { PIECE_SIZE = 64 << 10, STACK_SIZE = 256 << 10, REPLY_LIMIT = 16 << 10, HTTP_SWITCHING = 101 };
enum { PATIENCE_MS = 180000, EXIT_PATIENCE_MS = 3000, REFUSAL_PATIENCE_MS = 1000 };

struct exec {
    int remote, near_end, far_end; /* the thread has the first and the last */
    bool can_end_input, input_has_ended;
    int silence_ms;
    atomic_bool fell_silent;
    struct buffer outgoing;
    pthread_t thread;
    pthread_mutex_t lock; /* over what the unframer keeps of errors and status */
    struct unframer unframer;
};

static int await(int fd, short events, int patience_ms, struct error *err)
{
    struct pollfd awaited[] = { { .fd = fd, .events = events }, { .fd = interrupt_fd(), .events = POLLIN } };
    const int ready = TEMP_FAILURE_RETRY(poll(awaited, COUNT_OF(awaited), patience_ms));
    if (interrupt_requested())
        return error_set(err, ECANCELED, "interrupted");
    return ready > 0 ? 0 : error_set(err, ETIMEDOUT, "the Pod did not answer in time");
}

static int send_all(int fd, struct span bytes, struct error *err)
{
    for (size_t done = 0; done < bytes.length;) {
        if (await(fd, POLLOUT, PATIENCE_MS, err) < 0)
            return error_status(err);
        const ssize_t sent = send(fd, bytes.data + done, bytes.length - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN)
            return error_set(err, EPIPE, "the stream to the Pod ended");
        done += sent > 0 ? (size_t)sent : 0;
    }
    return 0;
}

static int receive_some(int fd, struct buffer *out, size_t most, int patience_ms, struct error *err)
{
    if (await(fd, POLLIN, patience_ms, err) < 0)
        return error_status(err);
    const ssize_t got = recv(fd, buffer_reserve(out, most), most, MSG_DONTWAIT);
    if (got <= 0)
        return error_set(err, EPIPE, "the stream from the Pod ended");
    buffer_resize(out, out->length + (size_t)got);
    return 0;
}

/* What cannot be delivered is dropped. The end then shows in the other direction, after that side's last words. */
static void deliver(int fd, struct buffer *waiting)
{
    const ssize_t sent = waiting->length ? send(fd, waiting->data, waiting->length, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;
    if (sent > 0 || (sent < 0 && errno != EAGAIN))
        buffer_consume(waiting, sent < 0 ? waiting->length : (size_t)sent);
    if (waiting->length == 0) /* most of a trial is waiting, and needs none */
        buffer_drop(waiting);
}

static void take_input(struct exec *exec, char *piece)
{
    const ssize_t got = recv(exec->far_end, piece, PIECE_SIZE, MSG_DONTWAIT);
    exec->input_has_ended = got == 0 || (got < 0 && errno != EAGAIN);
    if (got > 0)
        websocket_put(&exec->outgoing, EXEC_INPUT, (struct span){ piece, (size_t)got });
    else if (exec->input_has_ended && exec->can_end_input)
        websocket_put(&exec->outgoing, EXEC_CLOSING, (struct span){ &(char){ EXEC_INPUT }, 1 });
    else if (exec->input_has_ended)
        shutdown(exec->remote, SHUT_RDWR);
}

static void take_output(struct exec *exec, char *piece)
{
    const ssize_t got = recv(exec->remote, piece, PIECE_SIZE, MSG_DONTWAIT);
    pthread_mutex_lock(&exec->lock);
    unframer_take(&exec->unframer, (struct span){ piece, got > 0 ? (size_t)got : 0 });
    pthread_mutex_unlock(&exec->lock);
    exec->unframer.is_closed |= got == 0 || (got < 0 && errno != EAGAIN);
}

static struct pollfd awaited_of(int fd, bool reads, bool writes)
{
    return (struct pollfd){ .fd = reads || writes ? fd : -1,
                            .events = (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0)) };
}

/* Nothing more is read in a direction until what waits has been sent. A node that is lost closes no connection, so only
 * its silence shows it. */
static void *carry(void *argument)
{
    struct exec *exec = argument;
    struct unframer *unframer = &exec->unframer;
    char piece[PIECE_SIZE];
    int64_t heard_at = clock_ms();
    while (!unframer->is_closed || unframer->output.length > 0) {
        if (exec->outgoing.length == 0 && unframer->answers.length > 0) {
            buffer_append(&exec->outgoing, unframer->answers.data, unframer->answers.length);
            buffer_resize(&unframer->answers, 0);
        }
        const bool takes_input = exec->outgoing.length == 0 && !exec->input_has_ended;
        const bool takes_output = unframer->output.length == 0;
        struct pollfd awaited[] = { awaited_of(exec->far_end, takes_input, !takes_output),
                                    awaited_of(exec->remote, takes_output, exec->outgoing.length > 0) };
        const bool is_due = takes_output && unframer->has_pulse;
        const int64_t deadline = heard_at + exec->silence_ms;
        const bool is_last_look = is_due && clock_ms() >= deadline;
        if (poll(awaited, COUNT_OF(awaited), is_due ? clock_timeout_until(deadline) : -1) < 0)
            continue;
        const uint64_t taken = unframer->message_bytes;
        if (takes_input && awaited[0].revents)
            take_input(exec, piece);
        if (takes_output && awaited[1].revents)
            take_output(exec, piece);
        if (!takes_output || unframer->message_bytes != taken)
            heard_at = clock_ms();
        else if (is_last_look && !(awaited[1].revents & POLLIN))
            exec->fell_silent = unframer->is_closed = true;
        deliver(exec->remote, &exec->outgoing);
        deliver(exec->far_end, &unframer->output);
    }
    shutdown(exec->far_end, SHUT_RDWR);
    return NULL;
}

static void write_request(const struct proxy *proxy, const struct exec_target *target, struct buffer *out)
{
    char key[22]; /* with the end below, any 21 digits are the Base64 of 16 bytes */
    random_hex(key, sizeof key - 1);
    buffer_printf(out, "GET " PODS_PATH "/%s/exec?stdin=true&stdout=true&stderr=true&container=%s", proxy->namespace,
                  target->pod, target->container);
    for (const char *const *word = target->argv; *word; word++) {
        buffer_puts(out, "&command=");
        http_escape(out, *word);
    }
    buffer_printf(out,
                  " HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %sA==\r\n"
                  "Sec-WebSocket-Protocol: " NEWER_PROTOCOL ", " OLDER_PROTOCOL "\r\n\r\n",
                  key);
}

/* The body may be in chunks, so this looks for the JSON in it. */
static int take_refusal(int remote, int status, struct buffer *body, struct error *err)
{
    while (!strstr(buffer_text(body), "}\n") && body->length < REPLY_LIMIT &&
           receive_some(remote, body, REPLY_LIMIT, REFUSAL_PATIENCE_MS, err) == 0)
        continue;
    const char *start = strchr(buffer_text(body), '{'), *end = start ? strrchr(start, '}') : NULL;
    return rest_refusal(status, end ? (struct span){ start, (size_t)(end + 1 - start) } : span_of_buffer(body), err);
}

/* Not through libcurl, which would lose the frames that come with the reply. */
static int shake_hands(struct exec *exec, const struct proxy *proxy, const struct exec_target *target,
                       struct error *err)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", proxy->socket);
    if (connect(exec->remote, (struct sockaddr *)&address, sizeof address) < 0)
        return error_set(err, EAGAIN, "'" KUBECTL " proxy' has ended");
    scoped(buffer) struct buffer request = { 0 }, reply = { 0 };
    write_request(proxy, target, &request);
    if (send_all(exec->remote, span_of_buffer(&request), err) < 0)
        return error_status(err);
    char *end;
    while (!(end = strstr(buffer_text(&reply), "\r\n\r\n")))
        if (reply.length > REPLY_LIMIT || receive_some(exec->remote, &reply, REPLY_LIMIT, PATIENCE_MS, err) < 0)
            return reply.length > REPLY_LIMIT ? error_set(err, EIO, "the reply has no end") : error_status(err);
    *end = '\0';
    const char *head = buffer_text(&reply);
    const int status = (int)strtol(head + strcspn(head, " "), NULL, 10);
    exec->can_end_input = strstr(head, NEWER_PROTOCOL);
    buffer_consume(&reply, strlen(head) + strlen("\r\n\r\n"));
    if (status != HTTP_SWITCHING)
        return take_refusal(exec->remote, status, &reply, err);
    unframer_take(&exec->unframer, span_of_buffer(&reply));
    return 0;
}

static int start_carrying(struct exec *exec, struct error *err)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_errno(err, "connect to a Pod");
    exec->near_end = pair[0];
    exec->far_end = pair[1];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    const int failure = pthread_create(&exec->thread, &attributes, carry, exec);
    pthread_attr_destroy(&attributes);
    return (errno = failure) != 0 ? error_errno(err, "start the thread that carries a Pod's stream") : 0;
}

static void exec_free(struct exec *exec)
{
    fd_drop(&exec->remote);
    fd_drop(&exec->near_end);
    fd_drop(&exec->far_end);
    buffer_drop(&exec->outgoing);
    unframer_drop(&exec->unframer);
    pthread_mutex_destroy(&exec->lock);
    free(exec);
}

int exec_open(const struct proxy *proxy, const struct exec_target *target, struct exec **out, struct error *err)
{
    struct exec *exec = must_calloc(1, sizeof *exec);
    *exec = (struct exec){ .remote = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0),
                           .near_end = -1,
                           .far_end = -1,
                           .silence_ms = target->silence_ms,
                           .lock = PTHREAD_MUTEX_INITIALIZER };
    if (exec->remote < 0)
        error_describe_errno(err, "connect to a Pod");
    if (exec->remote < 0 || shake_hands(exec, proxy, target, err) < 0 || start_carrying(exec, err) < 0) {
        exec_free(exec);
        return error_status(err);
    }
    *out = exec;
    return 0;
}

void exec_close(struct exec *exec)
{
    if (!exec)
        return;
    shutdown(exec->near_end, SHUT_WR);
    scoped(buffer) struct buffer unwanted = { 0 };
    struct error ignored;
    for (const int64_t deadline = clock_ms() + EXIT_PATIENCE_MS; clock_ms() < deadline; buffer_resize(&unwanted, 0))
        if (receive_some(exec->near_end, &unwanted, PIECE_SIZE, clock_timeout_until(deadline), &ignored) < 0)
            break;
    shutdown(exec->near_end, SHUT_RDWR);
    shutdown(exec->remote, SHUT_RDWR);
    pthread_join(exec->thread, NULL);
    exec_free(exec);
}

int exec_stream(const struct exec *exec)
{
    return exec->near_end;
}

int exec_send(struct exec *exec, struct span bytes, struct error *err)
{
    return send_all(exec->near_end, bytes, err);
}

int exec_receive(struct exec *exec, void *out, size_t length, struct error *err)
{
    scoped(buffer) struct buffer bytes = { 0 };
    while (bytes.length < length)
        if (receive_some(exec->near_end, &bytes, length - bytes.length, PATIENCE_MS, err) < 0)
            return error_status(err);
    memcpy(out, buffer_text(&bytes), length);
    return 0;
}

void exec_last_words(struct exec *exec, struct buffer *out)
{
    if (exec->fell_silent) {
        buffer_printf(out, "nothing came from its node for %s", units_duration(exec->silence_ms / 1000.0).text);
        return;
    }
    scoped(json) json_t *status = NULL;
    struct error ignored;
    pthread_mutex_lock(&exec->lock);
    json_parse(span_of_buffer(&exec->unframer.status), &status, &ignored);
    const struct span errors = span_last_line(span_of_buffer(&exec->unframer.errors));
    api_quote(out, errors.length > 0 ? errors : json_get_span(status, "message"));
    pthread_mutex_unlock(&exec->lock);
}
