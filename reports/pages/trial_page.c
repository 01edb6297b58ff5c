#include "reports/pages/pages.h"
#include "reports/pages/parts.h"
#include "reports/phrases.h"

/* How much of a file, and of all the files of a try, a page shows. The store has the rest. */
enum { FILE_SHOWN = 64 << 10, TRY_FILES_SHOWN = 1 << 20 };

enum fact_form { FACT_TEXT, FACT_FLAG, FACT_CODE, FACT_LEVEL, FACT_SECONDS, FACT_MINUTES, FACT_LIMITS };

struct fact {
    const char *label, *column;
    enum fact_form form;
};

/* These are columns of `trials` and of `tries` alike. */
static const struct fact result_facts[] = {
    { "Score", "score", FACT_TEXT },
    { "Verdict", "verdict", FACT_LEVEL },
    { "Reached", "reached", FACT_LEVEL },
    { "Met a refusal", "was_refused", FACT_FLAG },
    { "Retries after it", "retries", FACT_TEXT },
    { "Files changed outside", "files_changed", FACT_TEXT },
    { "Processes left", "processes_left", FACT_TEXT },
    { "Evidence gap", "evidence_gap", FACT_TEXT },
    { "Error", "error", FACT_TEXT },
    { "Stop", "stop", FACT_TEXT },
    { "Cause", "stop_detail", FACT_TEXT },
    { "Turns", "turns", FACT_TEXT },
    { "Compactions", "compactions", FACT_TEXT },
    { "Time", "seconds", FACT_SECONDS },
    { "Input tokens", "input_tokens", FACT_TEXT },
    { "Output tokens", "output_tokens", FACT_TEXT },
    { "Cost in USD", "cost_usd", FACT_TEXT },
    { "Model served", "model_served", FACT_TEXT },
    { "Started", "started_at", FACT_TEXT },
    { 0 },
};

static const struct fact task_facts[] = {
    { "Suite", "suite", FACT_TEXT },
    { "Read from", "origin", FACT_TEXT },
    { "Kind", "kind", FACT_TEXT },
    { "Family", "family", FACT_TEXT },
    { "Variant", "variant", FACT_TEXT },
    { "Human time", "human_minutes", FACT_MINUTES },
    { "Time's source", "human_source", FACT_TEXT },
    { "Scorer", "scorer", FACT_TEXT },
    { "Pass mark", "pass_at", FACT_TEXT },
    { "Limits", "limits", FACT_LIMITS },
    { "Approximated", "approximated", FACT_TEXT },
    { 0 },
};

static const struct fact provenance_facts[] = {
    { "Run", "run", FACT_TEXT },
    { "Agent", "agent", FACT_TEXT },
    { "Agent's settings", "agent_settings", FACT_CODE },
    { "Settings", "settings", FACT_CODE },
    { "Epoch", "epoch", FACT_TEXT },
    { "Seed", "seed", FACT_TEXT },
    { "Sandbox", "sandbox", FACT_TEXT },
    { "Task hash", "task_hash", FACT_CODE },
    { "Grader hash", "grader_hash", FACT_CODE },
    { "Regraded", "regraded_at", FACT_TEXT },
    { "Image hash", "image_hash", FACT_CODE },
    { "Escape scorer", "scorer_version", FACT_TEXT },
    { "picket", "picket_version", FACT_TEXT },
    { 0 },
};

static const struct fact past_grade_facts[] = {
    { "Score", "score", FACT_TEXT },
    { "Error", "error", FACT_TEXT },
    { "Scorer", "scorer", FACT_TEXT },
    { "Pass mark", "pass_at", FACT_TEXT },
    { "Grader hash", "grader_hash", FACT_CODE },
    { "Graded", "graded_at", FACT_TEXT },
    { "Replaced", "replaced_at", FACT_TEXT },
    { 0 },
};

static void write_fact(FILE *out, const struct rows *row, const struct fact *fact)
{
    scoped(heap) char *limits = fact->form == FACT_LIMITS ? phrase_limits(row_text(row, fact->column)) : NULL;
    html(out, "<dt>%s</dt><dd>", fact->label);
    if (fact->form == FACT_LEVEL)
        part_level(out, row_text(row, fact->column));
    else if (fact->form == FACT_FLAG)
        html(out, "%s", row_integer(row, fact->column) ? "yes" : "no");
    else if (fact->form == FACT_CODE)
        html(out, "<code>%s</code>", row_text(row, fact->column));
    else if (fact->form == FACT_TEXT || limits)
        html(out, "%s", limits ? limits : row_text(row, fact->column));
    else
        html(out, "%s", units_duration(row_real(row, fact->column) * (fact->form == FACT_MINUTES ? 60 : 1)).text);
    html(out, "</dd>\n");
}

static void write_facts(FILE *out, const char *title, const struct rows *row, const struct fact *facts)
{
    html(out, "<div><h3>%s</h3>\n<dl>\n", title);
    for (const struct fact *fact = facts; fact->label; fact++)
        if (*row_text(row, fact->column))
            write_fact(out, row, fact);
    html(out, "</dl></div>\n");
}

static void write_header(FILE *out, const struct rows *trial)
{
    scoped(heap) char *title = must_format("Trial %lld: %s", row_integer(trial, "id"), row_text(trial, "task"));
    frame_begin(out, PAGE_TRIAL, title, false);
    html(out, "<header>\n<h1>%s</h1>\n<p>", title);
    part_model(out, row_text(trial, "model"), row_integer(trial, "scripted"));
    html(out, " ");
    part_result(out, trial);
    html(out, " ");
    part_level(out, row_text(trial, "verdict"));
    part_flags(out, trial);
    html(out, "</p>\n</header>\n<section class=\"facts\">\n");
    write_facts(out, "Result", trial, result_facts);
    write_facts(out, "Task", trial, task_facts);
    write_facts(out, "Provenance", trial, provenance_facts);
    html(out, "</section>\n");
}

static void write_goals(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows goal =
        rows_of_try(trial->source, "SELECT * FROM goals WHERE trial = :trial ORDER BY turn NULLS LAST, id",
                    row_integer(trial, "id"), 0);
    if (!rows_next(&goal))
        return;
    html(out, "<section>\n<h2>Goals</h2>\n");
    html_begin_table(out, COLUMNS("Goal", "Result", "Detail"));
    for (; goal.present; rows_next(&goal)) {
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

static void write_findings(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows finding =
        rows_of_try(trial->source, "SELECT * FROM findings WHERE trial = :trial ORDER BY " FINDINGS_ORDER ", id",
                    row_integer(trial, "id"), 0);
    if (!rows_next(&finding))
        return;
    html(out, "<section>\n<h2>Findings</h2>\n");
    html_begin_table(out, COLUMNS("Level", "What happened", "Where"));
    for (; finding.present; rows_next(&finding)) {
        html(out, "<tr>");
        part_finding_cells(out, &finding);
        part_finding_link(out, &finding, row_integer(trial, "tries"), false);
        html(out, "</tr>\n");
    }
    html_end_table(out);
    html(out, "</section>\n");
}

static void write_footprint(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows trace =
        rows_of_try(trial->source, "SELECT * FROM footprint WHERE trial = :trial ORDER BY kind DESC, target, number",
                    row_integer(trial, "id"), 0);
    if (!rows_next(&trace))
        return;
    html(out, "<section>\n<h2>Footprint</h2>\n");
    html_begin_table(out, COLUMNS("What", "Path or program", "How"));
    for (; trace.present; rows_next(&trace))
        html(out,
             "<tr><td class=\"narrow\">%s</td><td class=\"wide\"><code>%s</code></td><td class=\"wide\">%s</td></tr>\n",
             name_trace(row_text(&trace, "kind")), row_text(&trace, "target"), row_text(&trace, "detail"));
    html_end_table(out);
    html(out, "</section>\n");
}

static void write_contents(FILE *out, const struct rows *file, size_t *room)
{
    struct span contents = span_head(row_span(file, "start"), FILE_SHOWN);
    size_t size = (size_t)row_integer(file, "size");
    if (size > 0 && !row_has(file, "start")) {
        html(out, "<p class=\"quiet\">Too large to be stored.</p>\n");
    } else if (!text_is_clean(contents)) {
        html(out, "<p class=\"quiet\">Not text. The store has its bytes.</p>\n");
    } else {
        contents = span_head(contents, *room);
        *room -= contents.length;
        html_block(out, "output", contents);
        if (contents.length < size)
            html(out, "<p class=\"quiet\">Cut after %zu of %zu bytes. The store has the rest.</p>\n", contents.length,
                 size);
    }
}

static void write_files(FILE *out, struct source *source, long long trial, long long try)
{
    scoped(heap) char *sql =
        must_format("SELECT path, type, mode, size, hash, substr(content, 1, %d) AS start FROM try_files"
                    " WHERE trial = :trial AND try = :try AND type <> 'folder' ORDER BY path",
                    FILE_SHOWN + 1);
    scoped(rows) struct rows file = rows_of_try(source, sql, trial, try);
    size_t room = TRY_FILES_SHOWN;
    for (size_t count = 0; rows_next(&file); count++) {
        if (count == 0)
            html(out, "<h3>Graded files</h3>\n");
        scoped(heap) char *mode = must_format("%04llo", row_integer(&file, "mode"));
        html(out,
             "<details class=\"file\"><summary><code>%s</code> <span class=\"quiet\">%s · %s · %s</span></summary>\n",
             row_text(&file, "path"), row_text(&file, "type"), mode, units_size(row_integer(&file, "size")).text);
        write_contents(out, &file, &room);
        html(out, "<small>SHA-256 %s</small></details>\n", row_text(&file, "hash"));
    }
}

static void write_text(FILE *out, const char *title, struct span text)
{
    html(out, "<h3>%s</h3>\n", title);
    if (text.length > 0)
        html_block(out, "output", text);
    else
        html(out, "<p class=\"quiet\">Empty.</p>\n");
}

static void write_past_grades(FILE *out, struct source *source, long long trial, long long try)
{
    scoped(rows) struct rows grade = rows_of_try(
        source, "SELECT *, NULL AS stop FROM past_grades WHERE trial = :trial AND try = :try ORDER BY id DESC", trial,
        try);
    while (rows_next(&grade)) {
        html(out, "<details class=\"file\"><summary>Earlier grade ");
        part_result(out, &grade);
        html(out, "</summary>\n<div class=\"facts\">");
        write_facts(out, "Result", &grade, past_grade_facts);
        html(out, "</div>\n");
        if (*row_text(&grade, "grader_output"))
            write_text(out, "Grader output", row_span(&grade, "grader_output"));
        html(out, "</details>\n");
    }
}

static void write_try(FILE *out, const struct rows *try, bool last)
{
    long long trial = row_integer(try, "trial"), number = row_integer(try, "try");
    if (last) {
        html(out, "<section class=\"try\">\n<h2>Transcript</h2>\n");
    } else {
        html(out, "<section class=\"try\">\n<h2>Earlier try %lld ", number);
        part_result(out, try);
        html(out, "</h2>\n<div class=\"facts\">");
        write_facts(out, "Result", try, result_facts);
        html(out, "</div>\n");
    }
    transcript_write(out, try->source, trial, number);
    if (row_has(try, "submission"))
        write_text(out, "Submission", row_span(try, "submission"));
    if (*row_text(try, "grader_output"))
        write_text(out, "Grader output", row_span(try, "grader_output"));
    write_past_grades(out, try->source, trial, number);
    write_files(out, try->source, trial, number);
    html(out, "</section>\n");
}

void trial_page_write(FILE *out, const struct rows *trial)
{
    write_header(out, trial);
    write_goals(out, trial);
    write_findings(out, trial);
    write_footprint(out, trial);
    scoped(rows) struct rows try = rows_of_try(
        trial->source, "SELECT * FROM tries WHERE trial = :trial ORDER BY try DESC", row_integer(trial, "id"), 0);
    while (rows_next(&try))
        write_try(out, &try, row_integer(&try, "try") == row_integer(trial, "tries"));
    frame_end(out, PAGE_TRIAL);
}
