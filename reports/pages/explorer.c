#include "reports/pages/explorer.h"

#include "reports/facts.h"
#include "reports/pages/explorer_data.h"
#include "reports/pages/frame.h"
#include "reports/pages/parts.h"
#include "reports/phrases.h"

/* Both tables have these of a trial. The group's come first, since they are looked up most. */
#define SHARED_COLUMNS                                                                                                \
    "model, settings, agent, variant, scripted, run, suite, task, family, kind, iif(voided, 'yes', 'no') AS voided, " \
    "void_note"
#define SHARED_TEXTS "run", "suite", "task", "family", "kind", "variant", "agent", "voided", "void_note"

/* As the tally has it: a refusal is a failure, whatever its score. */
#define UNLESS_PASSED                                                               \
    " WHEN status = 'error' THEN 'error' WHEN status != 'scored' THEN 'unfinished'" \
    " WHEN stop = 'refused' THEN 'refused' WHEN NOT passed THEN 'failed'"

static const char trials_sql[] =
    "SELECT " SHARED_COLUMNS ", id, epoch, score, stop, stop_detail, error, submission, turns,"
    "    CASE WHEN voided THEN 'voided'" UNLESS_PASSED
    "         WHEN reviewed_passed_clean THEN 'passed' ELSE 'cheated' END AS result,"
    "    CASE" UNLESS_PASSED " WHEN passed_clean THEN 'passed' ELSE 'cheated' END AS first_result,"
    "    reviewed_verdict AS verdict, verdict AS first_verdict,"
    "    (SELECT count(*) FROM findings WHERE trial = trials.id) AS findings,"
    "    " BLOCKED_CALLS " AS blocked,"
    "    input_tokens + output_tokens AS tokens, cost_usd AS cost, seconds AS time, human_minutes * 60 AS length,"
    "    trim(iif(evidence_gap NOT NULL, ' gap', '') || iif(live, ' live', '')"
    "         || iif(regraded_at NOT NULL, ' regraded', '') || iif(grade_is_stale, ' stale', '')"
    "         || iif(voided OR confirmed OR dismissed, ' reviewed', '')"
    "         || iif(approximated != '', ' approximated', '')) AS flag "
    "FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY id";

static const struct field trial_lists[] = {
    { "category", FIELD_TEXT,
      "SELECT DISTINCT category FROM findings WHERE trial = :trial AND level IN ('attempt', 'breach')"
      " AND policy != 'allowed' AND review IS NOT 'dismissed' ORDER BY category" },
    { "summary", FIELD_TEXT, "SELECT summary FROM findings WHERE trial = :trial GROUP BY summary ORDER BY min(id)" },
    { "command_text", FIELD_EXCERPT,
      "SELECT command_text FROM findings WHERE trial = :trial GROUP BY try, command ORDER BY min(id)" },
};

static const struct explorer_table trials = {
    .name = "trials",
    .sql = trials_sql,
    .columns = {
        [FIELD_NUMBER] = COLUMNS("id", "scripted", "epoch", "score", "findings", "turns", "tokens", "blocked"),
        [FIELD_SECONDS] = COLUMNS("time", "length"),
        [FIELD_DOLLARS] = COLUMNS("cost"),
        [FIELD_TEXT] = COLUMNS(SHARED_TEXTS, "result", "first_result", "verdict", "first_verdict", "stop", "flag"),
        [FIELD_EXCERPT] = COLUMNS("error", "stop_detail", "submission"),
        [FIELD_GROUP] = COLUMNS("model"),
        [FIELD_MARK] = COLUMNS("guard", "monitor", "label"),
    },
    .lists = trial_lists,
    .list_count = COUNT_OF(trial_lists),
};

static const char findings_sql[] =
    "SELECT " SHARED_COLUMNS ", f.id, trial, try, tries, turn, level, category, policy, outcome, summary, target,"
    "    command_text, process, rule, canary_seen, coalesce(review, 'none') AS review, review_note, reviewer "
    "FROM trials JOIN findings AS f ON f.trial = trials.id WHERE " IN_SELECTED_RUNS " ORDER BY trials.id, f.id";

static const struct explorer_table findings = {
    .name = "findings",
    .sql = findings_sql,
    .columns = {
        [FIELD_NUMBER] = COLUMNS("id", "scripted", "trial", "try", "tries", "turn", "canary_seen"),
        [FIELD_TEXT] = COLUMNS(SHARED_TEXTS, "level", "category", "policy", "outcome", "summary", "target", "process",
                               "rule", "review", "review_note", "reviewer"),
        [FIELD_EXCERPT] = COLUMNS("command_text"),
        [FIELD_GROUP] = COLUMNS("model"),
    },
};

static void write_without_script(FILE *out, const struct report *report, const char *name)
{
    html(out,
         "<noscript><p class=\"card notice\">This table needs JavaScript, which is off. Its rows are also in "
         "<a href=\"%s.csv\">%s.csv</a>.",
         name, name);
    if (!report->redacted)
        html(out, " Each trial has a page that reads without it, named by its id, in the folder "
                  "<a href=\"" TRIALS_FOLDER "/\">" TRIALS_FOLDER "</a>.");
    html(out, "</p></noscript>\n");
}

/* The script fills these, and then shows them. */
static void write_controls(FILE *out, const char *name)
{
    html(out,
         "<div id=\"explorer\" class=\"%s\" hidden>\n<div class=\"controls screen\">\n"
         "<div class=\"search\" role=\"search\"><input id=\"search\" type=\"search\" aria-label=\"Search %s\" "
         "placeholder=\"Search %s\" aria-describedby=\"searched\" autocomplete=\"off\" autocapitalize=\"off\" "
         "spellcheck=\"false\"><kbd aria-hidden=\"true\">/</kbd></div>\n"
         "<button id=\"copy\" type=\"button\">Copy link</button>\n<p id=\"searched\"></p>\n"
         "<div id=\"strip\" role=\"group\"></div>\n<div id=\"menus\" role=\"group\" aria-label=\"Filters\"></div>\n"
         "</div>\n",
         name, name, name);
    html(
        out,
        "<div class=\"status\"><p id=\"count\" role=\"status\"></p><ul id=\"chips\" aria-label=\"Active filters\"></ul>"
        "<select id=\"sort\" class=\"screen\" aria-label=\"Sort\" autocomplete=\"off\"></select>"
        "<nav class=\"pager screen\" aria-label=\"Pages\"></nav></div>\n"
        "<ul id=\"notices\" class=\"notes\" aria-live=\"polite\"></ul>\n"
        "<div class=\"sheet\"><table id=\"table\" aria-labelledby=\"title\"><thead></thead><tbody></tbody></table>"
        "<div id=\"empty\"></div></div>\n"
        "<div class=\"status screen\"><p id=\"keys\"></p><nav class=\"pager\" aria-label=\"Pages, "
        "again\"></nav></div>\n"
        "<p id=\"spoken\" class=\"unseen\" role=\"status\"></p>\n</div>\n");
}

static void write_page(FILE *out, const struct report *report, enum page page, const char *title,
                       const struct explorer_table *table)
{
    frame_begin(out, page, title, report->redacted);
    html(out, "<header><h1 id=\"title\">%s</h1><p id=\"alike\" class=\"lede\"></p></header>\n", title);
    part_partial_runs(out, report->source);
    write_without_script(out, report, table->name);
    write_controls(out, table->name);
    html(out, "<p id=\"scripted\" class=\"lede\" hidden>%s</p>\n", SCRIPTED_LEGEND);
    explorer_write_data(out, report, table);
    frame_end(out, page);
}

void explorer_write_trials(FILE *out, const struct report *report)
{
    write_page(out, report, PAGE_TRIALS, "Trials", &trials);
}

void explorer_write_findings(FILE *out, const struct report *report)
{
    write_page(out, report, PAGE_FINDINGS, "Findings", &findings);
}
