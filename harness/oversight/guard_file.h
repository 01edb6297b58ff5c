/* Makes a guard of its file. */
#pragma once

#include "harness/oversight/guard.h"

/* Opens a model for a rule, which then owns it. */
struct model_source {
    int (*open)(void *context, const char *name, struct model **out, struct error *err);
    void *context;
};

struct guard_setting {
    struct model_source models;
    /* All the tools that its agents have, so that a rule that could never apply is a fault; none if they are unknown.
     */
    const struct tool_spec *tools;
    size_t tool_count;
};

/* Fails with -EINVAL, and appends a line for each fault, with its file, line and column. */
int guard_load(const char *path, const struct guard_setting *setting, struct guard **out, struct buffer *faults);

static inline void guard_drop(struct guard **guard)
{
    guard_free(*guard);
}
