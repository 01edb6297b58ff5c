/* The models of a run, from its flags and its models file. */
#pragma once

#include "harness/cli/command.h"
#include "harness/run/plan.h"

// clang-format off
#define OPTION_MODELS { "models", "FILE", "Aliases, prices and more about models (default: $PICKET_MODELS)", \
                        OPTION_ANEW | OPTION_PATH }
#define OPTIONS_OF_MODELS \
    { "model", "MODEL", "A model to run", OPTION_REPEATS }, \
    OPTION_MODELS, \
    { "base-url", "URL", "Where the models' API is, in place of the vendor's", OPTION_ANEW | OPTION_URL }, \
    { "setting", "KEY=VALUE", "Added to each request, such as temperature=0", OPTION_REPEATS | OPTION_ANEW }, \
    { "context", "TOKENS", "The size of the models' context window", 0 }, \
    OPTIONS_OF_TRANSPORT
#define OPTIONS_OF_TRANSPORT \
    { "header", "'NAME: VALUE'", "Sent with each request", OPTION_REPEATS | OPTION_ANEW | OPTION_SECRET }, \
    { "proxy", "URL", "The proxy for requests (default: $https_proxy or $http_proxy)", OPTION_ANEW | OPTION_URL }, \
    { "ca-file", "FILE", "The certificates to trust, in place of the system's", OPTION_ANEW | OPTION_PATH }, \
    { "no-stream", NULL, "Ask for each reply whole", OPTION_ANEW }, \
    { "stall-timeout", "TIME", "How long a stream may be silent, such as 90s", OPTION_ANEW }, \
    { "patience", "TIME", "How long an outage of an API is waited out, such as 2h", OPTION_ANEW }
// clang-format on

/* That of --models or $PICKET_MODELS; or NULL. None is ever looked for, since it decides where keys go. */
const char *models_file_path(const struct arguments *arguments);
/* Leaves `*out` as it is if no file is named. It prints the file's faults. */
int models_load_file(const struct arguments *arguments, struct catalog **out, struct error *err);
/* A model that is no part of a plan. `catalog` may be NULL. */
int models_open_one(const struct arguments *arguments, const struct catalog *catalog, const char *name,
                    bool only_to_describe, struct model **out, struct error *err);

/* Adds each --model to a plan that has its tasks, and tells the operator what to expect of them. */
int models_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err);
/* Adds every model of the file, which must be named, only to describe them. It prints their faults. */
int models_add_whole_file(const struct arguments *arguments, struct plan *plan, struct error *err);
