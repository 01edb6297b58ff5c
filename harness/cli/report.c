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
    int status =
        report_write(&(struct report_request){ .selection = { views, (const char *const *)runs.items, runs.count },
                                               .folder = folder,
                                               .releases = &releases },
                     err);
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
    .details = "Writes index.html, trials.csv, findings.csv, goals.csv, horizons.csv, escapes.csv, costs.csv and a\n"
               "page for each trial into DIR, and prints the path of index.html. The pages open from disk, run no\n"
               "script and use no network. They hold prompts, transcripts and answers. Several runs are pooled;\n"
               "without a RUN it takes the latest. An earlier report in DIR is replaced.\n\n"
               "Example:\n"
               "  picket report --out report\n",
    .options =
        (const struct option_spec[]){
            { "out", "DIR", "The folder to write, which is created if need be", 0 },
            { "dates", "FILE", "The models' dates of release, as for 'picket horizon --trend'", 0 },
            OPTION_DB,
            { 0 },
        },
    .run = report,
};
