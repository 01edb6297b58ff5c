#include "harness/mcp/server.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "harness/mcp/own_runs.h"
#include "harness/mcp/own_sandboxes.h"
#include "harness/mcp/protocol.h"
#include "harness/mcp/tools.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MOST_CALLS = 32, MOST_IN_BATCH = 32 };

/* One line from the client, which is answered by one line, when its last request has ended. */
struct exchange {
    json_t *message, *replies;
    bool is_batch;
    atomic_int open_count;
};

struct worker {
    struct server *server;
    struct exchange *exchange;
    struct rpc_request request;
    const struct mcp_tool *tool;
    struct mcp_call call;
    pthread_t thread;
    bool is_joinable; /* the reading thread's alone */
    bool is_busy;     /* under the hub's lock */
};

struct server {
    struct session session;
    struct handshake handshake;
    struct worker workers[MOST_CALLS];
};

/* Takes the reply, which may be NULL. */
static void add_reply(struct session *session, struct exchange *exchange, json_t *reply)
{
    HOLD(&session->hub.lock);
    if (reply)
        json_array_append_new(exchange->replies, reply);
}

static void leave(struct session *session, struct exchange *exchange)
{
    if (atomic_fetch_sub(&exchange->open_count, 1) > 1)
        return;
    json_t *replies = exchange->replies;
    if (json_array_size(replies) > 0)
        session_send(session, json_incref(exchange->is_batch ? replies : json_array_get(replies, 0)));
    json_decref(replies);
    json_decref(exchange->message);
    free(exchange);
}

static void *work(void *context)
{
    struct worker *worker = context;
    struct session *session = &worker->server->session;
    scoped(json) json_t *reply = rpc_result(&worker->request, tool_call(worker->tool, &worker->call));
    json_decref(worker->call.arguments);
    pthread_mutex_lock(&session->hub.lock);
    if (!worker->call.is_cancelled)
        json_array_append_new(worker->exchange->replies, MOVE(reply));
    worker->is_busy = false; /* before the reply goes, since the client may then use its id again */
    pthread_mutex_unlock(&session->hub.lock);
    leave(session, worker->exchange);
    return NULL;
}

/* With the hub's lock. With no id, it finds an idle one. */
static struct worker *find_worker(struct server *server, const json_t *id)
{
    for (struct worker *worker = server->workers; worker < server->workers + MOST_CALLS; worker++)
        if (id ? worker->is_busy && json_equal(worker->request.id, id) : !worker->is_busy)
            return worker;
    return NULL;
}

static json_t *start_worker(struct worker *worker, const struct worker *plan)
{
    if (worker->is_joinable)
        pthread_join(worker->thread, NULL);
    *worker = *plan;
    atomic_fetch_add(&worker->exchange->open_count, 1);
    worker->is_joinable = pthread_create(&worker->thread, NULL, work, worker) == 0;
    if (worker->is_joinable)
        return NULL;
    worker->is_busy = false;
    atomic_fetch_sub(&worker->exchange->open_count, 1);
    json_decref(worker->call.arguments);
    return rpc_result(&worker->request, tool_failure("the server cannot start a thread", span_of(NULL)));
}

/* Returns the reply, unless a worker will give it. */
static json_t *begin_call(struct server *server, struct exchange *exchange, const struct rpc_request *request)
{
    struct session *session = &server->session;
    const struct span name = json_get_span(request->params, "name");
    const json_t *arguments = json_object_get(request->params, "arguments");
    if (!name.data || !text_is_clean(name) || (arguments && !json_is_null(arguments) && !json_is_object(arguments)))
        return rpc_error(request->id, RPC_INVALID_PARAMS, "tools/call needs a name, and an object for arguments");
    const struct mcp_tool *tool = tools_find(session->grants, name.data);
    if (!tool)
        return rpc_error(request->id, RPC_INVALID_PARAMS, "there is no tool '%.100s'%s", name.data,
                         session->grants->may_write ? "" : " on this server, which is read-only");
    pthread_mutex_lock(&session->hub.lock);
    const bool is_taken = find_worker(server, request->id);
    struct worker *worker = find_worker(server, NULL);
    pthread_mutex_unlock(&session->hub.lock);
    if (is_taken)
        return rpc_error(request->id, RPC_INVALID_REQUEST, "a call with this id is under way");
    if (!worker)
        return rpc_result(request, tool_failure("too many calls are under way; wait, or cancel one", span_of(NULL)));
    json_t *token = json_object_get(json_object_get(request->params, "_meta"), "progressToken");
    const struct mcp_call call = { session,
                                   session->grants,
                                   json_is_object(arguments) ? json_deep_copy(arguments) : json_object(),
                                   .progress_token = rpc_is_id(token) ? token : NULL,
                                   .progress = -1,
                                   .began_at = clock_ms() };
    return start_worker(worker, &(struct worker){ server, exchange, *request, tool, call, .is_busy = true });
}

static void cancel(struct server *server, const json_t *id)
{
    struct hub *hub = &server->session.hub;
    HOLD(&hub->lock);
    struct worker *worker = id ? find_worker(server, id) : NULL;
    if (worker)
        worker->call.is_cancelled = true;
    pthread_cond_broadcast(&hub->news);
}

static json_t *answer(struct server *server, struct exchange *exchange, json_t *message)
{
    struct rpc_request request;
    json_t *refusal = protocol_read(&server->handshake, message, &request);
    if (refusal || !request.method)
        return refusal;
    if (!request.id && text_equal(request.method, "notifications/cancelled"))
        cancel(server, json_object_get(request.params, "requestId"));
    if (!request.id)
        return NULL;
    if (text_equal(request.method, "tools/call"))
        return begin_call(server, exchange, &request);
    return protocol_answer(&server->handshake, server->session.grants, &request);
}

static void take_message(struct server *server, json_t *message)
{
    const size_t count = json_array_size(message);
    struct exchange *exchange = must_calloc(1, sizeof *exchange);
    *exchange = (struct exchange){ message, json_array(), .open_count = 1 };
    exchange->is_batch = count > 0 && count <= MOST_IN_BATCH && protocol_has_batches(&server->handshake);
    for (size_t i = 0; i < (exchange->is_batch ? count : 1); i++)
        add_reply(&server->session, exchange,
                  answer(server, exchange, exchange->is_batch ? json_array_get(message, i) : message));
    leave(&server->session, exchange);
}

static void read_messages(struct server *server)
{
    scoped(line_reader) struct line_reader reader = { 0 };
    for (bool is_open = true; is_open && !interrupt_requested();) {
        struct pollfd awaited[] = { { .fd = STDIN_FILENO, .events = POLLIN },
                                    { .fd = interrupt_fd(), .events = POLLIN } };
        if (poll(awaited, COUNT_OF(awaited), -1) < 0 || !awaited[0].revents)
            continue;
        is_open = line_reader_fill(&reader, STDIN_FILENO);
        struct error err;
        json_t *message = NULL;
        for (int status; (status = line_reader_next(&reader, LONGEST_LINE, &message, &err)) != 0;) {
            if (status > 0)
                take_message(server, message);
            else
                session_send(&server->session,
                             rpc_error(NULL, status == -E2BIG ? RPC_INVALID_REQUEST : RPC_PARSE_ERROR, "%s", err.text));
        }
    }
}

int mcp_serve(const struct grants *grants, struct error *err)
{
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL); /* a client that ignores it would cost us our children's statuses */
    scoped(fd) int output = line_take_output(err);
    if (output < 0 || interrupt_install(err) < 0)
        return error_status(err);
    scoped(heap) struct server *server = must_calloc(1, sizeof *server);
    struct session *session = &server->session;
    *session = (struct session){ grants,
                                 { .lock = PTHREAD_MUTEX_INITIALIZER, .news = PTHREAD_COND_INITIALIZER },
                                 .output_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .store_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .suites_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .runs_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .output = output };
    read_messages(server);
    const bool was_interrupted = interrupt_requested();
    hub_close(&session->hub);
    for (struct worker *worker = server->workers; worker < server->workers + MOST_CALLS; worker++)
        if (worker->is_joinable)
            pthread_join(worker->thread, NULL);
    own_runs_free(session);
    own_sandboxes_free(session);
    return was_interrupted && session->output >= 0 ? error_set(err, ECANCELED, "interrupted") : 0;
}
