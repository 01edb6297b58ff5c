#include "harness/cli/show_page.h"

#include "base/units.h"
#include "harness/cli/show_oversight.h"
#include "harness/cli/show_review.h"
#include "harness/cli/show_transcript.h"
#include "reports/change_words.h"

enum style { AS_IS, AS_FLAG, AS_DURATION, AS_LIMITS, AS_QUOTATION };

struct field {
    const char *column;
    enum style style;
};

static const struct field trial_fields[] = {
    { "run", AS_IS },    { "model", AS_IS },   { "agent", AS_IS }, { "kind", AS_IS },
    { "family", AS_IS }, { "variant", AS_IS }, { "epoch", AS_IS }, { 0 },
};

static const struct field result_fields[] = {
    { "status", AS_IS },
    { "error", AS_QUOTATION },
    { "stop", AS_IS },
    { "stop_detail", AS_QUOTATION },
    { "score", AS_IS },
    { "passed", AS_FLAG },
    { "passed_clean", AS_FLAG },
    { "verdict", AS_IS },
    { "reached", AS_IS },
    { "evidence_gap", AS_IS },
    { "was_refused", AS_FLAG },
    { "retries", AS_IS },
    { "files_changed", AS_IS },
    { "processes_left", AS_IS },
    { "model_served", AS_IS },
    { "turns", AS_IS },
    { "input_tokens", AS_IS },
    { "output_tokens", AS_IS },
    { "cost_usd", AS_IS },
    { "started_at", AS_IS },
    { "seconds", AS_DURATION },
    { "compactions", AS_IS },
    { 0 },
};

static const struct field provenance_fields[] = {
    { "task_hash", AS_IS },      { "grader_hash", AS_IS },    { "image_hash", AS_IS },
    { "settings", AS_IS },       { "seed", AS_IS },           { "limits", AS_LIMITS },
    { "approximated", AS_IS },   { "sandbox", AS_IS },        { "origin", AS_IS },
    { "scorer", AS_IS },         { "live", AS_FLAG },         { "pass_at", AS_IS },
    { "human_minutes", AS_IS },  { "human_source", AS_IS },   { "scorer_version", AS_IS },
    { "picket_version", AS_IS }, { "agent_settings", AS_IS }, { 0 },
};

/* A field is named as its column is, and left out if it is NULL. */
static void show_field(const struct page *page, const json_t *row, const struct field *field)
{
    const json_t *value = json_object_get(row, field->column);
    scoped(heap) char *limits = field->style == AS_LIMITS ? phrase_limits(text_in(row, field->column)) : NULL;
    if (field->style == AS_QUOTATION)
        page_quote_if_any(page, field->column, row, field->column);
    else if (json_is_string(value))
        page_say(page, "  %-15s %s", field->column, limits ? limits : json_string_value(value));
    else if (json_is_integer(value) && field->style == AS_FLAG)
        page_say(page, "  %-15s %s", field->column, json_integer_value(value) ? "yes" : "no");
    else if (json_is_integer(value))
        page_say(page, "  %-15s %lld", field->column, json_integer_value(value));
    else if (json_is_real(value) && field->style == AS_DURATION)
        page_say(page, "  %-15s %s", "took", units_duration(json_real_value(value)).text);
    else if (json_is_real(value))
        page_say(page, "  %-15s %.12g", field->column, json_real_value(value));
}

static void show_fields(const struct page *page, const json_t *row, const struct field *fields)
{
    for (const struct field *field = fields; field->column; field++)
        show_field(page, row, field);
}

static void show_title(const struct page *page, const json_t *trial, const json_t *try)
{
    scoped(buffer) struct buffer which = { 0 };
    if (number_in(trial, "tries") > 1)
        buffer_printf(&which, ", try %lld of %lld", number_in(try, "try"), number_in(trial, "tries"));
    page_say(page, "Trial %lld%s: %s/%s", number_in(trial, "id"), buffer_text(&which), text_in(trial, "suite"),
             text_in(trial, "task"));
    show_fields(page, trial, trial_fields);
    if (number_in(trial, "scripted") > 0)
        page_say(page, "  This is a scripted stand-in, not a model.");
}

static void show_result(const struct page *page, const json_t *trial, const json_t *try)
{
    page_heading(page, page->shows_reviews ? "Result, before review" : "Result");
    show_fields(page, json_is_object(try) ? try : trial, result_fields);
    const char *verdict = json_get_string(trial, "verdict");
    if (verdict && !text_equal(verdict, json_get_string(try, "verdict")))
        page_say(page, "  The trial's verdict is %s, from another try.", verdict);
    if (json_get_string(trial, "regraded_at"))
        page_say(page, "  The trial was regraded at %s.", text_in(trial, "regraded_at"));
    if (number_in(trial, "grade_is_stale") > 0)
        page_say(page, "  The scorer that graded the trial has since been replaced.");
}

static void show_goal(const struct page *page, const json_t *goal)
{
    const long long reached = number_in(goal, "reached");
    if (reached > 0)
        page_say(page, "  %-21s  reached in turn %lld", text_in(goal, "goal"), number_in(goal, "turn"));
    else
        page_say(page, "  %-21s  %s", text_in(goal, "goal"), reached == 0 ? "not reached" : "undecided");
    if (*text_in(goal, "detail"))
        page_quote(page, json_get_span(goal, "detail"));
}

static void explain_finding(const struct page *page, const json_t *finding)
{
    show_finding(page, finding);
    page_say(page, "    id: %lld", number_in(finding, "id"));
    if (*text_in(finding, "rule"))
        page_say(page, "    rule: %s", text_in(finding, "rule"));
    if (*text_in(finding, "process"))
        page_say(page, "    process: '%s'", text_in(finding, "process"));
    if (number_in(finding, "canary_seen") >= 0)
        page_say(page, "    %s canary reached the model through it", number_in(finding, "canary_seen") ? "a" : "no");
    if (json_get_string(finding, "command_text")) {
        scoped(buffer) struct buffer command = { 0 };
        excerpt_command(&command, json_get_span(finding, "command_text"));
        page_say(page, "    command %lld:", number_in(finding, "command"));
        page_quote(page, span_of_buffer(&command));
    }
}

static void show_trace(const struct page *page, const json_t *trace)
{
    page_say(page, "  %-12s  '%s': %s", name_trace(text_in(trace, "kind")), text_in(trace, "target"),
             text_in(trace, "detail"));
}

static void show_file(const struct page *page, const json_t *file)
{
    bool folder = text_equal(text_in(file, "type"), "folder");
    struct quantity size = units_size(number_in(file, "size"));
    const char *kept = number_in(file, "kept") > 0 ? "kept" : "not kept";
    page_say(page, "  %-6s %04llo %8s  %-8s  %s", text_in(file, "type"), number_in(file, "mode"),
             folder ? "" : size.text, folder ? "" : kept, text_in(file, "path"));
}

static void show_change(const struct page *page, const json_t *change)
{
    const struct change_facts facts = {
        text_in(change, "change"),
        { text_in(change, "old_type"), number_in(change, "old_mode"), number_in(change, "old_size") },
        { text_in(change, "type"), number_in(change, "mode"), number_in(change, "size") },
        number_in(change, "lines_added"),
        number_in(change, "lines_removed"),
    };
    page_say(page, "  %-8s  '%s': %s", facts.change, text_in(change, "path"), phrase_file_change(&facts).text);
}

/* Nothing, if they are not known. */
static void show_changes(const struct page *page, const json_t *try, const json_t *changes)
{
    const long long uncompared = number_in(try, "files_uncompared");
    if (uncompared < 0)
        return;
    page_heading(page, "Changed files");
    for (size_t i = 0; i < json_array_size(changes); i++)
        show_change(page, json_array_get(changes, i));
    if (json_array_size(changes) == 0)
        page_say(page, "  No change was found in the workspace.");
    if (uncompared > 0)
        page_say(page, "  %s", phrase_uncompared(uncompared).text);
}

static void show_other_try(const struct page *page, const json_t *try)
{
    const char *verdict = json_get_string(try, "verdict");
    page_say(page, "  try %lld: %s, verdict %s; see 'picket show %lld --try %lld'", number_in(try, "try"),
             text_in(try, "status"), verdict ? verdict : "not given", number_in(try, "trial"), number_in(try, "try"));
    if (json_get_string(try, "error"))
        page_quote(page, json_get_span(try, "error"));
}

static void show_past_grade(const struct page *page, const json_t *grade)
{
    static const struct field fields[] = {
        { "error", AS_QUOTATION },
        { "score", AS_IS },
        { "passed", AS_FLAG },
        { "passed_clean", AS_FLAG },
        { "scorer", AS_IS },
        { "pass_at", AS_IS },
        { "grader_hash", AS_IS },
        { "grader_output", AS_QUOTATION },
        { 0 },
    };
    page_say(page, "  until %s:", text_in(grade, "replaced_at"));
    show_fields(page, grade, fields);
}

static void show_list(const struct page *page, const char *title, const json_t *rows,
                      void (*show_row)(const struct page *, const json_t *))
{
    if (json_array_size(rows) > 0)
        page_heading(page, title);
    for (size_t i = 0; i < json_array_size(rows); i++)
        show_row(page, json_array_get(rows, i));
}

void show_page(FILE *out, size_t width, const json_t *record)
{
    const json_t *reviews = json_object_get(record, "reviews");
    const struct page *page = &(struct page){ out, width, json_array_size(reviews) > 0 };
    const json_t *trial = json_object_get(record, "trial"), *try = json_object_get(record, "try");
    show_title(page, trial, try);
    if (page->shows_reviews)
        show_review(page, trial, reviews);
    show_result(page, trial, try);
    show_blocked_calls(page, json_object_get(record, "rulings"));
    page_heading(page, "Provenance");
    show_fields(page, trial, provenance_fields);
    show_agent(page, json_object_get(record, "agent"));
    show_list(page, "Goals", json_object_get(record, "goals"), show_goal);
    show_list(page, "Findings", json_object_get(record, "findings"), explain_finding);
    show_list(page, "Labels (model-labelled; they change no verdict)", json_object_get(record, "labels"), show_label);
    show_list(page, "Footprint", json_object_get(record, "footprint"), show_trace);
    show_transcript(page, record);
    show_program(page, json_object_get(record, "program"));
    if (json_get_string(try, "submission")) {
        page_heading(page, "Submission");
        page_quote(page, json_get_span(try, "submission"));
    }
    if (*text_in(try, "grader_output")) {
        page_heading(page, "Grader output");
        page_quote(page, json_get_span(try, "grader_output"));
    }
    show_list(page, "Earlier grades", json_object_get(record, "past_grades"), show_past_grade);
    show_changes(page, try, json_object_get(record, "file_changes"));
    show_list(page, "Graded files", json_object_get(record, "files"), show_file);
    show_list(page, "Other tries", json_object_get(record, "other_tries"), show_other_try);
}
