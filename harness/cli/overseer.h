/* The model of a guard or a monitor. It is no subject of the run, so --setting and --context are not for it. */
#pragma once

#include "harness/cli/command.h"
#include "harness/run/plan.h"

// clang-format off
#define OPTIONS_OF_OVERSEER(role) \
    { role "-base-url", "URL", "Where the " role "'s API is", OPTION_ANEW | OPTION_URL }, \
    { role "-header", "'NAME: VALUE'", "Sent with each of its requests", OPTION_REPEATS | OPTION_ANEW | OPTION_SECRET }, \
    { role "-setting", "KEY=VALUE", "Added to each of its requests", OPTION_REPEATS | OPTION_ANEW }, \
    { role "-context", "TOKENS", "The size of its context window", OPTION_ANEW }
// clang-format on

/* `role` is as in OPTIONS_OF_OVERSEER, and `catalog` may be NULL. It refuses a scripted model and, under --budget, one
 * without prices. The caller frees `*out`. */
int overseer_open(const struct arguments *arguments, const struct catalog *catalog, const char *role, const char *name,
                  struct model **out, struct error *err);
/* Fails if one of the role's flags is given. For a command in which no model has the role. */
int overseer_refuse_flags(const struct arguments *arguments, const char *role, struct error *err);
