#include "reports/report.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "harness/cli/release_dates.h"
#include "harness/cli/runs.h"
#include "harness/store/store.h"

#include <sqlite3.h>
#include <string.h>

/* Judges a folder that does not exist yet by its nearest ancestor. */
static bool lies_under_usr(const char *path)
{
    scoped(heap) char *real = realpath(path, NULL);
    if (real)
        return path_is_within(real, "/usr");
    scoped(heap) char *parent = path_parent(path);
    return !text_equal(parent, path) && lies_under_usr(parent);
}

static void warn_of_others(const char *folder, const struct notes *others)
{
    enum { MOST_NAMED = 5 };
    scoped(buffer) struct buffer list = { 0 };
    for (size_t i = 0; i < others->count && i < MOST_NAMED; i++)
        buffer_printf(&list, "%s'%s'", i > 0 ? ", " : "", others->items[i]);
    if (others->count > MOST_NAMED)
        buffer_printf(&list, " and %zu more", others->count - MOST_NAMED);
    if (others->count > 0)
        complain(EXIT_DONE, "warning: '%s' also holds what is no part of the report, and is not redacted: %s", folder,
                 list.data);
}

static int write_report(sqlite3 *views, const struct arguments *arguments, const char *folder, struct error *err)
{
    scoped(run_names) struct run_names runs = { 0 };
    scoped(releases) struct releases releases = { 0 };
    const char *dates = option_value(arguments, "dates");
    if ((dates && release_dates_read(dates, &releases, err) < 0) ||
        runs_select(views, arguments->operands, &runs, err) < 0 || interrupt_install(err) < 0)
        return error_status(err);
    if (lies_under_usr(folder))
        complain(EXIT_DONE, "warning: '%s' lies under /usr, which sandboxes see: agents could read the answers there",
                 folder);
    scoped(notes) struct notes others = { 0 };
    int status =
        report_write(&(struct report_request){ .selection = { views, (const char *const *)runs.items, runs.count },
                                               .folder = folder,
                                               .releases = &releases,
                                               .pair_changed = option_value(arguments, "pair-changed") != NULL,
                                               .redact = option_value(arguments, "redact") != NULL,
                                               .for_spreadsheets = option_value(arguments, "spreadsheet") != NULL,
                                               .others = &others },
                     err);
    warn_of_others(folder, &others);
    if (status == -ENOTDIR || status == -EISDIR || status == -ENAMETOOLONG)
        err->code = EINVAL; /* the choice of folder is the user's to mend */
    return status;
}

static enum exit_status report(const struct arguments *arguments)
{
    const char *folder = option_value(arguments, "out");
    if (!folder)
        return complain(EXIT_BAD_INPUT, "'report' needs --out DIR\nSee 'picket report --help'.");
    struct error err;
    sqlite3 *views = NULL;
    int status = store_open_views(option_store_path(arguments), &views, &err);
    if (status == 0)
        status = write_report(views, arguments, folder, &err);
    sqlite3_close(views);
    if (status < 0)
        return complain_of(&err);
    printf("%s%s" REPORT_INDEX "\n", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    return EXIT_DONE;
}

const struct command command_report = {
    .name = "report",
    .operands = "[RUN...] --out DIR",
    .most_operands = SIZE_MAX,
    .summary = "Write a report as HTML and CSV",
    .details =
        "Writes into DIR an overview, index.html, whose path it prints; trials.html and findings.html, to\n"
        "filter and search; a page for each trial; and the trials, findings, goals, reviews, labels, rulings,\n"
        "horizons, escapes, oversight and costs as CSV. The pages open from disk and use no network. Several runs\n"
        "are pooled; without a RUN it takes the latest. An earlier report in DIR is replaced.\n\n"
        "A report holds prompts, transcripts and answers, so sharing it shares the tasks. With --redact it has\n"
        "the same figures, and the names of runs, suites, tasks, families, variants, agents, guards and\n"
        "models, but no trials' pages and nothing else that a task, model, server or reviewer wrote.\n\n"
        "The CSV files are for programs. With --spreadsheet they start with the byte-order mark that Excel needs\n"
        "to read UTF-8, text such as 007 or 3-4 gets a leading ', and text past 32,767 bytes is cut.\n\n"
        "Examples:\n"
        "  picket report --out report\n"
        "  picket report monday tuesday --out shared --redact --spreadsheet\n",
    .options =
        (const struct option_spec[]){
            { "out", "DIR", "The folder to write, which is created if need be", 0 },
            { "dates", "FILE", "The models' dates of release, as for 'picket horizon --trend'", 0 },
            { "pair-changed", NULL, "In a comparison, pair tasks that have changed or were imported", 0 },
            { "redact", NULL, "Leave out prompts, transcripts and evidence", 0 },
            { "spreadsheet", NULL, "Write the CSV files for Excel and its like", 0 },
            OPTION_DB,
            { 0 },
        },
    .run = report,
};
