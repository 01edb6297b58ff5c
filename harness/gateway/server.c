#include "harness/gateway/queue.h"
#include "harness/gateway/routes.h"

#include <microhttpd.h>
#include <string.h>
#include <sys/socket.h>

enum { CONNECTION_MEMORY = 64 << 10, THREAD_STACK = 256 << 10, STREAM_BLOCK = 16 << 10 };

const struct server_limits usual_server_limits = {
    .connections = 64,
    .body_bytes = 32 << 20, /* as Anthropic's API */
    .waiting_requests = 64,
    .held_bytes = 64 << 20,
    .idle_seconds = 120,
    .keep_alive_ms = 10 * 1000,
};

struct server {
    const struct model *model;
    struct server_limits limits;
    struct queue queue;
    struct MHD_Daemon *daemon;
};

/* One request, as its connection's thread sees it. */
struct visit {
    struct destination destination;
    size_t body_bytes;
    struct ticket *ticket; /* of a request for a reply, unless there is no room for it */
    struct span unsent;    /* of a stream that went ahead of its response */
    bool is_last_piece;
};

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result add_betas(void *betas, enum MHD_ValueKind kind, const char *name, const char *value)
{
    (void)kind;
    if (value && strcasecmp(name, "anthropic-beta") == 0)
        buffer_printf(betas, "%s,", value);
    return MHD_YES;
}

static struct visit *begin_visit(struct server *server, struct MHD_Connection *connection, const char *method,
                                 const char *path)
{
    struct visit *visit = must_calloc(1, sizeof *visit);
    visit->destination = route_find(server->model, method, path, header(connection, "anthropic-version"));
    if (visit->destination.purpose == ASKS_REPLY)
        visit->ticket = ticket_new(&server->queue, visit->destination.dialect,
                                   MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    if (!visit->ticket)
        return visit;
    struct client_request *request = &visit->ticket->request;
    const char *retries = header(connection, "x-stainless-retry-count");
    const char *encoding = header(connection, MHD_HTTP_HEADER_CONTENT_ENCODING);
    request->is_retry = retries && !text_equal(retries, "0");
    if (encoding && strcasecmp(encoding, "identity") != 0)
        request->fault = (struct api_error){ 415, .message = "The request's body must not be compressed." };
    MHD_get_connection_values(connection, MHD_HEADER_KIND, add_betas, &request->betas);
    return visit;
}

static void end_visit(void *server, struct MHD_Connection *connection, void **context,
                      enum MHD_RequestTerminationCode why)
{
    (void)server, (void)connection, (void)why;
    struct visit *visit = MOVE(*context);
    if (visit && visit->ticket)
        ticket_leave(visit->ticket);
    free(visit);
}

/* A body that will be refused is still read, since clients hear no response until they have sent it all. */
static enum MHD_Result read_body(const struct server *server, struct visit *visit, struct span bytes)
{
    struct ticket *ticket = visit->ticket;
    visit->body_bytes += bytes.length;
    if (ticket && visit->body_bytes > server->limits.body_bytes) {
        ticket->request.fault = (struct api_error){ 413, .message = "The request's body is too large." };
        ticket_forget_body(ticket);
    } else if (ticket && !ticket_add_body(ticket, bytes)) {
        ticket_leave(MOVE(visit->ticket));
    }
    return visit->body_bytes <= 4 * server->limits.body_bytes ? MHD_YES : MHD_NO;
}

static enum MHD_Result respond(struct MHD_Connection *connection, int status, bool is_stream,
                               struct MHD_Response *response)
{
    MHD_add_response_header(must_have(response), MHD_HTTP_HEADER_CONTENT_TYPE,
                            is_stream ? "text/event-stream" : "application/json");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    else if (status != MHD_HTTP_OK)
        MHD_add_response_header(response, "x-should-retry", "false");
    enum MHD_Result result = MHD_queue_response(connection, (unsigned)status, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *response_of(struct buffer *bytes)
{
    size_t length = bytes->length;
    return MHD_create_response_from_buffer(length, buffer_release(bytes), MHD_RESPMEM_MUST_FREE);
}

static ssize_t fill_stream(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct visit *visit = context;
    if (visit->unsent.length == 0 && visit->is_last_piece)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (visit->unsent.length == 0) {
        enum waiting outcome = ticket_wait(visit->ticket);
        if (outcome == WAIT_ABANDONED)
            return MHD_CONTENT_READER_END_WITH_ERROR;
        visit->is_last_piece = outcome == WAIT_ANSWERED;
        visit->unsent = visit->is_last_piece ? span_of_buffer(&visit->ticket->response)
                                             : span_of(dialect_keep_alive(visit->destination.dialect));
    }
    size_t length = visit->unsent.length < room ? visit->unsent.length : room;
    memcpy(out, visit->unsent.data, length);
    visit->unsent = (struct span){ visit->unsent.data + length, visit->unsent.length - length };
    return (ssize_t)length;
}

/* A stream's headers wait for its first keep-alive, so that an error that comes sooner has a status of its own.
 * The library cannot time a connection out during the wait, and starts its clock anew with the response. */
static enum MHD_Result await_reply(struct MHD_Connection *connection, struct visit *visit)
{
    struct ticket *ticket = visit->ticket;
    enum waiting outcome = ticket_wait(ticket);
    if (outcome == WAIT_ABANDONED)
        return MHD_NO;
    if (outcome == WAIT_ANSWERED)
        return respond(connection, ticket->status, ticket->request.glance.streams && ticket->status == MHD_HTTP_OK,
                       response_of(&ticket->response));
    visit->unsent = span_of(dialect_keep_alive(visit->destination.dialect));
    return respond(connection, MHD_HTTP_OK, true,
                   MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, fill_stream, visit, NULL));
}

static enum MHD_Result finish_request(const struct server *server, struct MHD_Connection *connection,
                                      struct visit *visit)
{
    static const struct api_error busy = { MHD_HTTP_TOO_MANY_REQUESTS, .message = "Too many requests are waiting." };
    if (visit->ticket)
        visit->ticket->request.glance = glance_at(span_of_buffer(&visit->ticket->request.body));
    if (visit->ticket && ticket_join(visit->ticket))
        return await_reply(connection, visit);
    struct buffer body = { 0 };
    int status = busy.status;
    if (visit->destination.purpose == ASKS_REPLY)
        dialect_write_error(&body, visit->destination.dialect, &busy, false);
    else
        status = route_answer(&body, server->model, visit->destination, visit->body_bytes);
    return respond(connection, status, false, response_of(&body));
}

/* It is called for the headers, for each piece of the body, and once more. */
static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *piece, size_t *piece_length, void **context)
{
    (void)version;
    if (!*context) {
        *context = begin_visit(server, connection, method, path);
        return MHD_YES;
    }
    const struct span bytes = { piece, *piece_length };
    *piece_length = 0;
    return bytes.length > 0 ? read_body(server, *context, bytes) : finish_request(server, connection, *context);
}

int server_open(const struct model *model, const struct server_limits *limits, struct server **out, struct error *err)
{
    scoped(heap) struct server *server = must_calloc(1, sizeof *server);
    *server = (struct server){ model, .limits = *limits };
    if (queue_open(&server->queue, &server->limits, err) < 0)
        return error_status(err);
    unsigned flags =
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC;
    // clang-format off
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, handle, server,
                                      MHD_OPTION_NOTIFY_COMPLETED, end_visit, server,
                                      MHD_OPTION_CONNECTION_LIMIT, limits->connections,
                                      MHD_OPTION_CONNECTION_TIMEOUT, limits->idle_seconds,
                                      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
                                      MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK,
                                      MHD_OPTION_END);
    // clang-format on
    if (!server->daemon) {
        queue_drop(&server->queue);
        return error_set(err, EIO, "cannot start the gateway's server, for want of a thread or a descriptor");
    }
    *out = MOVE(server);
    return 0;
}

void server_close(struct server *server)
{
    if (!server)
        return;
    MHD_stop_daemon(server->daemon); /* it shuts the sockets down, which ends each wait */
    queue_drop(&server->queue);
    free(server);
}

void server_add(struct server *server, int fd)
{
    const struct sockaddr nowhere = { .sa_family = AF_UNIX };
    MHD_add_connection(server->daemon, fd, &nowhere, sizeof nowhere); /* one too many is closed */
}

int server_fd(const struct server *server)
{
    return server->queue.ready_fd;
}

struct client_request *server_take(struct server *server)
{
    return queue_take(&server->queue);
}
