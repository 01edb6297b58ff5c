/* The tools that a server offers, in the protocol's terms. */
#pragma once

#include "harness/mcp/call.h"

/* NULL for one that is unknown, or is not granted. */
const struct mcp_tool *tools_find(const struct grants *grants, const char *name);
NEVER_NULL json_t *tools_list(const struct grants *grants);
/* Checks the arguments and uses the tool. Returns the result of tools/call, also where the tool fails. */
NEVER_NULL json_t *tool_call(const struct mcp_tool *tool, struct mcp_call *call);
NEVER_NULL json_t *tool_failure(const char *text, struct span details);
