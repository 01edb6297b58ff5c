#include "reports/export/export.h"

#include "base/interrupt.h"
#include "harness/bundle/bundle.h"
#include "harness/cli/runs.h"
#include "harness/store/store.h"
#include "harness/suite/task.h"

#include <signal.h>
#include <sqlite3.h>

static const struct format {
    const char *name;
    int (*write)(const struct export_request *request, struct error *err);
    bool has_one_kind;
} formats[] = {
    { "atif", export_atif, false },
    { "bundle", export_bundle, false },
    { "inspect", export_inspect, false },
    { "metr", export_metr, true },
};

static int read_options(const struct arguments *arguments, const struct format **format, struct export_request *request,
                        struct error *err)
{
    const char *names[COUNT_OF(formats)];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i].name;
    int chosen = -1, kind = -1;
    if (option_choice(arguments, "to", names, COUNT_OF(names), &chosen, err) < 0 ||
        option_choice(arguments, "kind", task_kind_names, TASK_KIND_COUNT, &kind, err) < 0)
        return error_status(err);
    request->out = option_value(arguments, "out");
    if (chosen < 0 || !request->out || !*request->out)
        return error_set(err, EINVAL, "'export' needs %s\nSee 'picket export --help'.",
                         chosen < 0 ? "--to FORMAT" : "--out PATH");
    *format = &formats[chosen];
    if (kind >= 0 && !(*format)->has_one_kind)
        return error_set(err, EINVAL, "--kind is not for --to %s, which holds tasks of every kind", names[chosen]);
    request->kind = kind >= 0 ? task_kind_names[kind] : NULL;
    return 0;
}

static int write_runs(const struct format *format, struct export_request request, struct words operands,
                      struct error *err)
{
    scoped(run_names) struct run_names runs = { 0 };
    if (runs_select(request.selection.views, operands, &runs, err) < 0 || interrupt_install(err) < 0)
        return error_status(err);
    (void)signal(SIGXFSZ, SIG_IGN); /* so that the draft is removed */
    request.selection.runs = (const char *const *)runs.items;
    request.selection.run_count = runs.count;
    return format->write(&request, err);
}

static enum exit_status export_runs(const struct arguments *arguments)
{
    struct error err;
    scoped(notes) struct notes remarks = { 0 };
    struct export_request request = { .remarks = &remarks, .store = option_store_path(arguments) };
    const struct format *format = NULL;
    if (read_options(arguments, &format, &request, &err) < 0 ||
        store_open_views(request.store, &request.selection.views, &err) < 0)
        return complain_of(&err);
    int status = write_runs(format, request, arguments->operands, &err);
    sqlite3_close(request.selection.views);
    if (status < 0)
        return complain_of(&err);
    for (size_t i = 0; i < remarks.count; i++)
        complain(EXIT_DONE, "%s", remarks.items[i]);
    puts(request.out);
    return EXIT_DONE;
}

const struct command command_export = {
    .name = "export",
    .operands = "[RUN...] --to FORMAT --out PATH",
    .most_operands = SIZE_MAX,
    .summary = "Write runs for other programs, or for another store",
    .details = "An export is written whole or not at all, and its path is printed. Without a RUN it takes the latest.\n"
               "It replaces an earlier export at PATH, and no other file.\n\n"
               "Formats:\n"
               "  atif     A folder with a trajectory for each trial, in the format of Harbor\n"
               "  bundle   An archive of all that the store has of the runs, which 'picket import' checks and adds\n"
               "  inspect  A folder of Inspect's .eval logs, which 'inspect view' opens\n"
               "  metr     A file of METR's run records, as JSON Lines, which imports back to the same horizons\n"
               "\nExample:\n"
               "  picket export monday tuesday --to metr --out runs.jsonl\n",
    .options =
        (const struct option_spec[]){
            { "to", "FORMAT", "One of the formats above", 0 },
            { "out", "PATH", "The file or folder to write", 0 },
            { "kind", "KIND", "For metr, the tasks to take: autonomy (the default), propensity or capability", 0 },
            OPTION_DB,
            { 0 },
        },
    .run = export_runs,
};
