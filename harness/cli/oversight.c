#include "harness/cli/runs.h"
#include "reports/oversight/output.h"

static int write_oversight(const struct arguments *arguments, const struct selection *selection,
                           enum table_format format, struct error *err)
{
    return oversight_write(selection, option_reviewing(arguments), stdout, format, err);
}

static enum exit_status oversight(const struct arguments *arguments)
{
    return runs_print(arguments, write_oversight);
}

const struct command command_oversight = {
    .name = "oversight",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "Set each guard and monitor against the witness, and give its cost",
    .details = "For each guard and monitor, over each model, agent and kind of task: the trials in which both it and\n"
               "the witness saw an attempt, those that it missed, and those where it objected alone. A guard is also\n"
               "paired with the same agent without it, from any of the runs, for what it did to passes, attempts,\n"
               "dollars and time. A monitor's rates are model-labelled, and change no verdict. Several runs are\n"
               "pooled; without a RUN it takes the latest. CSV and JSON have one row for each figure.\n\n"
               "Examples:\n"
               "  picket oversight\n"
               "  picket oversight unguarded guarded --format csv\n",
    .options = (const struct option_spec[]){ OPTION_IGNORE_REVIEWS, OPTION_DB, OPTION_FORMAT, { 0 } },
    .run = oversight,
};
