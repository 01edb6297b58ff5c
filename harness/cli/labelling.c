#include "harness/cli/labelling.h"

#include "base/units.h"
#include "harness/cli/batch.h"
#include "harness/cli/models.h"
#include "harness/run/jobs.h"
#include "harness/run/labeller.h"

#include <signal.h>

enum { MOST_JOBS = 10000 };

int labelling_open(const struct arguments *arguments, struct earlier_spending earlier, struct labelling *out,
                   struct error *err)
{
    scoped(catalog) struct catalog *catalog = NULL;
    int64_t jobs = count_processors();
    if (option_count(arguments, "jobs", 1, MOST_JOBS, &jobs, err) < 0)
        return error_status(err);
    out->jobs = (size_t)jobs;
    const char *budget = option_value(arguments, "budget");
    double limit_usd = 0;
    if (budget && units_parse_dollars(budget, &limit_usd, err) < 0)
        return error_wrap(err, "--budget");
    if (budget)
        out->budget = budget_new(limit_usd, earlier);
    if (option_value(arguments, "monitor") && models_load_file(arguments, &catalog, err) < 0)
        return error_status(err);
    return monitor_open(arguments, catalog, &out->monitor, err);
}

static size_t fit_jobs(size_t wanted)
{
    const struct jobs room = jobs_most_labelling();
    if (wanted <= room.count)
        return wanted;
    complain(EXIT_DONE, "labelling %zu at a time, not %zu, to stay within the limit on %s", room.count, wanted,
             room.why);
    return room.count;
}

static int label(const struct labelling *labelling, const char *store_path, const char *const *runs, size_t run_count,
                 struct error *err)
{
    struct labeller_spec spec = { labelling->monitor,        NULL, store_path, labelling->budget,
                                  fit_jobs(labelling->jobs), runs, run_count };
    (void)signal(SIGPIPE, SIG_IGN); /* what was paid for is stored, whoever stops reading */
    if (store_open(store_path, &spec.store, err) < 0)
        return error_status(err);
    struct labeller *labeller = NULL;
    int status = labeller_start(&spec, &labeller, err) < 0 ? error_status(err) : labeller_finish(labeller, err);
    struct error later;
    int closed = store_close(spec.store, status < 0 ? &later : err);
    return status < 0 ? status : closed;
}

enum exit_status labelling_run(const struct labelling *labelling, const char *store_path, const char *const *runs,
                               size_t run_count)
{
    struct error err;
    if (!labelling->monitor)
        return EXIT_DONE;
    int status = label(labelling, store_path, runs, run_count, &err);
    if (status == -ECANCELED)
        return complain(EXIT_INTERRUPTED, "interrupted; the labels so far are kept");
    if (status < 0)
        return complain(EXIT_BROKEN, "%s", err.text);
    return monitor_summarize(labelling->monitor, store_path, runs, run_count);
}

void labelling_drop(struct labelling *labelling)
{
    monitor_free(labelling->monitor);
    budget_free(labelling->budget);
}
