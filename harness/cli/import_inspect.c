#include "base/units.h"
#include "harness/cli/import.h"
#include "harness/import/inspect/inspect.h"
#include "harness/import/inspect/log.h"
#include "harness/suite/task.h"

#include <math.h>

static const char *const remarks[INSPECT_COUNTS] = {
    [INSPECT_PARTIAL] = "samples with partial credit, which count as failures (see --pass-at)",
    [INSPECT_CLAMPED] = "scores outside 0 to 1, which are judged as they are and stored as the nearer of those",
    [INSPECT_FAILED] = "samples with an error, which are errors",
    [INSPECT_FAILED_WITH_SCORE] =
        "samples with an error and a score, which are errors, though Inspect counts the score",
    [INSPECT_UNSCORED] = "unscored samples, which are errors",
    [INSPECT_NOT_A_NUMBER] = "scores that stand for no number, which are errors, though Inspect takes them for 0",
    [INSPECT_VOIDED] = "invalidated or excluded samples, which are voided",
    [INSPECT_PENDING] = "samples that never ended, which are unfinished",
    [INSPECT_REPEATED] = "samples that are in more than one log, and count once",
    [INSPECT_RENUMBERED] = "samples that another eval ran with the same model too, which are further epochs",
};

static bool recognises(const char *path, struct span head)
{
    (void)path;
    return !head.data || log_is_recognised(head);
}

static int read_options(const struct arguments *arguments, struct inspect_request *request, struct error *err)
{
    struct words scorers = option_values(arguments, "scorer");
    *request = (struct inspect_request){ arguments->operands.items,
                                         arguments->operands.count,
                                         scorers.items,
                                         scorers.count,
                                         .pass_at = NAN,
                                         .suite = option_value(arguments, "suite"),
                                         .kind = option_value(arguments, "kind"),
                                         .tasks_file = option_value(arguments, "tasks") };
    const char *mark = option_value(arguments, "pass-at");
    if (mark && units_parse_number(mark, &request->pass_at, err) < 0)
        return error_wrap(err, "--pass-at");
    if (request->suite && (!*request->suite || !text_is_clean(span_of(request->suite))))
        return error_set(err, EINVAL, "--suite: expected a name");
    return option_choice(arguments, "kind", task_kind_names, TASK_KIND_COUNT, &(int){ 0 }, err);
}

static int import_logs(struct import *import, struct error *err)
{
    struct inspect_request request;
    scoped(inspect_records) struct inspect_records records = { 0 };
    if (read_options(import->arguments, &request, err) < 0 || inspect_read(&request, &records, err) < 0)
        return error_status(err);
    int had = import_add_run(import, &records.run, NULL, err);
    for (size_t i = 0; had == 0 && i < records.notes.count; i++)
        complain(EXIT_DONE, "%s", records.notes.items[i]);
    for (size_t i = 0; had == 0 && i < INSPECT_COUNTS; i++)
        import_remark(records.counts[i], remarks[i]);
    return had;
}

const struct importer importer_inspect = {
    .what = "Inspect's logs",
    .recognises = recognises,
    .options = (const char *const[]){ "suite", "scorer", "pass-at", "tasks", "kind", NULL },
    .takes_several = true,
    .run = import_logs,
};
