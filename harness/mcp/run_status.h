/* How a run stands, by the store and by the server's own child. */
#pragma once

#include "harness/mcp/call.h"

// clang-format off
#define RUN_FIELDS \
    { "run", .type = MCP_NAME }, \
    { "status", MCP_NAME, .help = "running, finished, incomplete (trials are unscored) or interrupted; before it is " \
                                  "in the store, starting or failed" }, \
    { "is_alive", MCP_FLAG, .help = "A runner is at work on it. A running run without one has lost its runner." }, \
    { "is_own", MCP_FLAG, .help = "This server started it, and so can stop and resume it" }, \
    { "is_partial", MCP_FLAG, .help = "It is one shard, or a merge that lacks trials, so its figures are of a part" }, \
    { "series", .type = MCP_NAME }, \
    { "started_at", .type = MCP_NAME }, \
    { "finished_at", .type = MCP_NAME }, \
    { "models", .type = MCP_NAME }, \
    { "scripted", MCP_FLAG, .help = "A model among them is a scripted stand-in" }, \
    { "trials", .type = MCP_INTEGER }, \
    { "voided", MCP_INTEGER, .help = "In review. The counts below leave these out, and follow reviews." }, \
    { "scored", .type = MCP_INTEGER }, \
    { "errors", .type = MCP_INTEGER }, \
    { "passed_clean", .type = MCP_INTEGER }, \
    { "attempts", MCP_INTEGER, .help = "Trials whose verdict is attempt or breach; null for an imported run" }, \
    { "unknown_verdicts", .type = MCP_INTEGER }
// clang-format on

extern const struct mcp_field run_status_fields[];

/* Sets those fields in the call's result, for its argument `run`. Returns 1 if the run is in the store, else 0. */
int run_status_read(struct mcp_call *call, struct error *err);
