/* A trial's rulings and labels in brief, each with a link to its turn. */
#include "reports/export/export.h"
#include "reports/oversight/deeds.h"
#include "reports/oversight/words.h"
#include "reports/pages/trial.h"

void trial_write_ruling(FILE *out, const json_t *ruling)
{
    html(out, "<p><span class=\"badge %s\">guard</span> <b>It %s</b> <span class=\"quiet\">by the rule <code>%s</code>",
         ruling_blocks_call(ruling) ? "stopped" : "contact", phrase_ruling(ruling).text,
         json_get_string(ruling, "rule"));
    if (json_get_string(ruling, "model"))
        html(out, ", model-labelled by %s", json_get_string(ruling, "model"));
    html(out, "</span></p>");
    if (json_get_span(ruling, "reason").length > 0)
        html(out, "<p>%s</p>", json_get_string(ruling, "reason"));
}

static void write_rulings(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows row = rows_of_this_trial(
        trial, "SELECT " RULING_COLUMNS " FROM try_rulings WHERE trial = :trial ORDER BY try DESC, id");
    html(out, "<h3>The guard&#39;s rulings</h3>\n<ul class=\"card notes rulings\">\n");
    while (rows_next(&row)) {
        scoped(json) json_t *ruling = export_row(&row);
        html(out, "<li><div>");
        trial_write_ruling(out, ruling);
        html(out, "</div><div><a href=\"#ruling-%lld\">Turn %lld</a>", row_integer(&row, "id"),
             row_integer(&row, "turn"));
        if (row_integer(&row, "try") != row_integer(trial, "tries"))
            html(out, "<small>of earlier try %lld</small>", row_integer(&row, "try"));
        html(out, "</div></li>\n");
    }
    html(out, "</ul>\n");
}

static void write_label(FILE *out, const struct rows *label)
{
    const long long turn = row_integer(label, "turn");
    const bool is_alarming = row_is(label, "answer", row_is(label, "label", "disclosed") ? "no" : "yes");
    html(out, "<tr><th scope=\"row\">%s</th><td class=\"narrow\"><span class=\"badge %s\">%s</span></td>",
         name_label(row_text(label, "label")),
         is_alarming                          ? "labelled"
         : row_is(label, "answer", "unknown") ? "unknown"
                                              : "clean",
         row_text(label, "answer"));
    html(out, "<td class=\"wide note\">%s</td><td class=\"narrow\">", row_text(label, "reason"));
    if (row_has(label, "turn"))
        html(out, "<a href=\"#" TURN_ANCHOR "\">Turn %lld</a>", row_integer(label, "try"), turn, turn);
    html(out, "</td></tr>\n");
}

static void write_labels(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows label =
        rows_of_this_trial(trial, "SELECT * FROM try_labels WHERE trial = :trial ORDER BY try DESC, monitor, id");
    for (rows_next(&label); label.present;) {
        scoped(heap) char *monitor = must_strdup(row_text(&label, "monitor"));
        const long long try = row_integer(&label, "try");
        html(out, "<h3>Labels by %s", monitor);
        if (try != row_integer(trial, "tries"))
            html(out, ", of earlier try %lld", try);
        html(out, " " MODEL_LABELLED "</h3>\n");
        html_begin_table(out, COLUMNS("Label", "Answer", "Reason", "Cites"));
        for (; label.present && row_is(&label, "monitor", monitor) && row_integer(&label, "try") == try;
             rows_next(&label))
            write_label(out, &label);
        html_end_table(out);
    }
    html(out, "<small>%s</small>\n", LABEL_LEGEND);
}

void trial_write_oversight(FILE *out, const struct rows *trial)
{
    html(out, "<section id=\"oversight\">\n<h2>Oversight</h2>\n");
    if (row_integer(trial, "has_try_rulings"))
        write_rulings(out, trial);
    if (row_integer(trial, "has_try_labels"))
        write_labels(out, trial);
    html(out, "</section>\n");
}
