/* The process that holds one sandbox for the server. They speak in lines of JSON: a greeting once the sandbox is up, an
 * answer to each request, and a last report when the requests end. */
#pragma once

#include "harness/run/plan.h"

#define RESIDENT_COMMAND "mcp-sandbox"

enum { MOST_FILE_READ = 64000, MOST_COMMAND_OUTPUT = 64 << 10 };

/* Serves the plan's one task on standard input and `output`. */
int resident_serve(const struct plan *plan, enum identity user, int output, struct error *err);
