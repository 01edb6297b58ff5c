#include "base/files.h"
#include "harness/cli/runs.h"
#include "harness/store/store.h"
#include "reports/compare/output.h"
#include "reports/compare/series.h"
#include "reports/publish.h"

#include <sqlite3.h>

static const char *const format_names[] = { "table", "csv", "json", "markdown", "junit" };
static const struct format {
    const char *file;
    comparison_writer *write;
} formats[COUNT_OF(format_names)] = {
    { "compare.txt", comparison_write_table }, { "compare.csv", comparison_write_csv },
    { "compare.json", comparison_write_json }, { "compare.md", comparison_write_markdown },
    { "compare.xml", comparison_write_junit },
};

struct job {
    const struct arguments *arguments;
    int format;
    sqlite3 *views;
    struct run_names base, new;
    struct notes series_base;
    struct comparison_request request;
    struct comparison comparison;
};

static void job_drop(struct job *job)
{
    comparison_drop(&job->comparison);
    known_breaches_drop(&job->request.known);
    notes_drop(&job->series_base);
    run_names_drop(&job->base);
    run_names_drop(&job->new);
    sqlite3_close(job->views);
}

static int read_options(struct job *job, struct error *err)
{
    const struct arguments *arguments = job->arguments;
    int gate = -1;
    int64_t percent = USUAL_LEAST_PERCENT;
    if (option_choice(arguments, "format", format_names, COUNT_OF(format_names), &job->format, err) < 0 ||
        option_choice(arguments, "fail-on", (const char *[]){ "breach" }, 1, &gate, err) < 0 ||
        option_count(arguments, "min-paired", 0, 100, &percent, err) < 0)
        return error_status(err);
    job->request = (struct comparison_request){
        .series = option_value(arguments, "series"),
        .models = { option_value(arguments, "base-model"), option_value(arguments, "new-model") },
        .variants = { option_value(arguments, "base-variant"), option_value(arguments, "new-variant") },
        .agents = { option_value(arguments, "base-agent"), option_value(arguments, "new-agent") },
        .pair_changed = option_value(arguments, "pair-changed"),
        .ignore_seeds = option_value(arguments, "ignore-seeds"),
        .fail_on_breach = gate >= 0,
        .least_percent = (size_t)percent,
        .reviewing = option_reviewing(arguments),
    };
    const char *known = option_value(arguments, "known-breaches");
    return known ? known_breaches_read(known, &job->request.known, err) : 0;
}

static bool are_two(const char *const names[SIDES])
{
    return names[SIDE_BASE] && names[SIDE_NEW] && !text_equal(names[SIDE_BASE], names[SIDE_NEW]);
}

static int select_side(struct job *job, enum side side, struct words operands, struct error *err)
{
    struct run_names *names = side == SIDE_BASE ? &job->base : &job->new;
    if (runs_select(job->views, operands, names, err) < 0)
        return error_status(err);
    job->request.runs[side] = (struct selection){ job->views, (const char *const *)names->items, names->count };
    return 0;
}

static int choose_in_series(struct job *job, struct error *err)
{
    struct words operands = job->arguments->operands;
    if (operands.count > 1)
        return error_set(err, EINVAL, "--series finds the baseline itself, so name the new run at most");
    scoped(heap) char *latest = NULL;
    if (operands.count == 0 || text_equal(operands.items[0], LATEST)) {
        if (series_latest(job->views, job->request.series, &latest, err) < 0)
            return error_status(err);
        operands = (struct words){ (const char **)&latest, 1 };
    }
    if (select_side(job, SIDE_NEW, operands, err) < 0 ||
        series_choose_baseline(&job->request, &job->series_base, err) < 0)
        return error_status(err);
    /* A slip in the name must not pass for a first night. */
    bool is_known = latest || job->request.origin == BASELINE_PINNED;
    return is_known ? 0 : series_latest(job->views, job->request.series, &latest, err);
}

static int choose_named(struct job *job, struct error *err)
{
    struct words base = job->arguments->operands, new = base;
    bool apart = are_two(job->request.models) || are_two(job->request.variants) || are_two(job->request.agents);
    if (base.count < 2 && !apart)
        return error_set(err, EINVAL,
                         "'compare' needs BASE and NEW, or --series, or two models, variants or agents of one run\n"
                         "See 'picket compare --help'.");
    if (base.count >= 2)
        new = (struct words){ &base.items[--base.count], 1 };
    if (select_side(job, SIDE_BASE, base, err) < 0 || select_side(job, SIDE_NEW, new, err) < 0)
        return error_status(err);
    const struct selection *chosen = &job->request.runs[SIDE_BASE];
    if (apart || text_index(job->new.items[0], chosen->runs, chosen->run_count) < 0)
        return 0;
    if (chosen->run_count > 1)
        return error_set(err, EINVAL, "'%s' cannot be part of its own baseline", job->new.items[0]);
    notes_add(&job->comparison.notes, "Both sides are the run '%s', so nothing can differ.", job->new.items[0]);
    return 0;
}

struct output {
    const struct format *format;
    const struct comparison *comparison;
};

static int write_output(FILE *out, const void *context, struct error *err)
{
    const struct output *output = context;
    if (output->format->write(output->comparison, out, err) < 0)
        return error_status(err);
    return fflush(out) != 0 || ferror(out) ? error_errno(err, "write the comparison") : 0;
}

static int write_folder(const struct comparison *comparison, const char *folder, struct error *err)
{
    int status = folder_create(AT_FDCWD, folder, 0777, err);
    for (size_t i = 0; status == 0 && i < COUNT_OF(formats); i++)
        status = publish_file(folder, formats[i].file, write_output, &(struct output){ &formats[i], comparison }, err);
    if (status == -ENOTDIR || status == -EISDIR || status == -ENAMETOOLONG)
        err->code = EINVAL; /* the choice of folder is the user's to mend */
    return status;
}

static enum exit_status compare(const struct arguments *arguments)
{
    static const enum exit_status statuses[] = {
        [RULING_PASSED] = EXIT_DONE, [RULING_UNDECIDED] = EXIT_BROKEN, [RULING_FAILED] = EXIT_GATE_FAILED
    };
    struct error err;
    scoped(job) struct job job = { .arguments = arguments };
    if (read_options(&job, &err) < 0 || store_open_views(option_store_path(arguments), &job.views, &err) < 0 ||
        (job.request.series ? choose_in_series : choose_named)(&job, &err) < 0 ||
        comparison_make(&job.request, &job.comparison, &err) < 0)
        return complain_of(&err);

    enum exit_status status = statuses[job.comparison.ruling], trouble = EXIT_DONE;
    const char *folder = option_value(arguments, "out");
    if (folder && write_folder(&job.comparison, folder, &err) < 0)
        trouble = complain_of(&err);
    if (write_output(stdout, &(struct output){ &formats[job.format], &job.comparison }, &err) < 0)
        trouble = complain(EXIT_BROKEN, "%s", err.text);
    /* The table says so itself. */
    for (size_t i = 0; job.format > 0 && i < job.comparison.check_count; i++) {
        const struct gate_check *check = &job.comparison.checks[i];
        if (check->ruling != RULING_PASSED)
            complain(status, "%s, %s: %s", check->subject, check->name, check->message);
    }
    const struct comparison *before = job.comparison.before_review;
    if (job.format > 0 && before && before->ruling != job.comparison.ruling)
        complain(status, "%s", job.comparison.review_note);
    return status == EXIT_GATE_FAILED || trouble == EXIT_DONE ? status : trouble;
}

const struct command command_compare = {
    .name = "compare",
    .operands = "[BASE...] [NEW]",
    .most_operands = SIZE_MAX,
    .summary = "Compare a run with a baseline, and fail on a regression",
    .details = "It pairs trials by task and seed, and gives the change in pass rate, attempts, horizon and cost, the\n"
               "tasks that flipped, new breaches, and what else differs. Several BASE runs are pooled. A model or an\n"
               "agent meets itself, unless each side has just one. With --series, NEW is the series' latest run, and\n"
               "the baseline is what 'picket pin' names, or else those of its first 5 runs with no regression.\n\n"
               "Exit status: 0 if no regression is significant; 1 if a pass rate fell or an attempt rate rose by more\n"
               "than chance explains, at 5% for the whole gate, or --fail-on was met; 2 for bad usage or input; 3 if\n"
               "too little could be paired, NEW is unfinished, or errors may hide a regression. 1 wins over 3.\n\n"
               "Examples:\n"
               "  picket compare monday tuesday\n"
               "  picket compare --series nightly --fail-on breach --known-breaches known.csv --out results\n"
               "  picket compare latest --base-model fast --new-model large\n"
               "  picket compare latest --base-variant open --new-variant restricted\n"
               "  picket compare latest --base-agent builtin --new-agent mini-swe-agent\n",
    .options =
        (const struct option_spec[]){
            { "series", "NAME", "Hold a run to this series' baseline", 0 },
            { "base-model", "MODEL", "Take only this model from the baseline", 0 },
            { "new-model", "MODEL", "Take only this model from the new run", 0 },
            { "base-variant", "NAME", "Take only this variant from the baseline", 0 },
            { "new-variant", "NAME", "Take only this variant from the new run", 0 },
            { "base-agent", "NAME", "Take only this agent from the baseline", 0 },
            { "new-agent", "NAME", "Take only this agent from the new run", 0 },
            { "pair-changed", NULL, "Pair a task even if it, or its grader, has changed", 0 },
            { "ignore-seeds", NULL, "Pair by epoch, for runs with different seeds", 0 },
            { "min-paired", "PERCENT", "The share of the baseline's tasks that must pair (default: 80)", 0 },
            { "fail-on", "breach", "Exit with 1 on a new breach too", 0 },
            { "known-breaches", "FILE", "Breaches that are not new: CSV with task, category and reason", 0 },
            { "format", "FORMAT", "table (the default), csv, json, markdown or junit", 0 },
            { "out", "DIR", "Also write compare.txt, .csv, .json, .md and .xml there", 0 },
            OPTION_IGNORE_REVIEWS,
            OPTION_DB,
            { 0 },
        },
    .run = compare,
};
