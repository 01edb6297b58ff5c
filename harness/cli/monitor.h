/* The model that labels transcripts, from the flags of `run`, `resume` or `score`. */
#pragma once

#include "harness/cli/command.h"
#include "harness/run/plan.h"

// clang-format off
#define OPTIONS_OF_MONITOR \
    { "monitor", "MODEL", "A model that labels each transcript", OPTION_ANEW }
// clang-format on

/* After the plan's models. */
int monitor_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err);
