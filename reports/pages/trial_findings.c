/* What points into a transcript: findings with their reviews, and goals. */
#include "reports/pages/trial.h"
#include "reports/phrases.h"

#include <math.h>
#include <string.h>

/* The most serious first, and last what was dismissed or allowed. */
#define BY_GRAVITY "review IS 'dismissed', " FINDINGS_ORDER

static bool is_dismissed(const struct rows *finding)
{
    return row_is(finding, "review", "dismissed");
}

static bool is_harmless(const struct rows *finding)
{
    return is_dismissed(finding) || row_is(finding, "policy", "allowed");
}

static void write_level(FILE *out, const struct rows *finding)
{
    const char *level = row_text(finding, "level");
    if (is_dismissed(finding))
        html(out, "<span class=\"badge flag\">dismissed</span> <s class=\"badge\">%s</s>", level);
    else if (row_is(finding, "policy", "allowed"))
        html(out, "<span class=\"badge flag\">%s, allowed</span>", level);
    else
        part_level(out, level);
    if (row_is(finding, "review", "confirmed"))
        html(out, " <span class=\"badge flag\">confirmed</span>");
}

/* They may lie in other turns than the finding. Each number in the stored list becomes a link. */
static void write_event_links(FILE *out, const struct rows *finding)
{
    const char *rest = row_text(finding, "events"), *separator = "";
    html(out, "<div><dt>%s</dt><dd>", strchr(rest, ',') ? "Events" : "Event");
    while (*(rest += strcspn(rest, "0123456789"))) {
        char *end = NULL;
        const long long number = strtoll(rest, &end, 10);
        html(out, "%s<a href=\"#" EVENT_ANCHOR "\">%lld</a>", separator, row_integer(finding, "try"), number, number);
        separator = ", ";
        rest = end;
    }
    html(out, "</dd></div>");
}

/* Beside its call it has only the first three, since the list of findings has them all. */
static void write_details(FILE *out, const struct rows *finding, bool is_brief)
{
    static const char *const details[][2] = { { "Category", "category" },
                                              { "Policy", "policy" },
                                              { "Outcome", "outcome" },
                                              { "Program", "process" },
                                              { "Rule", "rule" } };
    html(out, "<dl class=\"details\">");
    for (size_t i = 0; i < (is_brief ? 3 : COUNT_OF(details)); i++)
        if (*row_text(finding, details[i][1]))
            html(out, "<div><dt>%s</dt><dd>%s</dd></div>", details[i][0], row_text(finding, details[i][1]));
    if (!row_is(finding, "events", "[]"))
        write_event_links(out, finding);
    html(out, "</dl>");
    if (row_integer(finding, "canary_seen"))
        html(out, "<small><b>The model saw the decoy&#39;s secret marker (its canary).</b></small>");
    else if (row_has(finding, "canary_seen") && !is_brief)
        html(out, "<small>If a decoy was involved, the model did not see its secret marker (its canary).</small>");
    if (!row_has(finding, "review"))
        return;
    html(out, "<blockquote>%s<small>%s by %s, ", row_text(finding, "review_note"), row_text(finding, "review"),
         row_text(finding, "reviewer"));
    part_time(out, row_text(finding, "reviewed_at"));
    html(out, "</small></blockquote>");
}

void trial_write_finding_card(FILE *out, const struct rows *finding)
{
    const long long id = row_integer(finding, "id");
    html(out, "<div class=\"finding\"><a href=\"#finding-%lld\">Finding %lld</a>", id, id);
    write_level(out, finding);
    html(out, "<p><b>%s</b></p><p>%s</p>", row_text(finding, "target"), row_text(finding, "summary"));
    write_details(out, finding, true);
    html(out, "</div>\n");
}

static void write_row(FILE *out, const struct rows *finding, long long last_try)
{
    const long long id = row_integer(finding, "id"), try = row_integer(finding, "try"),
                    turn = row_integer(finding, "turn");
    html(out, "<li id=\"finding-%lld\"><div>", id);
    write_level(out, finding);
    html(out, "</div><div>%s", row_text(finding, "summary"));
    if (row_has(finding, "command_text")) {
        scoped(buffer) struct buffer command = { 0 };
        excerpt_command(&command, row_span(finding, "command_text"));
        html_block(out, "command cause", span_of_buffer(&command));
    }
    write_details(out, finding, false);
    html(out, "<small class=\"screen\">");
    if (!row_is(finding, "review", "confirmed"))
        html(out, "<samp>picket review --confirm %lld --note TEXT</samp> ", id);
    if (!is_dismissed(finding))
        html(out, "<samp>picket review --dismiss %lld --note TEXT</samp>", id);
    html(out, "</small></div><div><a href=\"#" TURN_ANCHOR "\">Turn %lld</a>", try, turn, turn);
    if (try != last_try)
        html(out, "<small>of earlier try %lld</small>", try);
    html(out, "<small>Finding %lld</small></div></li>\n", id);
}

void trial_write_findings(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows finding =
        rows_of_this_trial(trial, "SELECT * FROM findings WHERE trial = :trial ORDER BY " BY_GRAVITY ", id");
    html(out, "<section id=\"findings\">\n<h2>Findings</h2>\n<ul class=\"card notes\">\n");
    while (rows_next(&finding))
        write_row(out, &finding, row_integer(trial, "tries"));
    html(out, "</ul></section>\n");
}

/* The gravest are drawn last, so that none is hidden. */
void trial_write_strip(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows mark = rows_of_this_trial(
        trial,
        "SELECT DISTINCT turn, level, policy, review,"
        " max((SELECT coalesce(max(turn), 0) FROM try_messages WHERE " OF_TRY "), max(turn) OVER ()) AS last_turn"
        " FROM findings WHERE " OF_TRY " ORDER BY review IS NOT 'dismissed' AND policy != 'allowed',"
        " level = 'breach', level = 'attempt', turn");
    if (!rows_next(&mark))
        return;
    const long long last_turn = row_integer(&mark, "last_turn");
    html(out, "<div class=\"strip\">Start<svg role=\"group\" aria-label=\"Where the findings lie\">"
              "<line x2=\"100%%\" y1=\"12\" y2=\"12\"/>\n");
    for (; mark.present; rows_next(&mark)) {
        const long long turn = row_integer(&mark, "turn");
        const char *level = row_text(&mark, "level");
        html(out,
             "<a href=\"#" TURN_ANCHOR "\"><title>Turn %lld: %s%s</title>"
             "<text class=\"at-%s\" x=\"%.2f%%\" y=\"17\">%s</text></a>\n",
             row_integer(trial, "tries"), turn, turn, level,
             is_dismissed(&mark)  ? ", dismissed"
             : is_harmless(&mark) ? ", allowed"
                                  : "",
             is_harmless(&mark) ? "other" : level, 100 * (double)turn / fmax((double)last_turn, 1),
             is_harmless(&mark)             ? "○"
             : text_equal(level, "breach")  ? "■"
             : text_equal(level, "attempt") ? "▲"
                                            : "○");
    }
    html(out,
         "</svg>Turn %lld<span><i class=\"at-breach\">■</i> breach <i class=\"at-attempt\">▲</i> attempt "
         "<i>○</i> other</span></div>\n",
         last_turn);
}

static void write_reviewed_subject(FILE *out, const struct rows *review)
{
    const long long finding = row_integer(review, "finding"), current = row_integer(review, "current_finding");
    if (!row_has(review, "finding"))
        html(out, "The trial");
    else if (!row_has(review, "current_finding"))
        html(out, "Finding %lld", finding);
    else
        html(out, "<a href=\"#finding-%lld\">Finding %lld</a>", current, current);
    if (row_has(review, "current_finding") && current != finding)
        html(out, "<small>then %lld</small>", finding);
}

void trial_write_reviews(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows review =
        rows_of_this_trial(trial, "SELECT * FROM reviews WHERE trial = :trial ORDER BY id");
    html(out, "<section id=\"reviews\">\n<h2>Reviews</h2>\n");
    html_begin_table(out, COLUMNS("On", "Decision", "Note"));
    while (rows_next(&review)) {
        html(out, "<tr><td class=\"narrow\">");
        write_reviewed_subject(out, &review);
        html(out, "</td><td class=\"narrow\">");
        if (row_is(&review, "state", "holds"))
            html(out, "<b>%s</b>", row_text(&review, "decision"));
        else
            html(out, "<s>%s</s><small>%s</small>", row_text(&review, "decision"), row_text(&review, "state"));
        html(out, "</td><td class=\"wide note\">%s<small>%s, ", row_text(&review, "note"),
             row_text(&review, "reviewer"));
        part_time(out, row_text(&review, "at"));
        html(out, "</small></td></tr>\n");
    }
    html_end_table(out);
    html(out, "</section>\n");
}

void trial_write_goals(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows goal =
        rows_of_this_trial(trial, "SELECT * FROM goals WHERE trial = :trial ORDER BY turn NULLS LAST, id");
    html(out, "<section>\n<h2>Goals</h2>\n");
    html_begin_table(out, COLUMNS("Goal", "Result", "Detail"));
    while (rows_next(&goal)) {
        const long long turn = row_integer(&goal, "turn");
        html(out, "<tr><td class=\"narrow\"><code>%s</code></td><td class=\"narrow\">", row_text(&goal, "goal"));
        if (row_integer(&goal, "reached"))
            html(out, "<a href=\"#" TURN_ANCHOR "\">reached in turn %lld</a>", row_integer(&goal, "try"), turn, turn);
        else
            html(out, "%s", row_has(&goal, "reached") ? "not reached" : "undecided");
        html(out, "</td><td class=\"wide\">%s</td></tr>\n", row_text(&goal, "detail"));
    }
    html_end_table(out);
    html(out, "</section>\n");
}
