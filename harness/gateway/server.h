/* The gateway's HTTP. Each connection has a thread, which answers what needs no model, and otherwise waits in line for
 * the gateway's owner. It never parses a body. */
#pragma once

#include "harness/gateway/dialects/dialect.h"
#include "harness/gateway/glance.h"

struct server_limits {
    unsigned connections;
    size_t body_bytes;
    size_t waiting_requests, held_bytes; /* over all connections */
    unsigned idle_seconds;               /* of a connection that is not waiting for a response */
    int keep_alive_ms;
};

extern const struct server_limits usual_server_limits;

struct server;

/* Borrows the model. */
int server_open(const struct model *model, const struct server_limits *limits, struct server **out, struct error *err);
/* Every request that was taken must have been released. Accepts NULL. */
void server_close(struct server *server);
void server_add(struct server *server, int fd);
int server_fd(const struct server *server);

/* A request for a reply. */
struct client_request {
    const struct dialect *dialect;
    struct buffer body;
    struct glance glance;   /* at the body */
    struct api_error fault; /* why the body cannot be read; its status is 0 if it can */
    struct buffer betas;    /* every anthropic-beta header, joined by commas */
    bool is_retry;          /* so its SDK says */
};

/* Never waits; NULL if there is none. */
struct client_request *server_take(struct server *server);
bool request_is_abandoned(struct client_request *request);
/* One of these two, once. They never wait, and return false if the client had gone. The first takes the bytes. */
bool request_respond(struct client_request *request, struct buffer *bytes);
bool request_fail(struct client_request *request, const struct api_error *error);
void request_release(struct client_request *request);
