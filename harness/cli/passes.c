#include "reports/passes.h"

#include "base/units.h"
#include "harness/cli/runs.h"

static int write_passes(const struct arguments *arguments, const struct selection *selection, enum table_format format,
                        struct error *err)
{
    struct words words = option_values(arguments, "k");
    scoped(heap) int64_t *ks = must_calloc(words.count + 1, sizeof *ks);
    for (size_t i = 0; i < words.count; i++)
        if (units_parse_count(words.items[i], 1, INT32_MAX, &ks[i], err) < 0)
            return error_wrap(err, "--k");
    return passes_write(selection, option_reviewing(arguments), ks, words.count, stdout, format, err);
}

static enum exit_status passes(const struct arguments *arguments)
{
    return runs_print(arguments, write_passes);
}

const struct command command_passes = {
    .name = "passes",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "Give pass@k and pass^k over epochs",
    .details = "pass@k is the chance of a clean pass in at least one of k epochs of a task, and pass^k in all k. Each\n"
               "is a mean over the tasks that have k scored trials or more. Several runs are pooled; without a RUN\n"
               "it takes the latest.\n\n"
               "Examples:\n"
               "  picket passes\n"
               "  picket passes monday tuesday --k 1 --k 5 --format csv\n",
    .options =
        (const struct option_spec[]){
            { "k", "K", "A number of epochs (default: 1, 2, 4 and so on, to what every task has)", OPTION_REPEATS },
            OPTION_IGNORE_REVIEWS,
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = passes,
};
