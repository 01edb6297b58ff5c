#include "harness/cli/guards.h"

#include "harness/agent/tool.h"
#include "harness/oversight/guard_file.h"

struct opening {
    const struct arguments *arguments;
    const struct catalog *catalog;
};

static int open_model(void *context, const char *name, struct model **out, struct error *err)
{
    const struct opening *opening = context;
    return overseer_open(opening->arguments, opening->catalog, "guard", name, out, err);
}

/* Nothing tells what tools an outside agent has. */
static bool has_outside_agent(const struct arguments *arguments)
{
    const struct words agents = option_values(arguments, "agent");
    for (size_t i = 0; i < agents.count; i++)
        if (!text_equal(agents.items[i], AGENT_NAME))
            return true;
    return false;
}

static int load(const struct arguments *arguments, const struct plan *plan, const char *path, struct guard **out,
                struct error *err)
{
    struct tool_spec tools[TOOL_COUNT];
    for (enum tool_id tool = 0; tool < TOOL_COUNT; tool++)
        tools[tool] = *agent_tool_spec(tool);
    const struct guard_setting setting = { { open_model, &(struct opening){ arguments, plan->catalog } },
                                           tools,
                                           has_outside_agent(arguments) ? 0 : TOOL_COUNT };
    scoped(buffer) struct buffer faults = { 0 };
    if (guard_load(path, &setting, out, &faults) == 0)
        return 0;
    fputs(buffer_text(&faults), stderr);
    return error_set(err, EINVAL, "the file that --guard names cannot be used");
}

int guards_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err)
{
    const struct words paths = option_values(arguments, "guard");
    bool has_model = false;
    for (size_t i = 0; i < paths.count; i++) {
        struct guard *guard = NULL;
        if (!text_equal(paths.items[i], "none") && load(arguments, plan, paths.items[i], &guard, err) < 0)
            return error_status(err);
        *ARRAY_PUSH(plan->guards, plan->guard_count) = guard;
        has_model |= guard && guard_model(guard, 0);
    }
    return has_model ? 0 : overseer_refuse_flags(arguments, "guard", err);
}
