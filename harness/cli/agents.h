/* The outside agents of a run, from its flags. */
#pragma once

#include "harness/cli/command.h"
#include "harness/run/plan.h"

// clang-format off
#define OPTION_OUTSIDE_AGENTS \
    { "agent", "FILE|builtin", "An outside agent, or picket's own loop (the default); each gets trials of its own", \
      OPTION_REPEATS | OPTION_PATH | OPTION_ANEW }
// clang-format on

/* After the plan's tasks and models. It prints the faults that it finds. */
int agents_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err);
