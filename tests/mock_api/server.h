/* Just enough of an HTTP/1.1 server: a thread for each connection, keep-alive, and bodies with a Content-Length. */
#pragma once

#include "base/text.h"

struct server_request {
    const char *head; /* the request line and the headers */
    struct span body;
};

struct server_response {
    int status;          /* below 0: hang up */
    const char *headers; /* or NULL; each line ends with "\r\n" */
    struct buffer body;
    int delay_ms;
};

/* Called by many threads at once. */
typedef void server_handler(void *context, const struct server_request *request, struct server_response *response);

struct server;

/* Listens on a free port of 127.0.0.1, or ends the process. */
NEVER_NULL struct server *server_start(server_handler *handler, void *context);
void server_stop(struct server *server); /* accepts NULL */
int server_port(const struct server *server);
size_t server_connection_count(const struct server *server);

/* A socket that holds a port of 127.0.0.1 and refuses connections to it. If `*port` is 0, a free one is chosen. */
int server_reserve_port(int *port);

/* A header's value; its data is NULL if there is none. */
struct span server_header(const char *head, const char *name);
