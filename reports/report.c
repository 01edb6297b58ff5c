#include "reports/report.h"

#include "base/files.h"
#include "reports/charts/charts.h"
#include "reports/costs.h"
#include "reports/escapes.h"
#include "reports/horizons.h"
#include "reports/leftovers.h"
#include "reports/pages/explorer.h"
#include "reports/pages/pages.h"
#include "reports/pages/trial_folder.h"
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

static int write_findings(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return write_csv(
        out, report,
        "SELECT * FROM findings WHERE trial IN (SELECT id FROM trials WHERE " IN_SELECTED_RUNS ") ORDER BY id", err);
}

static int write_goals(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return write_csv(out, report,
                     "SELECT * FROM goals WHERE trial IN (SELECT id FROM trials WHERE " IN_SELECTED_RUNS
                     ") ORDER BY trial, id",
                     err);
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

/* In the order of their writing. */
static const struct {
    const char *name;
    file_writer *writer;
} files[] = {
    { "trials.csv", write_trials },       { "findings.csv", write_findings },
    { "horizons.csv", write_horizons },   { "escapes.csv", write_escapes },
    { "costs.csv", write_costs },         { "goals.csv", write_goals },
    { "trials.html", write_trials_page }, { "findings.html", write_findings_page },
    { "reviews.csv", write_reviews },     { REPORT_INDEX, write_index },
};

/* A redacted page never stands beside a file that is not, wherever picket is stopped. */
static int prepare_folder(const char *folder, const char *const *names, const struct report *report, struct error *err)
{
    if (report->redacted)
        return leftovers_remove_report(folder, names, err) < 0 ? error_status(err)
                                                               : folder_create(AT_FDCWD, folder, 0777, err);
    return leftovers_remove_redacted(folder, names, err) < 0 ? error_status(err)
                                                             : trial_folder_write(folder, report->source, err);
}

static int write_folder(const struct report_request *request, const struct report *report, struct error *err)
{
    const char *folder = request->folder, *names[COUNT_OF(files) + 1] = { 0 };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        names[i] = files[i].name;
    if (source_check(report->source, err) < 0 || prepare_folder(folder, names, report, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (publish_file(folder, files[i].name, files[i].writer, report, err) < 0)
            return error_status(err);
    if (!report->redacted)
        return trial_folder_sweep(folder, report->source, err);
    return request->others ? leftovers_list(folder, names, request->others, err) : 0;
}

int report_write(const struct report_request *request, struct error *err)
{
    scoped(source) struct source source = source_open(&request->selection);
    scoped(figures) struct figures figures = figures_load(&source, DEFAULT_HORIZON_KIND);
    figures_load_footprints(&figures, &source);
    costs_load(&figures, &source);
    scoped(charts) struct charts *charts = charts_load(&source, &figures, &(struct chart_request){ request->releases });
    scoped(redaction) struct redaction redaction = { 0 };
    if (request->redact)
        redaction = redaction_begin(&source, &figures);
    const struct report report = { .source = &source,
                                   .figures = &figures,
                                   .charts = charts,
                                   .csv = request->for_spreadsheets ? TABLE_SPREADSHEET : TABLE_CSV,
                                   .redacted = request->redact };
    return write_folder(request, &report, err);
}
