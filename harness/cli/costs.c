#include "reports/costs.h"

#include "harness/cli/runs.h"

static int write_costs(const struct arguments *arguments, const struct selection *selection, enum table_format format,
                       struct error *err)
{
    (void)arguments;
    return costs_write(selection, stdout, format, err);
}

static enum exit_status costs(const struct arguments *arguments)
{
    return runs_print(arguments, write_costs);
}

const struct command command_costs = {
    .name = "costs",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "Give each model's requests, tokens and cost",
    .details = "Every try counts, abandoned ones too, and so does what a failed request is known to have used. '>='\n"
               "marks a figure that lacks usage which the API never told. A cost is at the prices that the run was\n"
               "given; without them it is unknown. Several runs are pooled; without a RUN it takes the latest. It\n"
               "works while a run is under way. The requests of guards and monitors are shown apart.\n\n"
               "Examples:\n"
               "  picket costs\n"
               "  picket costs monday tuesday --format csv\n",
    .options = (const struct option_spec[]){ OPTION_DB, OPTION_FORMAT, { 0 } },
    .run = costs,
};
