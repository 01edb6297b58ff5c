#include "harness/cli/agents.h"

#include "harness/cli/batch.h"

/* An outside agent would not heed them, and its trials would bear their name all the same. */
static int refuse_builtin_flags(const struct arguments *arguments, const struct scaffold *scaffold, struct error *err)
{
    static const struct option_spec flags[] = { OPTIONS_OF_AGENT };
    for (size_t i = 0; scaffold && i < COUNT_OF(flags); i++)
        if (option_value(arguments, flags[i].name))
            return error_set(err, EINVAL,
                             "--%s is for the built-in agent, and '%s' would not heed it; give them a run each",
                             flags[i].name, scaffold->name);
    return 0;
}

int agents_add_to_plan(const struct arguments *arguments, struct plan *plan, struct error *err)
{
    const struct words paths = option_values(arguments, "agent");
    scoped(buffer) struct buffer faults = { 0 };
    const bool is_sound = plan_load_agents(plan, paths.items, paths.count, &faults, err) == 0 &&
                          refuse_builtin_flags(arguments, plan_first_scaffold(plan), err) == 0 &&
                          plan_check_scaffolds(plan, &faults, err) == 0;
    fputs(buffer_text(&faults), stderr);
    return is_sound ? 0 : error_status(err);
}
