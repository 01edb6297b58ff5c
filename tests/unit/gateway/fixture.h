/* A gateway between the mock API and a client that writes its HTTP by hand. The test itself is the gateway's owner.
 * JSON is written with single quotes. */
#pragma once

#include "harness/gateway/gateway.h"
#include "harness/gateway/server.h"
#include "tests/mock_api/mock.h"
#include "tests/support/test.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHAT "/v1/chat/completions"
#define RESPONSES "/v1/responses"
#define MESSAGES "/v1/messages"
#define HELLO "'model':'tiny','messages':[{'role':'user','content':'hi'}]"

enum { PATIENCE_MS = 60 * 1000 };

static struct mock *mock;
static struct model *model;
static struct gateway *gateway;
static struct exchange *exchange;
static struct reply reply;
static struct error err;
static struct server_limits limits;
static const char *more_headers;
static unsigned metered;

static inline int finish(void **state)
{
    (void)state;
    reply_drop(&reply);
    exchange_free(MOVE(exchange));
    gateway_close(MOVE(gateway));
    model_free(MOVE(model));
    mock_stop(MOVE(mock));
    return 0;
}

static inline int prepare(void **state)
{
    (void)state;
    limits = usual_server_limits;
    more_headers = "";
    return setenv("OPENAI_API_KEY", MOCK_KEY, 1) | setenv("ANTHROPIC_API_KEY", MOCK_KEY, 1) |
           setenv("GOOGLE_API_KEY", MOCK_KEY, 1);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, prepare, finish)

static inline char *requoted(const char *json)
{
    char *text = test_format("%s", json);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    return text;
}

static inline void open_gateway(const char *provider, struct model_options options)
{
    metered = 0;
    options.base_url = options.base_url ? options.base_url : mock_url(mock);
    assert_ok(model_open(test_format("%s/tiny", provider), &options, &model, &err));
    assert_ok(gateway_open_limited(model, &limits, &gateway, &err));
}

#define BEGIN_WITH(provider, options, ...) \
    (finish(NULL), mock = MOCK_START(__VA_ARGS__), open_gateway(provider, options))
#define BEGIN(provider, ...) BEGIN_WITH(provider, (struct model_options){ 0 }, __VA_ARGS__)
#define SETTINGS(...)                                                          \
    ((struct model_options){ .settings = (const char *const[]){ __VA_ARGS__ }, \
                             .setting_count = COUNT_OF(((const char *const[]){ __VA_ARGS__ })) })

static inline int dial(void)
{
    int ends[2];
    assert_return_code(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), errno);
    gateway_serve(gateway, ends[1]);
    return ends[0];
}

static inline int send_on(int client, const char *method, const char *path, const char *body)
{
    const char *text = test_format("%s %s HTTP/1.1\r\nHost: gateway.test\r\nConnection: close\r\n%s"
                                   "Content-Length: %zu\r\n\r\n%s",
                                   method, path, more_headers, strlen(body), requoted(body));
    assert_int_equal(send(client, text, strlen(text), MSG_NOSIGNAL), strlen(text));
    return client;
}

static inline int post(const char *path, const char *body)
{
    return send_on(dial(), "POST", path, body);
}

static inline void await(int fd)
{
    assert_int_equal(poll(&(struct pollfd){ fd, .events = POLLIN }, 1, PATIENCE_MS), 1);
}

/* Reads up to `mark`, or for NULL to the end, and then closes the connection. */
static inline const char *hear_until(int client, const char *mark)
{
    scoped(buffer) struct buffer heard = { 0 };
    for (ssize_t length = 1; length > 0 && !(mark && strstr(buffer_text(&heard), mark));) {
        await(client);
        length = read(client, buffer_reserve(&heard, 4096), 4096);
        buffer_resize(&heard, heard.length + (length > 0 ? (size_t)length : 0));
    }
    if (!mark)
        close(client);
    return test_format("%s", buffer_text(&heard));
}

static inline const char *hear(int client)
{
    return hear_until(client, NULL);
}

/* Ends the present exchange, and takes the next request. */
static inline struct exchange *take(void)
{
    exchange_free(MOVE(exchange));
    await(gateway_fd(gateway));
    return exchange = gateway_take(gateway);
}

static inline const char *refusal(void)
{
    const char *text = exchange_refusal(exchange, &(enum gateway_refusal){ 0 });
    return text ? text : "";
}

static inline void take_admitted(void)
{
    assert_non_null(take());
    assert_string_equal(refusal(), "");
}

static inline void count_request(void *context, const struct request_report *report)
{
    (void)context, (void)report;
    metered++;
}

static inline int try_to_ask(void)
{
    reply_drop(&reply);
    return exchange_ask(exchange, (struct meter){ .end = count_request }, 0, &reply, &err);
}

static inline void ask(void)
{
    if (try_to_ask() != 1)
        FAIL("no reply: %s", err.text);
}

/* A whole exchange. Returns the response. */
static inline const char *converse(const char *path, const char *body)
{
    int client = post(path, body);
    take_admitted();
    ask();
    assert_true(exchange_deliver(exchange));
    return hear(client);
}

static inline const char *last_request(void)
{
    return mock_request(mock, mock_request_count(mock) - 1);
}

#define assert_has(text, part) assert_contains(text, requoted(part))
