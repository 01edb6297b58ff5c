/* JSON-RPC, and the revisions of the protocol: those that open with a handshake, and those in which each request names
 * its own. */
#pragma once

#include "harness/mcp/grants.h"

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_UNSUPPORTED_VERSION = -32022,
};

/* Its parts are the message's. */
struct rpc_request {
    const json_t *id; /* NULL for a notification */
    const char *method;
    json_t *params;    /* an object, or NULL */
    bool is_stateless; /* it names its revision */
};

/* Starts zeroed. */
struct handshake {
    const char *revision; /* once it is agreed */
};

/* Returns the error that the message earns, or else NULL. A response leaves `out` without a method. */
json_t *protocol_read(const struct handshake *handshake, json_t *message, struct rpc_request *out);
bool protocol_has_batches(const struct handshake *handshake);
/* The reply to any request but tools/call. */
NEVER_NULL json_t *protocol_answer(struct handshake *handshake, const struct grants *grants,
                                   const struct rpc_request *request);

NEVER_NULL json_t *rpc_result(const struct rpc_request *request, json_t *result); /* takes `result` */
NEVER_NULL PRINTF_LIKE(3) json_t *rpc_error(const json_t *id, enum rpc_code code, const char *format, ...);
bool rpc_is_id(const json_t *value);
