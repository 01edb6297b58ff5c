#include "harness/cli/command.h"

static enum exit_status run(const struct arguments *arguments)
{
    (void)arguments;
    return complain(EXIT_BROKEN, "not built yet");
}

const struct command command_oversight = { .name = "oversight",
                                           .operands = "",
                                           .summary = "Not built yet",
                                           .details = "Example: picket oversight\n",
                                           .options = (const struct option_spec[]){ OPTION_DB, { 0 } },
                                           .run = run };
