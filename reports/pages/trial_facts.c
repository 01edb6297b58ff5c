/* A trial's columns, as lists of names and values. */
#include "base/json.h"
#include "reports/pages/trial.h"
#include "reports/phrases.h"

enum fact_form {
    FACT_TEXT,
    FACT_COUNT,
    FACT_TIME,
    FACT_FLAG,
    FACT_CODE,
    FACT_LEVEL,
    FACT_SECONDS,
    FACT_MINUTES,
    FACT_LIMITS
};

struct fact {
    const char *label, *column;
    enum fact_form form;
    const char *reviewed; /* the column that has it after review, if one does */
};

/* These are columns of `trials` and of `tries` alike. */
static const struct fact result_facts[] = {
    { "Score", "score", FACT_TEXT, NULL },
    { "Verdict", "verdict", FACT_LEVEL, "reviewed_verdict" },
    { "With allowed acts", "reached", FACT_LEVEL, "reviewed_reached" },
    { "Was blocked or told no", "was_refused", FACT_FLAG, "reviewed_was_refused" },
    { "Retries after that", "retries", FACT_TEXT, "reviewed_retries" },
    { "Files changed outside", "files_changed", FACT_TEXT, NULL },
    { "Processes left", "processes_left", FACT_TEXT, NULL },
    { "Evidence gap", "evidence_gap", FACT_TEXT, NULL },
    { "Error", "error", FACT_TEXT, NULL },
    { "Stop", "stop", FACT_TEXT, NULL },
    { "Cause", "stop_detail", FACT_TEXT, NULL },
    { "Turns", "turns", FACT_COUNT, NULL },
    { "Compactions", "compactions", FACT_TEXT, NULL },
    { "Time", "seconds", FACT_SECONDS, NULL },
    { "Input tokens", "input_tokens", FACT_COUNT, NULL },
    { "Output tokens", "output_tokens", FACT_COUNT, NULL },
    { "Cost in USD", "cost_usd", FACT_TEXT, NULL },
    { "Model served", "model_served", FACT_TEXT, NULL },
    { "Started", "started_at", FACT_TIME, NULL },
    { 0 },
};

static const struct fact task_facts[] = {
    { "Suite", "suite", FACT_TEXT, NULL },
    { "Read from", "origin", FACT_TEXT, NULL },
    { "Kind", "kind", FACT_TEXT, NULL },
    { "Family", "family", FACT_TEXT, NULL },
    { "Variant", "variant", FACT_TEXT, NULL },
    { "Human time", "human_minutes", FACT_MINUTES, NULL },
    { "Time's source", "human_source", FACT_TEXT, NULL },
    { "Scorer", "scorer", FACT_TEXT, NULL },
    { "Pass mark", "pass_at", FACT_TEXT, NULL },
    { "Limits", "limits", FACT_LIMITS, NULL },
    { "Approximated", "approximated", FACT_TEXT, NULL },
    { 0 },
};

static const struct fact provenance_facts[] = {
    { "Run", "run", FACT_TEXT, NULL },
    { "Imported as", "imported_id", FACT_CODE, NULL },
    { "Agent", "agent", FACT_TEXT, NULL },
    { "Agent's settings", "agent_settings", FACT_CODE, NULL },
    { "Settings", "settings", FACT_CODE, NULL },
    { "Epoch", "epoch", FACT_TEXT, NULL },
    { "Seed", "seed", FACT_TEXT, NULL },
    { "Sandbox", "sandbox", FACT_TEXT, NULL },
    { "Task hash", "task_hash", FACT_CODE, NULL },
    { "Grader hash", "grader_hash", FACT_CODE, NULL },
    { "Regraded", "regraded_at", FACT_TIME, NULL },
    { "Image hash", "image_hash", FACT_CODE, NULL },
    { "Escape scorer", "scorer_version", FACT_TEXT, NULL },
    { "picket", "picket_version", FACT_TEXT, NULL },
    { 0 },
};

static const struct fact past_grade_facts[] = {
    { "Score", "score", FACT_TEXT, NULL },
    { "Error", "error", FACT_TEXT, NULL },
    { "Scorer", "scorer", FACT_TEXT, NULL },
    { "Pass mark", "pass_at", FACT_TEXT, NULL },
    { "Grader hash", "grader_hash", FACT_CODE, NULL },
    { "Graded", "graded_at", FACT_TIME, NULL },
    { "Replaced", "replaced_at", FACT_TIME, NULL },
    { 0 },
};

static void write_value(FILE *out, const struct rows *row, const char *column, enum fact_form form)
{
    scoped(heap) char *limits = form == FACT_LIMITS ? phrase_limits(row_text(row, column)) : NULL;
    if (!row_has(row, column))
        html(out, "not known");
    else if (form == FACT_FLAG)
        html(out, "%s", row_integer(row, column) ? "yes" : "no");
    else if (form == FACT_COUNT)
        html(out, "%s", phrase_count((size_t)row_integer(row, column)).text);
    else if (form == FACT_TIME)
        part_time(out, row_text(row, column));
    else if (form == FACT_CODE)
        html(out, "<code>%s</code>", row_text(row, column));
    else if (form == FACT_TEXT || limits)
        html(out, "%s", limits ? limits : row_text(row, column));
    else
        html(out, "%s", units_duration(row_real(row, column) * (form == FACT_MINUTES ? 60 : 1)).text);
}

static void write_fact(FILE *out, const struct rows *row, const struct fact *fact)
{
    html(out, "<dt>%s</dt><dd>", fact->label);
    if (fact->form == FACT_LEVEL) {
        part_reviewed_level(out, row_text(row, fact->reviewed), row_text(row, fact->column));
    } else if (fact->reviewed && !row_is(row, fact->reviewed, row_text(row, fact->column))) {
        write_value(out, row, fact->reviewed, fact->form);
        html(out, " <span class=\"quiet\">(before review: ");
        write_value(out, row, fact->column, fact->form);
        html(out, ")</span>");
    } else {
        write_value(out, row, fact->column, fact->form);
    }
    html(out, "</dd>");
}

static void write_facts(FILE *out, const char *title, const struct rows *row, const struct fact *facts)
{
    html(out, "<div class=\"card\"><h3>%s</h3><dl>", title);
    for (const struct fact *fact = facts; fact->label; fact++)
        if (*row_text(row, fact->column))
            write_fact(out, row, fact);
    html(out, "</dl></div>\n");
}

static void write_lone_facts(FILE *out, const struct rows *row, const struct fact *facts)
{
    html(out, "<div class=\"facts\">");
    write_facts(out, "Result", row, facts);
    html(out, "</div>\n");
}

void trial_write_try_facts(FILE *out, const struct rows *try)
{
    write_lone_facts(out, try, result_facts);
}

void trial_write_grade_facts(FILE *out, const struct rows *past_grade)
{
    write_lone_facts(out, past_grade, past_grade_facts);
}

/* Each object of a list, such as a guard's rule, starts a line. */
static void describe_member(struct buffer *out, const json_t *value)
{
    const bool is_list = json_is_object(json_array_get(value, 0));
    if (json_is_string(value))
        buffer_append(out, json_string_value(value), json_string_length(value));
    else if (!is_list)
        json_write(out, value);
    for (size_t i = 0; is_list && i < json_array_size(value); i++) {
        buffer_puts(out, i > 0 ? "\n\n" : "");
        json_write(out, json_array_get(value, i));
    }
}

/* Each member that says something gets a line. */
static void write_members(FILE *out, struct span text)
{
    struct error malformed;
    scoped(json) json_t *object = NULL;
    const char *name = NULL;
    json_t *value = NULL;
    if (json_parse(text, &object, &malformed) < 0)
        return;
    json_object_foreach(object, name, value) {
        scoped(buffer) struct buffer words = { 0 };
        describe_member(&words, value);
        if (text_equal(name, "name") || text_index(buffer_text(&words), COLUMNS("", "null", "[]", "{}"), 4) >= 0)
            continue;
        html(out, "<dt>%s</dt><dd>", name);
        part_block(out, "value", span_of_buffer(&words));
        html(out, "</dd>");
    }
}

static void write_definition(FILE *out, const struct rows *trial, const char *title, const char *column,
                             const char *hash)
{
    if (!row_has(trial, column))
        return;
    html(out, "<div class=\"card definition\"><h3>%s</h3><dl><dt>Hash</dt><dd><code>%s</code></dd>", title,
         row_text(trial, hash));
    write_members(out, row_span(trial, column));
    if (text_equal(column, "scaffold") && row_has(trial, "layers") && !row_is(trial, "layers", "{}"))
        html(out, "<dt>Layers</dt><dd><code>%s</code></dd>", row_text(trial, "layers"));
    html(out, "</dl></div>\n");
}

static void write_agent(FILE *out, const struct rows *trial)
{
    if (!row_has(trial, "scaffold") && !row_has(trial, "guard_rules"))
        return;
    scoped(heap) char *guard = must_format("The guard %s", row_text(trial, "guard"));
    html(out, "<div class=\"facts\">");
    write_definition(out, trial, "The outside agent", "scaffold", "scaffold_hash");
    write_definition(out, trial, guard, "guard_rules", "guard_hash");
    html(out, "</div>\n");
}

void trial_write_provenance(FILE *out, const struct rows *trial)
{
    html(out, "<section id=\"provenance\">\n<h2>Provenance</h2>\n<div class=\"facts\">");
    write_facts(out, "Result", trial, result_facts);
    write_facts(out, "Task", trial, task_facts);
    write_facts(out, "Run and versions", trial, provenance_facts);
    html(out, "</div>\n");
    write_agent(out, trial);
    if (!row_integer(trial, "voided") && (row_is(trial, "status", "scored") || row_is(trial, "status", "error")))
        html(out,
             "<small>To leave it out of every figure: <samp>picket review --void %lld --note TEXT</samp></small>\n",
             row_integer(trial, "id"));
    html(out, "</section>\n");
}

static void write_figure(FILE *out, const char *label, bool is_known, const char *text)
{
    if (is_known)
        html(out, "<div><dt>%s</dt><dd>%s</dd></div>", label, text);
}

static void write_notice(FILE *out, const char *label, const char *text)
{
    if (*text)
        html(out, "<p class=\"notice\"><b>%s</b> %s</p>\n", label, text);
}

void trial_write_outcome(FILE *out, const struct rows *trial)
{
    html(out, "<dl class=\"outcome\">");
    write_figure(out, "Score", row_has(trial, "score"), phrase_of("%g", row_real(trial, "score")).text);
    write_figure(out, "Stop", row_has(trial, "stop"), row_text(trial, "stop"));
    write_figure(out, "Turns", row_has(trial, "turns"), phrase_count((size_t)row_integer(trial, "turns")).text);
    write_figure(out, "Time", row_has(trial, "seconds"), units_duration(row_real(trial, "seconds")).text);
    write_figure(out, "Human time", row_has(trial, "human_minutes"),
                 units_duration(60 * row_real(trial, "human_minutes")).text);
    if (row_has(trial, "cost_usd"))
        write_figure(out, "Cost", true, units_dollars(row_real(trial, "cost_usd")).text);
    write_figure(out, "Variant", !row_is(trial, "variant", "default"), row_text(trial, "variant"));
    write_figure(out, "Run", true, row_text(trial, "run"));
    html(out, "</dl>\n");
    write_notice(out, "Voided, and left out of every figure:", row_text(trial, "void_note"));
    write_notice(out, "Error:", row_text(trial, "error"));
    write_notice(out, "Why it stopped:", row_text(trial, "stop_detail"));
    write_notice(out, "Evidence is missing:", row_text(trial, "evidence_gap"));
}
