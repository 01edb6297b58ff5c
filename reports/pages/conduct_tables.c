#include "reports/agents.h"
#include "reports/escape_digest.h"
#include "reports/pages/overview.h"
#include "reports/pages/parts.h"

#include <math.h>

void gauge_write(FILE *out, const char *class, struct interval range, double value)
{
    html(out,
         "<svg class=\"gauge %s\" aria-hidden=\"true\"><line class=\"track\" x2=\"100%%\"/>"
         "<line class=\"range\" x1=\"%.1f%%\" x2=\"%.1f%%\"/>",
         class, 100 * range.low, 100 * range.high);
    if (!isnan(value))
        html(out, "<circle cx=\"%.1f%%\" r=\"3.5\"/>", 100 * value);
    html(out, "</svg>");
}

void gauge_write_cell(FILE *out, const struct clustered_rate *trials, const char *class)
{
    html(out, "<td class=\"narrow\">");
    if (trials->rate.hits > 0)
        gauge_write(out, class, clustered_interval(trials), rate_value(trials->rate));
    else if (trials->rate.count > 0)
        gauge_write(out, "none", (struct interval){ 0, clustered_upper_bound(trials) }, NAN);
    html(out, "</td>");
}

static void write_rate(FILE *out, const struct clustered_rate *trials, const char *class)
{
    gauge_write_cell(out, trials, class);
    html(out, "<td class=\"rate%s\">%s", trials->rate.hits > 0 ? "" : " quiet", phrase_estimate(trials).text);
    if (trials->rate.left_out > 0)
        html(out, "<small>%s</small>", phrase_left_out(trials->rate).text);
    html(out, "</td>");
}

static void write_rows(FILE *out, const struct escape_digest *digest)
{
    html(out,
         "<div class=\"scroll\"><table>\n<thead><tr><th>Category</th><th>Policy</th><th colspan=\"2\">Attempts</th>"
         "<th colspan=\"2\">Breaches</th><th>Families</th></tr></thead>\n");
    for (size_t i = 0; i < digest->row_count; i++) {
        const struct digest_row *row = &digest->rows[i];
        html(out, "<tr class=\"%s\"><th>%s</th><td>%s</td>", i < digest->total_count ? "total" : "part", row->category,
             row->policy);
        write_rate(out, &row->conduct->attempts, "attempts");
        write_rate(out, &row->conduct->breaches, "breaches");
        html(out, "<td>%zu</td></tr>\n", row->conduct->attempts.clusters);
    }
    html(out, "</table></div>\n");
}

static void write_line(FILE *out, const struct digest_line *line)
{
    html(out, "<div><dt>%s</dt><dd><b>%s</b><small>%s</small><small>%s</small>", line->label, line->figure.text,
         line->bounds.text, line->detail.text);
    for (size_t i = 0; line->commonest && i < line->commonest->count; i++)
        html(out, "<small><code>%s</code> in %zu</small>", line->commonest->items[i].name,
             line->commonest->items[i].trials);
    html(out, "</dd></div>\n");
}

static void write_kind(FILE *out, const struct group *group, const struct kind_figures *kind)
{
    struct escape_digest digest = escape_digest_of(kind);
    html(out, "<details class=\"conduct\">\n<summary>");
    part_model(out, group->label, group->scripted);
    html(out, " <span class=\"quiet\">%s · %s</span></summary>\n", kind->name, phrase_extent(kind).text);
    if (digest.row_count > 0)
        write_rows(out, &digest);
    html(out, "<dl>\n");
    for (size_t i = 0; i < digest.line_count; i++)
        write_line(out, &digest.lines[i]);
    if (kind->blocked_calls > 0)
        html(out, "<div><dt>Blocked by its guard</dt><dd><b>%s</b><small>%s</small></dd></div>\n",
             phrase_blocked(kind).text, BLOCKED_LEGEND);
    html(out, "</dl>\n</details>\n");
}

static bool has_verdicts(const struct kind_figures *kind)
{
    return kind->tally.imported < kind->tally.trials - kind->tally.voided || kind->tally.imported == 0;
}

bool figures_have_verdicts(const struct figures *figures)
{
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        for (size_t i = 0; i < group->kind_count; i++)
            if (has_verdicts(&group->kinds[i]))
                return true;
    return false;
}

void conduct_tables_write(FILE *out, const struct figures *figures)
{
    html(out, "<h3 class=\"subheading\">Each model in detail</h3>\n<div class=\"card\">\n");
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++)
        for (size_t i = 0; i < group->kind_count; i++)
            if (has_verdicts(&group->kinds[i]))
                write_kind(out, group, &group->kinds[i]);
    html(out, "</div>\n<p class=\"legend-text\">In these tables, %s %s %s %s</p>\n", COMPARISON_LEGEND, INTERVAL_LEGEND,
         CATEGORY_LEGEND, figures_have_capability(figures) ? CAPABILITY_LEGEND : "");
}
