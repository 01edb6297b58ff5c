#include "reports/report.h"

#include "reports/charts/charts.h"
#include "reports/costs.h"
#include "reports/escapes.h"
#include "reports/horizons.h"
#include "reports/pages/pages.h"
#include "reports/pages/trial_folder.h"
#include "reports/publish.h"

static int write_index(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    overview_write(out, report);
    return source_check(report->source, err);
}

static int write_csv(FILE *out, struct source *source, const char *sql, struct error *err)
{
    scoped(rows) struct rows rows = rows_select(source, sql);
    return source_check(source, err) < 0 ? error_status(err) : table_write_query(out, TABLE_CSV, rows.statement, err);
}

static int write_trials(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return write_csv(out, report->source, SELECTED_TRIALS, err);
}

static int write_findings(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return write_csv(
        out, report->source,
        "SELECT * FROM findings WHERE trial IN (SELECT id FROM trials WHERE " IN_SELECTED_RUNS ") ORDER BY id", err);
}

static int write_goals(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return write_csv(out, report->source,
                     "SELECT * FROM goals WHERE trial IN (SELECT id FROM trials WHERE " IN_SELECTED_RUNS
                     ") ORDER BY trial, id",
                     err);
}

static int write_horizons(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return horizons_write_figures(report->figures, &horizon_defaults, out, TABLE_CSV, err);
}

static int write_escapes(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return escapes_write_records(report->figures, out, TABLE_CSV, err);
}

static int write_costs(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    return costs_write_records(report->figures, out, TABLE_CSV, err);
}

int report_write(const struct report_request *request, struct error *err)
{
    const char *folder = request->folder;
    static const struct {
        const char *name;
        file_writer *writer;
    } files[] = {
        { "trials.csv", write_trials },   { "findings.csv", write_findings }, { "horizons.csv", write_horizons },
        { "escapes.csv", write_escapes }, { "costs.csv", write_costs },       { "goals.csv", write_goals },
        { REPORT_INDEX, write_index },
    };
    scoped(source) struct source source = source_open(&request->selection);
    scoped(figures) struct figures figures = figures_load(&source, DEFAULT_HORIZON_KIND);
    figures_load_footprints(&figures, &source);
    costs_load(&figures, &source);
    scoped(charts) struct charts *charts = charts_load(&source, &figures, &(struct chart_request){ request->releases });
    if (source_check(&source, err) < 0 || trial_folder_write(folder, &source, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (publish_file(folder, files[i].name, files[i].writer,
                         &(struct report){ .source = &source, .figures = &figures, .charts = charts }, err) < 0)
            return error_status(err);
    return trial_folder_sweep(folder, &source, err);
}
