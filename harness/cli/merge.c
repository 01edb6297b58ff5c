#include "harness/merge/merge.h"

#include "harness/bundle/bundle.h"
#include "harness/cli/finish.h"
#include "harness/cli/import.h"
#include "harness/cli/runs.h"
#include "reports/partial.h"

#include <signal.h>

/* What is left to say once the shards are merged. */
struct aftermath {
    struct shard_gaps gaps;
    const char *gate; /* the --fail-on that the shards were run with */
    bool can_resume;
};

static void aftermath_drop(struct aftermath *aftermath)
{
    shard_gaps_drop(&aftermath->gaps);
}

static int read_aftermath(sqlite3 *views, const char *name, struct aftermath *out, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ views, &name, 1 });
    scoped(rows) struct rows run = rows_select(
        &source, "SELECT json_extract(options, '$.flags.\"fail-on\"[0]') AS gate FROM runs WHERE " IN_SELECTED_RUNS);
    if (rows_next(&run))
        out->gate = row_is(&run, "gate", "attempt") ? "attempt" : row_is(&run, "gate", "breach") ? "breach" : NULL;
    out->gaps = shard_gaps_find(&source);
    out->can_resume = !run_came_in_bundle(&source);
    return source_check(&source, err);
}

static enum exit_status tell_of_gaps(const struct aftermath *aftermath)
{
    const struct shard_gaps *gaps = &aftermath->gaps;
    enum exit_status status = EXIT_DONE;
    if (gaps->missing.length > 0)
        status = complain(EXIT_BROKEN, "missing: %s%s", gaps->missing.data,
                          gaps->unclaimed == 0 ? ", with no trials, so the figures lack nothing" : "");
    if (gaps->unfinished.length > 0)
        status = complain(EXIT_BROKEN, "unfinished: %s", gaps->unfinished.data);
    if (gaps->unscored > 0)
        complain(EXIT_DONE, "to finish the run: finish those shards and merge again%s",
                 aftermath->can_resume ? "; or 'picket resume' it in the merged store" : "");
    return status;
}

static enum exit_status finish_merge(const char *store_path, const char *name, struct ending ending)
{
    struct error err;
    sqlite3 *views = NULL;
    scoped(aftermath) struct aftermath aftermath = { 0 };
    int read = store_open_views(store_path, &views, &err) < 0 ? error_status(&err)
                                                              : read_aftermath(views, name, &aftermath, &err);
    sqlite3_close(views);
    if (read < 0)
        return complain_of(&err);
    ending.gate = ending.gate ? ending.gate : aftermath.gate;
    const enum exit_status judged = finish_summary(store_path, name, &ending), whole = tell_of_gaps(&aftermath);
    return judged == EXIT_DONE ? whole : judged;
}

static enum exit_status merge(const struct arguments *arguments)
{
    struct error err;
    struct ending ending;
    scoped(notes) struct notes remarks = { 0 };
    struct merge_request request = { .inputs = arguments->operands.items,
                                     .input_count = arguments->operands.count,
                                     .store_path = option_store_path(arguments),
                                     .run = option_value(arguments, "run"),
                                     .name = option_value(arguments, "name"),
                                     .remarks = &remarks };
    scoped(heap) char *name = NULL;
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on a file's size is then a failed write */
    if (ending_read(arguments, &ending, &err) < 0 || run_name_check(request.name, &err) < 0 ||
        option_max_size(arguments, &request.bundle_limit, &err) < 0 || merge_shards(&request, &name, &err) < 0)
        return complain_of(&err);
    for (size_t i = 0; i < remarks.count; i++)
        complain(EXIT_DONE, "%s", remarks.items[i]);
    return finish_merge(request.store_path, name, ending);
}

const struct command command_merge = {
    .name = "merge",
    .operands = "STORE...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Join the shards of a run that --shard has split",
    .details =
        "Each STORE is a shard's store, a bundle of a shard, or an earlier merge; they are only read. The merged\n"
        "run goes into --db, all or nothing, and has the trials of the unsplit run. It is safe to merge again,\n"
        "in any order or in steps: a shard that has gone on since brings its new tries, and reviews stay. It\n"
        "refuses shards of different runs, and two executions of one shard. The trials of a missing shard are\n"
        "pending, and 'picket resume' can run them.\n\n"
        "Exit status: 0 if the run is whole; 1 if --fail-on was met; 2 if it refused, and changed nothing; 3 if\n"
        "shards are missing or unfinished, which it names, or --fail-on is undecided. 1 wins over 3.\n\n"
        "Examples:\n"
        "  picket merge shard-*.db --db merged.db\n"
        "  picket merge shard-*.db --run monday --db nightly.db --fail-on breach\n",
    .options =
        (const struct option_spec[]){
            { "run", "RUN", "Take only the shards of this name from the stores", 0 },
            { "name", "RUN", "The merged run's name (default: the shards' --name, or 'merged')", 0 },
            { "fail-on", "LEVEL", "Exit with 1 if any verdict reaches attempt, or breach (default: the run's)", 0 },
            { "max-size", "SIZE", "The most that a bundle may unpack to", 0 },
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = merge,
};
