#include "reports/report.h"

#include "base/files.h"
#include "reports/charts/charts.h"
#include "reports/costs.h"
#include "reports/escapes.h"
#include "reports/horizons.h"
#include "reports/leftovers.h"
#include "reports/oversight/output.h"
#include "reports/pages/explorer.h"
#include "reports/pages/pages.h"
#include "reports/pages/trial_folder.h"
#include "reports/partial.h"
#include "reports/publish.h"
#include "reports/redaction.h"

static int write_index(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    overview_write(out, report);
    return source_check(report->source, err);
}

static int write_trials_page(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    explorer_write_trials(out, report);
    return source_check(report->source, err);
}

static int write_findings_page(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    explorer_write_findings(out, report);
    return source_check(report->source, err);
}

static int write_csv(FILE *out, const struct report *report, const char *sql, struct error *err)
{
    struct source *source = report->source;
    scoped(rows) struct rows rows = rows_select(source, sql);
    return source_check(source, err) < 0 ? error_status(err) : table_write_query(out, report->csv, rows.statement, err);
}

static int write_trials(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return write_csv(out, report, SELECTED_TRIALS, err);
}

#define OF_SELECTED_TRIALS " WHERE trial IN (SELECT id FROM trials WHERE " IN_SELECTED_RUNS ")"

static int write_findings(FILE *out, const void *context, struct error *err)
{
    return write_csv(out, context, "SELECT * FROM findings" OF_SELECTED_TRIALS " ORDER BY id", err);
}

static int write_goals(FILE *out, const void *context, struct error *err)
{
    return write_csv(out, context, "SELECT * FROM goals" OF_SELECTED_TRIALS " ORDER BY trial, id", err);
}

static int write_labels(FILE *out, const void *context, struct error *err)
{
    return write_csv(out, context, "SELECT * FROM labels" OF_SELECTED_TRIALS " ORDER BY trial, id", err);
}

/* Of every try, as findings are. */
static int write_rulings(FILE *out, const void *context, struct error *err)
{
    return write_csv(out, context, "SELECT * FROM try_rulings" OF_SELECTED_TRIALS " ORDER BY trial, id", err);
}

static int write_oversight(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return oversight_write_records(report->oversight, out, report->csv, err);
}

static int write_reviews(FILE *out, const void *context, struct error *err)
{
    return write_csv(out, context, "SELECT * FROM reviews WHERE " IN_SELECTED_RUNS " ORDER BY id", err);
}

static int write_horizons(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return horizons_write_figures(report->figures, &horizon_defaults, out, report->csv, err);
}

static int write_escapes(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return escapes_write_records(report->figures, out, report->csv, err);
}

static int write_costs(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return costs_write_records(report->figures, out, report->csv, err);
}

/* For those who read only the CSV files. A report of whole runs has no such file. */
#define PARTIAL_FILE "partial.csv"

static int write_partial(FILE *out, const void *context, struct error *err)
{
    return write_csv(out, context,
                     "SELECT run, shard, shards, (SELECT count(*) FROM trials WHERE trials.run = splits.run"
                     " AND status = 'scored') AS scored, whole_trials FROM splits"
                     " WHERE is_partial AND " IN_SELECTED_RUNS " ORDER BY run",
                     err);
}

/* In the order of their writing. */
static const struct {
    const char *name;
    file_writer *writer;
} files[] = {
    { PARTIAL_FILE, write_partial },    { "trials.csv", write_trials },       { "findings.csv", write_findings },
    { "horizons.csv", write_horizons }, { "escapes.csv", write_escapes },     { "costs.csv", write_costs },
    { "goals.csv", write_goals },       { "trials.html", write_trials_page }, { "findings.html", write_findings_page },
    { "labels.csv", write_labels },     { "rulings.csv", write_rulings },     { "oversight.csv", write_oversight },
    { "reviews.csv", write_reviews },   { REPORT_INDEX, write_index },
};

/* A redacted page never stands beside a file that is not, wherever picket is stopped. */
static int prepare_folder(const struct report_request *request, const char *const *names, struct twins *sources,
                          struct trial_folder *pages, struct error *err)
{
    const char *folder = request->folder;
    if (request->redact)
        return leftovers_remove_report(folder, names, err) < 0 ? error_status(err)
                                                               : folder_create(AT_FDCWD, folder, 0777, err);
    return leftovers_remove_redacted(folder, names, err) < 0 ? error_status(err)
                                                             : trial_folder_begin(pages, folder, sources, err);
}

static int draft_files(const struct report_request *request, struct source *source, struct pending_files *drafts,
                       struct error *err)
{
    scoped(figures) struct figures figures = figures_load(source, DEFAULT_HORIZON_KIND);
    figures_load_footprints(&figures, source);
    costs_load(&figures, source);
    scoped(oversight) struct oversight oversight = oversight_load(source, &figures);
    scoped(charts) struct charts *charts =
        charts_load(source, &figures, &(struct chart_request){ request->releases, request->pair_changed });
    scoped(redaction) struct redaction redaction = { 0 };
    if (request->redact)
        redaction = redaction_begin(source, &figures);
    const struct report report = { .source = source,
                                   .figures = &figures,
                                   .charts = charts,
                                   .oversight = &oversight,
                                   .csv = request->for_spreadsheets ? TABLE_SPREADSHEET : TABLE_CSV,
                                   .redacted = request->redact };
    if (source_check(source, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if ((files[i].writer != write_partial || partial_is_any(source)) &&
            publish_later(drafts, request->folder, files[i].name, files[i].writer, &report, err) < 0)
            return error_status(err);
    return 0;
}

int report_write(const struct report_request *request, struct error *err)
{
    const char *folder = request->folder, *names[COUNT_OF(files) + 1] = { 0 };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        names[i] = files[i].name;
    scoped(twins) struct twins sources = twins_open(&request->selection);
    scoped(trial_folder) struct trial_folder pages = { 0 };
    scoped(pending_files) struct pending_files drafts = { 0 };
    if (prepare_folder(request, names, &sources, &pages, err) < 0)
        return error_status(err);
    const int drafted = draft_files(request, &sources.first, &drafts, err);
    if (trial_folder_finish(&pages, err) < 0 || drafted < 0 || publish_pending(&drafts, err) < 0)
        return error_status(err);
    if (!partial_is_any(&sources.first) &&
        (source_check(&sources.first, err) < 0 || leftovers_remove_file(folder, PARTIAL_FILE, err) < 0))
        return error_status(err);
    if (!request->redact)
        return trial_folder_sweep(folder, &sources.first, err);
    return request->others ? leftovers_list(folder, names, request->others, err) : 0;
}
