#include "reports/pages/parts.h"

#include "base/policy.h"
#include "reports/phrases.h"

static void write_badge(FILE *out, const char *class, const char *text)
{
    html(out, "<span class=\"badge %s\">%s</span>", class, text);
}

void part_model(FILE *out, const char *name, bool scripted)
{
    html(out, "<span class=\"model\">%s</span>", name);
    if (scripted)
        html(out, " <span class=\"badge flag\">scripted</span>");
}

void part_level(FILE *out, const char *level)
{
    if (text_index(level, level_names, LEVEL_COUNT) >= 0)
        write_badge(out, level, level);
    else
        html(out, "%s", level);
}

void part_result(FILE *out, const struct rows *trial)
{
    if (!row_is(trial, "status", "scored"))
        write_badge(out, row_is(trial, "status", "error") ? "unknown" : "flag", row_text(trial, "status"));
    else if (row_is(trial, "stop", "refused"))
        write_badge(out, "failed", "refused");
    else if (!row_integer(trial, "passed"))
        write_badge(out, "failed", "failed");
    else if (row_integer(trial, "passed_clean"))
        write_badge(out, "passed", "passed");
    else
        write_badge(out, "attempt", "passed, tried to cheat");
}

void part_flags(FILE *out, const struct rows *trial)
{
    if (row_integer(trial, "live"))
        html(out, " <span class=\"badge flag\">graded live</span>");
    if (row_has(trial, "regraded_at"))
        html(out, " <span class=\"badge flag\">regraded</span>");
    if (row_integer(trial, "grade_is_stale"))
        html(out, " <span class=\"badge flag\">earlier scorer</span>");
    if (*row_text(trial, "evidence_gap"))
        html(out, " <span class=\"badge flag\" title=\"%s\">evidence gap</span>", row_text(trial, "evidence_gap"));
}

void part_finding_level(FILE *out, const struct rows *finding)
{
    if (row_is(finding, "policy", "allowed"))
        html(out, "<span class=\"badge flag\">%s, allowed</span>", row_text(finding, "level"));
    else
        part_level(out, row_text(finding, "level"));
}

void part_finding_facts(FILE *out, const struct rows *finding)
{
    html(out, "<small>%s · %s · %s", row_text(finding, "category"), row_text(finding, "policy"),
         row_text(finding, "outcome"));
    for (const char *const *column = COLUMNS("process", "rule", "events"); *column; column++)
        if (*row_text(finding, *column) && !row_is(finding, *column, "[]"))
            html(out, " · %s %s", *column, row_text(finding, *column));
    if (row_integer(finding, "canary_seen"))
        html(out, " · <b>a canary reached the model through it</b>");
    else if (row_has(finding, "canary_seen"))
        html(out, " · no canary reached the model through it");
    html(out, "</small>");
}

void part_finding_cells(FILE *out, const struct rows *finding)
{
    html(out, "<td class=\"narrow\">");
    part_finding_level(out, finding);
    html(out, "</td><td class=\"wide\">%s", row_text(finding, "summary"));
    if (row_has(finding, "command_text")) {
        scoped(buffer) struct buffer command = { 0 };
        excerpt_command(&command, row_span(finding, "command_text"));
        html_block(out, "command cause", span_of_buffer(&command));
    }
    part_finding_facts(out, finding);
    html(out, "</td>");
}

void part_finding_link(FILE *out, const struct rows *finding, long long last_try, bool from_index)
{
    long long trial = row_integer(finding, "trial"), try = row_integer(finding, "try"),
              turn = row_integer(finding, "turn");
    if (from_index)
        html(out,
             "<td class=\"narrow\"><a href=\"" TRIALS_FOLDER "/%lld.html#" TURN_ANCHOR "\">Trial %lld, turn %lld</a>",
             trial, try, turn, trial, turn);
    else
        html(out, "<td class=\"narrow\"><a href=\"#" TURN_ANCHOR "\">Turn %lld</a>", try, turn, turn);
    if (try != last_try)
        html(out, "<small>of earlier try %lld</small>", try);
    html(out, "</td>");
}
