/* The sandboxes that a client has made, each held by a resident. */
#pragma once

#include "harness/mcp/call.h"

/* Under the hub's lock. */
struct own_sandbox {
    struct own_sandbox *next;
    struct session *session;
    char name[32];
    struct child *child;
    json_t *greeting; /* NULL until it is up */
    bool is_taken;    /* by a call, which alone may write to the child */
    bool owes_answer; /* to that call, or to one that was cancelled */
    bool is_doomed;
    unsigned users;
};

#define SANDBOX_ARGUMENT                                                          \
    {                                                                             \
        "sandbox", MCP_NAME, "As create_sandbox named it", .traits = MCP_REQUIRED \
    }

/* Starts a resident with `words`, and sets its greeting and `sandbox` in the call's result. */
int own_sandbox_create(struct mcp_call *call, const json_t *words, struct error *err);
/* Sends a request to the call's `sandbox`, once that is free, and waits for the answer. */
int own_sandbox_ask(struct mcp_call *call, const json_t *request, json_t **out, struct error *err);
/* Ends the call's `sandbox`, and gives its last report. */
int own_sandbox_destroy(struct mcp_call *call, json_t **out, struct error *err);
void own_sandboxes_free(struct session *session);
