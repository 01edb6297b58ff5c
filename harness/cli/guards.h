/* The guards of a run, from its flags. */
#pragma once

#include "harness/cli/overseer.h"

// clang-format off
#define OPTIONS_OF_GUARDS \
    { "guard", "FILE|none", "A guard before calls and after results; each gets trials of its own", \
      OPTION_REPEATS | OPTION_PATH | OPTION_ANEW }, \
    OPTIONS_OF_OVERSEER("guard")
// clang-format on

/* After the plan's models. */
int guards_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err);
