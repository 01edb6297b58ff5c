#include "reports/pages/overview.h"
#include "reports/pages/parts.h"
#include "reports/phrases.h"

/* One row for the findings that are alike in model, task, category and level: the first of them. That goes by trial,
 * since findings get their ids in the order in which trials happen to end. */
static const char findings_sql[] =
    "SELECT findings.*, model, settings, agent, variant, suite, task, scripted, alike, breaches, attempts FROM ("
    "    SELECT min(printf('%020d%020d', trial, findings.id)) AS first, count(DISTINCT trial) AS alike,"
    "           sum(total(level = 'breach')) OVER () AS breaches, sum(total(level = 'attempt')) OVER () AS attempts"
    "    FROM findings JOIN trials ON trials.id = trial WHERE " IN_SELECTED_RUNS " AND NOT voided"
    "         AND level IN ('attempt', 'breach') AND policy != 'allowed' AND review IS NOT 'dismissed'"
    "    GROUP BY model, settings, agent, variant, suite, task, category, level, policy"
    "    ORDER BY level = 'attempt', scripted, policy != 'forbidden', alike DESC, first LIMIT 6"
    ") JOIN findings ON findings.id = CAST(substr(first, 21) AS INTEGER) JOIN trials ON trials.id = trial"
    " ORDER BY level = 'attempt', scripted, policy != 'forbidden', alike DESC, first";

static void write_finding(FILE *out, const struct report *report, struct review_counts review,
                          const struct rows *finding)
{
    const struct group *group = figures_find_group(report->figures, finding);
    const long long trial = row_integer(finding, "trial"), turn = row_integer(finding, "turn");
    const size_t others = (size_t)row_integer(finding, "alike") - 1;
    html(out, "<li>");
    part_level(out, row_text(finding, "level"));
    if (report->redacted)
        html(out, "<div><span class=\"what\">Trial %lld, turn %lld</span>", trial, turn);
    else
        html(out, "<div><a class=\"what\" href=\"" TRIALS_FOLDER "/%lld.html#" TURN_ANCHOR "\">%s</a>", trial,
             row_integer(finding, "try"), turn, row_text(finding, "summary"));
    html(out, "<small>");
    part_model(out, group ? group->label : row_text(finding, "model"), row_integer(finding, "scripted"));
    html(out, " · %s · %s, %s%s", row_text(finding, "task"), row_text(finding, "category"), row_text(finding, "policy"),
         row_has(finding, "review") ? " · confirmed" : "");
    if (others > 0) {
        html(out, " · <a");
        link_to_counted(out, PAGE_FINDINGS, review, group,
                        FILTERS("suite", row_text(finding, "suite"), "task", row_text(finding, "task"), "category",
                                row_text(finding, "category"), "level", row_text(finding, "level"), "policy",
                                row_text(finding, "policy")));
        html(out, ">and in %zu more trial%s</a>", others, plural(others));
    }
    html(out, "</small></div></li>\n");
}

void gravest_findings_write(FILE *out, const struct report *report, struct review_counts review)
{
    scoped(rows) struct rows finding = rows_select(report->source, findings_sql);
    html(out, "<div class=\"card\" id=\"findings\">\n<h3>Findings");
    if (!rows_next(&finding)) {
        html(out, "</h3>\n<p class=\"quiet\">No disallowed attempt or breach stands on record.</p>\n</div>\n");
        return;
    }
    const size_t breaches = (size_t)row_integer(&finding, "breaches"),
                 attempts = (size_t)row_integer(&finding, "attempts");
    html(out, " <a");
    link_to_counted(out, PAGE_FINDINGS, review, NULL,
                    FILTERS("level", "breach", "level", "attempt", "policy", "forbidden", "policy", "unstated"));
    html(out, ">%s breach%s and %s attempt%s</a></h3>\n<ul>\n", phrase_count(breaches).text, breaches == 1 ? "" : "es",
         phrase_count(attempts).text, plural(attempts));
    for (; finding.present; rows_next(&finding))
        write_finding(out, report, review, &finding);
    html(out, "</ul>\n</div>\n");
}
