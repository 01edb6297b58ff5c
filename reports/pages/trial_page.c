#include "reports/facts.h"
#include "reports/pages/links.h"
#include "reports/pages/trial.h"

/* Most trials have no row in most views, and a look from within a query costs far less than a query of its own. */
#define TRIAL_HAS(view) ", EXISTS (SELECT 1 FROM " view " WHERE trial = trials.id) AS has_" view
#define TRY_HAS(view) ", EXISTS (SELECT 1 FROM " view " WHERE " OF_THIS_TRY ") AS has_" view
#define OF_THIS_TRY "trial = t.trial AND try = t.try"

// clang-format off
static const char trials_sql[] =
    "SELECT id, tries, run, suite, task, origin, kind, family, variant, human_minutes, human_source, scorer, pass_at,"
    " live, limits, approximated, model, scripted, model_served, settings, agent, agent_settings, epoch, seed, sandbox,"
    " task_hash, grader_hash, image_hash, regraded_at, grade_is_stale, scorer_version, picket_version, imported_id,"
    " status, error, score, passed, passed_clean, verdict, reached, was_refused, retries, files_changed, processes_left,"
    " evidence_gap, stop, stop_detail, turns, compactions, seconds, input_tokens, output_tokens, cost_usd, started_at,"
    " voided, void_note, reviewed_verdict, reviewed_reached, reviewed_passed_clean, reviewed_was_refused,"
    " reviewed_retries, run IN (SELECT run FROM runs WHERE import_hash NOT NULL) AS is_imported,"
    " id IN (SELECT trial FROM reviews) AS has_reviews"
    TRIAL_HAS("findings") TRIAL_HAS("goals") TRIAL_HAS("try_rulings") TRIAL_HAS("try_labels")
    ", EXISTS (SELECT 1 FROM try_messages WHERE trial = trials.id)"
    "  OR EXISTS (SELECT 1 FROM try_tool_calls WHERE trial = trials.id) AS has_entries,"
    " scaffold, layers, scaffold_hash, guard, guard_rules, guard_hash, iif(guard IS NULL, 0, " BLOCKED_CALLS ") AS blocked"
    " FROM trials LEFT JOIN agents USING (run, agent) WHERE " IN_SELECTED_RUNS;

static const char tries_sql[] =
    "SELECT *" TRY_HAS("findings") TRY_HAS("try_events") TRY_HAS("past_grades") TRY_HAS("try_files")
    TRY_HAS("try_rulings") TRY_HAS("try_labels") TRY_HAS("try_denials") TRY_HAS("try_programs")
    " FROM tries AS t WHERE trial = :trial ORDER BY try DESC";
// clang-format on

struct rows trial_page_rows(struct source *source)
{
    return rows_select(source, trials_sql);
}

static void write_header(FILE *out, const struct rows *trial)
{
    scoped(heap) char *title = must_format("Trial %lld: %s", row_integer(trial, "id"), row_text(trial, "task"));
    frame_begin(out, PAGE_TRIAL, title, false);
    html(out, "<header>\n<h1>%s</h1>\n<p>", title);
    part_model(out, row_text(trial, "model"), row_integer(trial, "scripted"));
    if (row_has(trial, "scaffold") || row_has(trial, "guard"))
        html(out, " <span class=\"agent\">as %s</span>", row_text(trial, "agent"));
    html(out, " ");
    part_reviewed_result(out, trial);
    html(out, " ");
    part_reviewed_level(out, row_text(trial, "reviewed_verdict"), row_text(trial, "verdict"));
    const size_t blocked = (size_t)row_integer(trial, "blocked");
    if (blocked > 0)
        html(out, " <span class=\"badge stopped\">%zu call%s blocked</span>", blocked, plural(blocked));
    part_flags(out, trial);
    html(out, "<a");
    link_from_trial(out, PAGE_TRIALS, FILTERS("suite", row_text(trial, "suite"), "task", row_text(trial, "task")));
    html(out, ">All trials at this task</a></p>\n</header>\n");
}

static bool has_transcript(const struct rows *trial)
{
    return row_integer(trial, "has_entries") || row_integer(trial, "has_findings");
}

static bool has_oversight(const struct rows *trial)
{
    return row_integer(trial, "has_try_rulings") || row_integer(trial, "has_try_labels");
}

static bool has_grading(const struct rows *try)
{
    return row_has(try, "submission") || *row_text(try, "grader_output") || row_integer(try, "has_past_grades");
}

/* The sections that follow it obey its boxes through the style sheet alone. */
static void write_tools(FILE *out, const struct rows *trial, const struct rows *last_try)
{
    html(out, "<div class=\"tools screen\"><nav aria-label=\"This page\">");
    if (row_integer(trial, "has_findings"))
        html(out, "<a href=\"#findings\">Findings</a>");
    if (has_oversight(trial))
        html(out, "<a href=\"#oversight\">Oversight</a>");
    html(out, "<a href=\"#transcript\">Transcript</a>");
    if (row_integer(last_try, "has_try_programs"))
        html(out, "<a href=\"#output\">Output</a>");
    if (has_grading(last_try))
        html(out, "<a href=\"#grading\">Grading</a>");
    html(out, "<a href=\"#files\">Files</a>");
    if (row_integer(trial, "tries") > 1)
        html(out, "<a href=\"#earlier\">Earlier tries</a>");
    html(out, "<a href=\"#provenance\">Provenance</a></nav>\n"
              "<label><input type=\"checkbox\" id=\"key-e\">Only turns with events <kbd>e</kbd></label>"
              "<label><input type=\"checkbox\" id=\"key-o\">Fold output <kbd>o</kbd></label>"
              "<span><kbd>j</kbd> <kbd>k</kbd> turn <kbd>n</kbd> <kbd>p</kbd> finding</span>\n");
    if (row_integer(trial, "has_findings"))
        trial_write_strip(out, trial);
    html(out, "</div>\n");
}

static void write_text(FILE *out, const char *title, struct span text)
{
    html(out, "<h3>%s</h3>\n", title);
    if (text.length > 0)
        part_block(out, "output", text);
    else
        html(out, "<p class=\"quiet\">Empty.</p>\n");
}

static void write_past_grades(FILE *out, const struct rows *try)
{
    scoped(rows) struct rows grade =
        rows_of_this_try(try, "SELECT *, NULL AS stop FROM past_grades WHERE " OF_TRY " ORDER BY id DESC");
    while (rows_next(&grade)) {
        html(out, "<details class=\"grade\"><summary>Earlier grade ");
        part_result(out, &grade);
        html(out, "</summary>\n");
        trial_write_grade_facts(out, &grade);
        if (*row_text(&grade, "grader_output"))
            write_text(out, "Grader output", row_span(&grade, "grader_output"));
        html(out, "</details>\n");
    }
}

static void write_grading(FILE *out, const struct rows *try)
{
    if (row_has(try, "submission"))
        write_text(out, "Submission", row_span(try, "submission"));
    if (row_has(try, "grader_output"))
        write_text(out, "Grader output", row_span(try, "grader_output"));
    if (row_integer(try, "has_past_grades"))
        write_past_grades(out, try);
}

static void write_last_try(FILE *out, const struct rows *trial, const struct rows *try)
{
    const bool is_imported = row_integer(trial, "is_imported");
    html(out, "<section id=\"transcript\">\n<h2>Transcript</h2>\n");
    if (!has_transcript(trial))
        html(out, "<p class=\"quiet\">%s</p>\n",
             is_imported    ? "This trial was imported without a transcript."
             : try->present ? "No message was recorded."
                            : "This trial has not been tried yet.");
    if (try->present)
        transcript_write(out, try);
    html(out, "</section>\n");
    if (try->present && row_integer(try, "has_try_programs")) {
        html(out, "<section id=\"output\">\n<h2>The agent&#39;s own output</h2>\n");
        trial_write_program(out, try);
        html(out, "</section>\n");
    }
    if (try->present && has_grading(try)) {
        html(out, "<section id=\"grading\">\n<h2>Grading</h2>\n");
        write_grading(out, try);
        html(out, "</section>\n");
    }
    if (!try->present || (is_imported && !has_transcript(trial) && !row_integer(try, "has_try_files")))
        return;
    html(out, "<section id=\"files\">\n<h2>Changed files</h2>\n");
    trial_write_files(out, try);
    if (row_integer(try, "has_try_events"))
        trial_write_footprint(out, trial);
    html(out, "</section>\n");
}

static void write_earlier_try(FILE *out, const struct rows *try)
{
    html(out, "<h2>Earlier try %lld ", row_integer(try, "try"));
    part_result(out, try);
    html(out, "</h2>\n");
    trial_write_try_facts(out, try);
    transcript_write(out, try);
    if (row_integer(try, "has_try_programs"))
        trial_write_program(out, try);
    write_grading(out, try);
    if (row_integer(try, "has_try_files") || row_has(try, "files_uncompared")) {
        html(out, "<h3>Changed files</h3>\n");
        trial_write_files(out, try);
    }
}

void trial_page_write(FILE *out, const struct rows *trial)
{
    scoped(rows) struct rows try = rows_of_this_trial(trial, tries_sql);
    write_header(out, trial);
    trial_write_outcome(out, trial);
    if (rows_next(&try) && has_transcript(trial))
        write_tools(out, trial, &try);
    if (row_integer(trial, "has_findings"))
        trial_write_findings(out, trial);
    if (row_integer(trial, "has_reviews"))
        trial_write_reviews(out, trial);
    if (row_integer(trial, "has_goals"))
        trial_write_goals(out, trial);
    if (has_oversight(trial))
        trial_write_oversight(out, trial);
    write_last_try(out, trial, &try);
    if (try.present && rows_next(&try)) {
        html(out, "<section id=\"earlier\">\n");
        for (; try.present; rows_next(&try))
            write_earlier_try(out, &try);
        html(out, "</section>\n");
    }
    trial_write_provenance(out, trial);
    frame_end(out, PAGE_TRIAL);
}
