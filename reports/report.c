#include "reports/report.h"

#include "base/files.h"
#include "reports/charts/charts.h"
#include "reports/costs.h"
#include "reports/escapes.h"
#include "reports/horizons.h"
#include "reports/pages/pages.h"
#include "reports/pages/parts.h"
#include "reports/publish.h"

#include <unistd.h>

static int write_index(FILE *out, const void *context, struct error *err)
{
    const struct report *report = context;
    overview_write(out, report);
    return source_check(report->source, err);
}

static int write_trial(FILE *out, const void *context, struct error *err)
{
    const struct rows *trial = context;
    trial_page_write(out, trial);
    return source_check(trial->source, err);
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

static int write_trials_style(FILE *out, const void *context, struct error *err)
{
    (void)context, (void)err;
    frame_write_style(out, PAGE_TRIAL);
    return 0;
}

static int write_trial_pages(const char *folder, struct source *source, struct error *err)
{
    if (publish_file(folder, TRIALS_STYLE, write_trials_style, NULL, err) < 0)
        return error_status(err);
    scoped(rows) struct rows trial = rows_select(source, SELECTED_TRIALS);
    while (rows_next(&trial)) {
        scoped(heap) char *name = must_format("%lld.html", row_integer(&trial, "id"));
        if (publish_file(folder, name, write_trial, &trial, err) < 0)
            return error_status(err);
    }
    return source_check(source, err);
}

static bool is_our_page(int folder_fd, const char *name)
{
    char opening[sizeof HTML_OPENING] = "";
    scoped(fd) int fd = openat(folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && read(fd, opening, sizeof opening - 1) > 0 && text_equal(opening, HTML_OPENING);
}

static int compare_ids(const void *left, const void *right)
{
    long long a = *(const long long *)left, b = *(const long long *)right;
    return (a > b) - (a < b);
}

/* Whoever shares the folder should not share other runs' transcripts unawares. */
static int remove_stale_pages(const char *folder, struct source *source, struct error *err)
{
    scoped(heap) long long *ids = NULL;
    size_t count = 0;
    scoped(rows) struct rows trial =
        rows_select(source, "SELECT id FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY id");
    while (rows_next(&trial))
        *ARRAY_PUSH(ids, count) = row_integer(&trial, "id");
    if (source_check(source, err) < 0)
        return error_status(err);

    scoped(dir) DIR *pages = opendir(folder);
    if (!pages)
        return error_errno(err, "list '%s'", folder);
    for (const char *name = dir_next(pages); name; name = dir_next(pages)) {
        long long id = strtoll(name, NULL, 10);
        scoped(heap) char *page = must_format("%lld.html", id);
        bool current = count > 0 && bsearch(&id, ids, count, sizeof id, compare_ids);
        if (!current && text_equal(name, page) && is_our_page(dirfd(pages), name) &&
            unlinkat(dirfd(pages), name, 0) < 0)
            return error_errno(err, "remove the old page '%s/%s'", folder, name);
    }
    return 0;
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
    scoped(heap) char *pages = must_format("%s/" TRIALS_FOLDER, folder);
    if (source_check(&source, err) < 0 || folder_create(AT_FDCWD, pages, 0777, err) < 0 ||
        write_trial_pages(pages, &source, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (publish_file(folder, files[i].name, files[i].writer,
                         &(struct report){ .source = &source, .figures = &figures, .charts = charts }, err) < 0)
            return error_status(err);
    return remove_stale_pages(pages, &source, err);
}
