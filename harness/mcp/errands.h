/* What the tools that start another picket have in common. */
#pragma once

#include "harness/mcp/call.h"

// clang-format off
#define SETTING_ARGUMENTS \
    { "backend", MCP_NAME, .help = "One of the operator's back ends (default: the first)" }, \
    { "limits", MCP_NAME, "KEY=VALUE, such as turns=20. Only the operator's limits can be set, and only lower.", \
      .traits = MCP_LIST }, \
    { "seed", MCP_INTEGER, .help = "Decides the inputs that tasks generate (default 0)" }
#define TRIAL_ARGUMENTS \
    { "suites", MCP_NAME, "Their paths, as list_suites gives them", .traits = MCP_LIST | MCP_REQUIRED }, \
    { "tasks", MCP_NAME, "Only the tasks whose id, or SUITE/ID, matches one of these globs", .traits = MCP_LIST }, \
    { "skip", MCP_NAME, "Leave out the tasks that match", .traits = MCP_LIST }, \
    { "tags", MCP_NAME, "Only the tasks with one of these tags", .traits = MCP_LIST }, \
    { "variants", MCP_NAME, "Only these variants", .traits = MCP_LIST }, \
    { "sample", MCP_INTEGER, "Only so many of the tasks", .least = 1, INT32_MAX }, \
    { "jobs", MCP_INTEGER, "Trials at a time (default and most: the operator's)", .least = 1 }, \
    SETTING_ARGUMENTS
// clang-format on

/* Adds the argument, if it is given, as the flag of the same name. */
void errand_add_integer(const struct mcp_call *call, const char *name, json_t *words);
/* The same for one that the operator's `flag` bounds by `most`, and that is otherwise `usual`. */
int errand_add_bounded(const struct mcp_call *call, const char *name, int64_t usual, int64_t most, const char *flag,
                       json_t *words, struct error *err);
/* The real paths of a list of suites. */
int errand_find_suites(const struct grants *grants, const json_t *names, json_t **out, struct error *err);
/* The command line for TRIAL_ARGUMENTS, without the suites. */
int errand_begin(const struct mcp_call *call, enum errand errand, json_t **words, struct error *err);
