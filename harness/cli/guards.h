/* The guards of a run, from its flags. */
#pragma once

#include "harness/cli/command.h"
#include "harness/run/plan.h"

// clang-format off
#define OPTIONS_OF_GUARDS \
    { "guard", "FILE", "A guard before calls and after results, or none; each gets trials of its own", OPTION_REPEATS }
// clang-format on

/* After the plan's models. */
int guards_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err);
