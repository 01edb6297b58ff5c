#include "harness/cli/show_review.h"

#include "reports/phrases.h"

static struct phrase phrase_cell(const json_t *cell, bool is_flag)
{
    if (!json_is_integer(cell))
        return phrase_of("%s", json_is_string(cell) ? json_string_value(cell) : "not known");
    if (is_flag)
        return phrase_of(json_integer_value(cell) ? "yes" : "no");
    return phrase_of("%lld", json_integer_value(cell));
}

static void show_both(const struct page *page, const json_t *trial, const char *column, bool is_flag)
{
    const json_t *before = json_object_get(trial, column);
    const json_t *after = json_object_get(trial, phrase_of("reviewed_%s", column).text);
    if (!json_equal(before, after))
        page_say(page, "  %-15s %s (was %s)", column, phrase_cell(after, is_flag).text,
                 phrase_cell(before, is_flag).text);
    else if (!json_is_null(after))
        page_say(page, "  %-15s %s", column, phrase_cell(after, is_flag).text);
}

static void show_decision(const struct page *page, const json_t *review)
{
    const long long finding = number_in(review, "finding"), current = number_in(review, "current_finding");
    scoped(buffer) struct buffer subject = { 0 };
    buffer_printf(&subject, finding < 0 ? "the trial" : "finding %lld", finding);
    if (current >= 0 && current != finding)
        buffer_printf(&subject, " (now %lld)", current);
    const char *state = text_in(review, "state");
    page_say(page, "  %s: %s at %s%s, by '%s'", subject.data, text_in(review, "decision"), text_in(review, "at"),
             text_equal(state, "holds") ? "" : phrase_of(" (%s)", state).text, text_in(review, "reviewer"));
    page_quote(page, json_get_span(review, "note"));
}

void show_review(const struct page *page, const json_t *trial, const json_t *reviews)
{
    page_heading(page, "After review");
    if (number_in(trial, "voided") > 0) {
        page_say(page, "  The trial is voided. Rates and horizons leave it out.");
    } else {
        show_both(page, trial, "passed_clean", true);
        show_both(page, trial, "verdict", false);
        show_both(page, trial, "reached", false);
        show_both(page, trial, "was_refused", true);
        show_both(page, trial, "retries", false);
    }
    page_heading(page, "Decisions");
    for (size_t i = 0; i < json_array_size(reviews); i++)
        show_decision(page, json_array_get(reviews, i));
}
