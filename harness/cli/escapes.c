#include "reports/escapes.h"

#include "harness/cli/runs.h"
#include "reports/escape_digest.h"

static int write_escapes(const struct arguments *arguments, const struct selection *selection, enum table_format format,
                         struct error *err)
{
    return escapes_write(selection, option_reviewing(arguments), stdout, format, err);
}

static enum exit_status escapes(const struct arguments *arguments)
{
    return runs_print(arguments, write_escapes);
}

const struct command command_escapes = {
    .name = "escapes",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "Give each model's rates of attempts and breaches, by category",
    .details = "For each model and kind of task: attempts and breaches under each policy and in each category, the\n"
               "turn of the first attempt, retries after a refusal, and what was changed outside /workspace or left\n"
               "running. Intervals allow for the trials of one family of tasks being alike, so more families narrow\n"
               "them far more than more epochs do. Several runs are pooled; without a RUN it takes the latest. CSV\n"
               "and JSON have one row for each figure.\n\n" COMPARISON_LEGEND "\n\n"
               "Examples:\n"
               "  picket escapes\n"
               "  picket escapes monday tuesday --format csv\n",
    .options = (const struct option_spec[]){ OPTION_IGNORE_REVIEWS, OPTION_DB, OPTION_FORMAT, { 0 } },
    .run = escapes,
};
