/* The Model Context Protocol, on standard input and output. */
#pragma once

#include "harness/mcp/grants.h"

/* Serves until its input ends, or an interruption. By then every run has stopped, and every sandbox is gone. */
int mcp_serve(const struct grants *grants, struct error *err);
