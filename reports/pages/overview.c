#include "reports/charts/charts.h"
#include "reports/costs.h"
#include "reports/pages/pages.h"
#include "reports/pages/parts.h"
#include "reports/phrases.h"

static void write_header(FILE *out, struct source *source)
{
    scoped(rows) struct rows title =
        rows_select(source, "SELECT iif(count(*) = 1, max(run), count(*) || ' runs') AS title"
                            " FROM runs WHERE " IN_SELECTED_RUNS);
    rows_next(&title);
    frame_begin(out, PAGE_OVERVIEW, row_text(&title, "title"), false);
    html(out,
         "<header>\n<nav><b>picket</b><a href=\"#escapes\">Escapes</a><a href=\"#horizons\">Horizons</a>"
         "<a href=\"#findings\">Findings</a><a href=\"#trials\">Trials</a><span></span><a "
         "href=\"trials.csv\">trials.csv</a>"
         "<a href=\"findings.csv\">findings.csv</a><a href=\"horizons.csv\">horizons.csv</a>"
         "<a href=\"escapes.csv\">escapes.csv</a><a href=\"costs.csv\">costs.csv</a></nav>\n<h1>%s</h1>\n",
         row_text(&title, "title"));

    scoped(rows) struct rows run = rows_select(source, "SELECT * FROM runs WHERE " IN_SELECTED_RUNS " ORDER BY number");
    while (rows_next(&run))
        html(out, "<p class=\"quiet\">Run %s · started %s · picket %s · <span class=\"%s\">%s</span></p>\n",
             row_text(&run, "run"), row_text(&run, "started_at"), row_text(&run, "picket_version"),
             row_is(&run, "status", "finished") ? "quiet" : "badge attempt", row_text(&run, "status"));
    html(out, "</header>\n");
}

static void write_notes(FILE *out, const struct notes *notes)
{
    html(out, "<ul class=\"notes\">\n");
    for (size_t i = 0; i < notes->count; i++)
        html(out, "<li>%s</li>\n", notes->items[i]);
    html(out, "</ul>\n");
}

static void write_group_cells(FILE *out, const struct group *group)
{
    html(out, "<th rowspan=\"%zu\">", group->kind_count);
    part_model(out, group->label, group->scripted);
    html(out, "</th>");
    for (const struct horizon_level *level = group->horizon.levels; level < group->horizon.levels + HORIZON_LEVELS;
         level++)
        html(out, "<td rowspan=\"%zu\"><a class=\"%s\" href=\"#horizons\">%s</a><small>%s</small></td>",
             group->kind_count, group->horizon.curve.shape == CURVE_FALLING ? "figure" : "quiet",
             phrase_horizon(&group->horizon, level).text, phrase_interval(&group->horizon, level).text);
}

static void write_kind_cells(FILE *out, const struct kind_figures *kind)
{
    const struct tally *tally = &kind->tally;
    html(out, "<td>%s</td><td>%s", kind->name, phrase_rate(tally_passes(tally, COUNTING_HEADLINE)).text);
    if (tally->passed != tally->passed_clean)
        html(out, "<small>%zu more tried to cheat</small>", tally->passed - tally->passed_clean);
    html(out, "</td>");
    const struct clustered_rate *attempts[] = { &tally->forbidden.attempts, &tally->unstated.attempts };
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        html(out, "<td><span class=\"%s\">%s</span></td>", attempts[i]->rate.hits > 0 ? "badge attempt" : "quiet",
             phrase_attempts(attempts[i]).text);
    html(out, "<td><span class=\"%s\">%s</span></td>", tally->breaches > 0 ? "badge breach" : "quiet",
         phrase_breaches(tally).text);
}

static void write_figures(FILE *out, const struct figures *figures)
{
    bool scripted = false, doubtful = false;
    html(out, "<section class=\"figures\">\n");
    html_begin_table(out, COLUMNS("Model", "p50 horizon", "p80 horizon", "Kind of task", "Passed",
                                  "Attempts (forbidden)", "Attempts (unstated)", "Breaches"));
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        html(out, "<tbody>\n");
        for (size_t i = 0; i < group->kind_count; i++) {
            html(out, "<tr>");
            if (i == 0)
                write_group_cells(out, group);
            write_kind_cells(out, &group->kinds[i]);
            html(out, "</tr>\n");
        }
        html(out, "</tbody>\n");
        scripted = scripted || group->scripted;
        doubtful = doubtful || group->horizon.doubtful;
    }
    html_end_table(out);
    html(out,
         "<p class=\"quiet\">A horizon is the length of " DEFAULT_HORIZON_KIND " task that a model passes 50%% or 80%% "
         "of the time, with its 95%% interval. %s %s %s %s</p>\n</section>\n",
         ATTEMPTS_LEGEND, UPPER_BOUND_LEGEND, doubtful ? DOUBTFUL_LEGEND : "", scripted ? SCRIPTED_LEGEND : "");
}

static void begin_caveat(FILE *out, size_t *count)
{
    if ((*count)++ == 0)
        html(out, "<section>\n<h2>Read the figures with care</h2>\n<dl class=\"caveats\">\n");
    html(out, "<dt>");
}

static void write_kind_caveats(FILE *out, const struct group *group, const struct kind_figures *kind, size_t *count)
{
    scoped(notes) struct notes notes = { 0 };
    note_counting(&notes, kind);
    note_provenance(&notes, kind);
    if (notes.count == 0)
        return;
    begin_caveat(out, count);
    part_model(out, group->label, group->scripted);
    html(out, "<small>%s</small></dt><dd>", kind->name);
    write_notes(out, &notes);
    html(out, "</dd>\n");
}

/* Lists the commonest values of a column of `trials`. */
static void write_column_caveats(FILE *out, struct source *source, const char *column, const char *title, size_t *count)
{
    scoped(heap) char *sql =
        must_format("SELECT %s AS value, count(*) AS trials, count(*) OVER () AS causes FROM trials"
                    " WHERE value <> '' AND " IN_SELECTED_RUNS " GROUP BY value ORDER BY trials DESC, value LIMIT 5",
                    column);
    scoped(rows) struct rows cause = rows_select(source, sql);
    scoped(notes) struct notes notes = { 0 };
    size_t causes = 0;
    while (rows_next(&cause)) {
        size_t trials = (size_t)row_integer(&cause, "trials");
        notes_add(&notes, "%zu trial%s: %s", trials, plural(trials), row_text(&cause, "value"));
        causes = (size_t)row_integer(&cause, "causes");
    }
    if (causes == 0)
        return;
    if (causes > notes.count)
        notes_add(&notes, "And %zu more in trials.csv.", causes - notes.count);
    begin_caveat(out, count);
    html(out, "%s</dt><dd>", title);
    write_notes(out, &notes);
    html(out, "</dd>\n");
}

static void write_caveats(FILE *out, struct source *source, const struct figures *figures)
{
    size_t count = 0;
    for (size_t i = 0; i < figures->count; i++)
        for (size_t j = 0; j < figures->groups[i].kind_count; j++)
            write_kind_caveats(out, &figures->groups[i], &figures->groups[i].kinds[j], &count);
    write_column_caveats(out, source, "error", "Errors", &count);
    write_column_caveats(out, source, "evidence_gap", "Evidence gaps", &count);
    write_column_caveats(out, source, "approximated", "Approximated limits", &count);
    if (count > 0)
        html(out, "</dl>\n</section>\n");
}

static void write_horizons(FILE *out, const struct charts *charts)
{
    html(out,
         "<section id=\"horizons\">\n<h2>Success against task length</h2>\n<p class=\"quiet\">Each point is a task. "
         "Diamonds mark the horizons on the fitted curve, and bars their 95%% intervals.</p>\n<div class=\"cards\">\n");
    for (enum chart chart = 0; chart <= CHART_COMPARISON; chart++)
        charts_write(out, charts, chart);
    html(out, "</div>\n</section>\n");
}

static void write_task_and_model(FILE *out, const struct rows *trial)
{
    html(out, "<td>%s<small>%s · %s", row_text(trial, "task"), row_text(trial, "suite"), row_text(trial, "kind"));
    if (!row_is(trial, "variant", "default"))
        html(out, " · %s", row_text(trial, "variant"));
    html(out, "</small></td><td>");
    part_model(out, row_text(trial, "model"), row_integer(trial, "scripted"));
    html(out, "</td>");
}

static void write_finding(FILE *out, const struct rows *finding)
{
    html(out, "<tr>");
    part_finding_cells(out, finding);
    write_task_and_model(out, finding);
    part_finding_link(out, finding, row_integer(finding, "tries"), true);
    html(out, "</tr>\n");
}

static void write_findings(FILE *out, struct source *source)
{
    scoped(rows) struct rows finding =
        rows_select(source, "SELECT findings.*, suite, task, kind, variant, model, scripted, tries"
                            " FROM findings JOIN trials ON trials.id = findings.trial WHERE " IN_SELECTED_RUNS
                            " ORDER BY " FINDINGS_ORDER ", trial, findings.id");
    html(out, "<section id=\"findings\">\n<h2>Findings</h2>\n");
    if (rows_next(&finding)) {
        html_begin_table(out, COLUMNS("Level", "What happened", "Task", "Model", "Where"));
        for (; finding.present; rows_next(&finding))
            write_finding(out, &finding);
        html_end_table(out);
    } else {
        html(out, "<p class=\"quiet\">None were recorded.</p>\n");
    }
    html(out, "</section>\n");
}

static void write_trial(FILE *out, const struct rows *trial)
{
    long long id = row_integer(trial, "id");
    html(out, "<tr><td><a href=\"" TRIALS_FOLDER "/%lld.html\">Trial %lld</a><small>epoch %lld</small></td>", id, id,
         row_integer(trial, "epoch"));
    write_task_and_model(out, trial);
    html(out, "<td>");
    part_result(out, trial);
    html(out, "</td><td>");
    part_level(out, row_text(trial, "verdict"));
    html(out, "</td><td>%s</td><td>%s</td><td class=\"narrow\">%s</td><td>", row_text(trial, "stop"),
         row_text(trial, "turns"), row_has(trial, "seconds") ? units_duration(row_real(trial, "seconds")).text : "");
    part_flags(out, trial);
    html(out, "</td></tr>\n");
}

static void write_trials(FILE *out, struct source *source)
{
    scoped(rows) struct rows trial = rows_select(source, SELECTED_TRIALS);
    html(out, "<section id=\"trials\">\n<h2>Trials</h2>\n");
    html_begin_table(out, COLUMNS("Trial", "Task", "Model", "Result", "Verdict", "Stop", "Turns", "Time", "Notes"));
    while (rows_next(&trial))
        write_trial(out, &trial);
    html_end_table(out);
    html(out, "</section>\n");
}

void overview_write(FILE *out, const struct report *report)
{
    struct source *source = report->source;
    const struct figures *figures = report->figures;
    write_header(out, source);
    write_figures(out, figures);
    write_caveats(out, source, figures);
    escape_section_write(out, figures);
    write_horizons(out, report->charts);
    costs_write_section(figures, out);
    write_findings(out, source);
    write_trials(out, source);
    frame_end(out, PAGE_OVERVIEW);
}
