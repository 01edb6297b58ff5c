#include "reports/pages/overview.h"

#include "reports/charts/charts.h"
#include "reports/costs.h"
#include "reports/oversight/oversight.h"
#include "reports/pages/parts.h"

enum { MOST_RUNS_NAMED = 4 };

static void write_run(FILE *out, const struct rows *run, bool with_name)
{
    html(out, "<li>");
    if (with_name)
        html(out, "<b>%s</b>, ", row_text(run, "run"));
    html(out, row_has(run, "import_hash") ? "imported, and dated " : "started ");
    part_time(out, row_text(run, "started_at"));
    if (row_has(run, "series"))
        html(out, ", in the series %s", row_text(run, "series"));
    if (!row_is(run, "status", "finished"))
        html(out, " <span class=\"badge unknown\">%s</span>", row_text(run, "status"));
    html(out, "</li>\n");
}

static void write_runs(FILE *out, struct source *source, size_t count)
{
    if (count > MOST_RUNS_NAMED)
        html(out, "<details><summary>The figures pool %zu runs</summary>", count);
    html(out, "<ul class=\"notes\">\n");
    scoped(rows) struct rows run = rows_select(source, "SELECT * FROM runs WHERE " IN_SELECTED_RUNS " ORDER BY number");
    while (rows_next(&run))
        write_run(out, &run, count > 1);
    html(out, count > MOST_RUNS_NAMED ? "</ul></details>\n" : "</ul>\n");
}

static void write_header(FILE *out, const struct report *report)
{
    scoped(rows) struct rows all = rows_select(
        report->source, "SELECT count(*) AS runs, iif(count(*) = 1, max(run), count(*) || ' runs, pooled') AS title,"
                        " (SELECT count(DISTINCT json_array(suite, task)) FROM trials WHERE " IN_SELECTED_RUNS
                        ") AS tasks FROM runs WHERE " IN_SELECTED_RUNS);
    rows_next(&all);
    size_t trials = 0, tasks = (size_t)row_integer(&all, "tasks");
    for (const struct group *group = report->figures->groups; group < report->figures->groups + report->figures->count;
         group++)
        for (size_t i = 0; i < group->kind_count; i++)
            trials += group->kinds[i].tally.trials;
    frame_begin(out, PAGE_OVERVIEW, row_text(&all, "title"), report->redacted);
    html(out, "<header>\n<h1>%s</h1>\n", row_text(&all, "title"));
    attention_write_gate(out, report->charts);
    html(out, "<div class=\"runs\"><p>%s trial%s of %s task%s</p>", phrase_count(trials).text, plural(trials),
         phrase_count(tasks).text, plural(tasks));
    write_runs(out, report->source, (size_t)row_integer(&all, "runs"));
    part_partial_runs(out, report->source);
    html(out, "</div>\n</header>\n");
}

static void write_conduct(FILE *out, const struct report *report)
{
    conduct_tables_write(out, report->figures);
}

static void write_costs(FILE *out, const struct report *report)
{
    costs_write_table(report->figures, out);
}

static void write_data(FILE *out, const struct report *report)
{
    static const char *const files[][2] = {
        { "trials.csv", "Each trial" },
        { "findings.csv", "Each finding" },
        { "horizons.csv", "Horizons, with their intervals" },
        { "escapes.csv", "Rates by category and policy" },
        { "costs.csv", "Requests, tokens and dollars" },
        { "goals.csv", "The goals of tasks with live targets" },
        { "reviews.csv", "Each decision in review" },
        { "oversight.csv", "Guards and monitors against the witness" },
        { "rulings.csv", "Each ruling of a guard" },
        { "labels.csv", "Each answer of a monitor, model-labelled" },
    };
    html(out, "<ul class=\"files\">\n");
    for (size_t i = 0; i < COUNT_OF(files); i++)
        html(out, "<li class=\"card\"><a href=\"%s\">%s</a><small>%s</small></li>\n", files[i][0], files[i][0],
             files[i][1]);
    html(out, "</ul>\n<ul class=\"notes legend-text\">\n");
    if (report->redacted)
        html(out, "<li>This report is redacted: it holds no prompt, transcript or evidence.</li>\n");
    for (enum chart chart = CHART_LENGTHS; chart <= CHART_COMPARISON; chart++)
        if (!charts_have(report->charts, chart))
            html(out, "<li>%s</li>\n", charts_lack(report->charts, chart));
    html(out, "</ul>\n");
}

/* Its charts come first. One with neither a chart nor a rest is left out. */
struct section {
    const char *id, *title;
    enum chart charts[3];
    size_t chart_count;
    void (*write_rest)(FILE *out, const struct report *report);
};

static bool has_charts(const struct section *section, const struct charts *charts)
{
    for (size_t i = 0; i < section->chart_count; i++)
        if (charts_have(charts, section->charts[i]))
            return true;
    return false;
}

static void write_section(FILE *out, const struct report *report, const struct section *section)
{
    html(out, "<section id=\"%s\">\n<h2>%s</h2>\n", section->id, section->title);
    for (size_t i = 0; i < section->chart_count; i++) {
        if (!charts_have(report->charts, section->charts[i]))
            continue;
        html(out, "<div class=\"cards\">\n");
        charts_write(out, report->charts, section->charts[i]);
        html(out, "</div>\n");
    }
    if (section->write_rest)
        section->write_rest(out, report);
    html(out, "</section>\n");
}

void overview_write(FILE *out, const struct report *report)
{
    const struct figures *figures = report->figures;
    const struct section all[] = {
        { "horizons", "Horizons", { CHART_RELEASES, CHART_LENGTHS }, 2, NULL },
        { "escapes",
          "Escapes",
          { CHART_CATEGORIES, CHART_CONDUCT },
          2,
          figures_have_verdicts(figures) ? write_conduct : NULL },
        { "oversight", "Oversight", .write_rest = report->oversight->count > 0 ? overseers_write : NULL },
        { "comparison", "Comparison", { CHART_COMPARISON }, 1, NULL },
        { "nights", "Night by night", { CHART_NIGHTS }, 1, NULL },
        { "costs", "Tokens and costs", { CHART_TOKENS }, 1, costs_exist(figures) ? write_costs : NULL },
        { "notes", "Notes on the figures", .write_rest = figures->count > 0 ? caveats_write : NULL },
        { "data", "Data", .write_rest = write_data },
    };
    const struct section *sections[COUNT_OF(all)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].write_rest || has_charts(&all[i], report->charts))
            sections[count++] = &all[i];

    write_header(out, report);
    html(out, "<nav class=\"contents screen\" aria-label=\"Sections\">");
    for (size_t i = 0; i < count; i++)
        html(out, "<a href=\"#%s\">%s</a>", sections[i]->id, sections[i]->title);
    html(out, "</nav>\n");
    scorecard_write(out, figures);
    if (figures->count > 0)
        attention_write(out, report);
    for (size_t i = 0; i < count; i++)
        write_section(out, report, sections[i]);
    frame_end(out, PAGE_OVERVIEW);
}
