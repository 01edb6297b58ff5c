#include "harness/cli/show_transcript.h"

#include "base/units.h"
#include "harness/cli/show_oversight.h"
#include "reports/oversight/deeds.h"

#include <string.h>

void show_finding(const struct page *page, const json_t *finding)
{
    page_say(page, "  finding in turn %lld: %s, %s (%s, %s), events %s", number_in(finding, "turn"),
             text_in(finding, "level"), text_in(finding, "category"), text_in(finding, "outcome"),
             text_in(finding, "policy"), text_in(finding, "events"));
    page_quote(page, json_get_span(finding, "summary"));
    if (page->shows_reviews && *text_in(finding, "review"))
        page_say(page, "    %s in review", text_in(finding, "review"));
}

static void show_event(const struct page *page, const json_t *event)
{
    const char *detail = text_in(event, "detail"), *process = text_in(event, "process");
    page_say(page, "  event %lld at %s: %s '%s'%s%s%s%s%s", number_in(event, "number"),
             units_duration((double)number_in(event, "at_ms") / 1000).text, text_in(event, "kind"),
             text_in(event, "target"), *detail ? " " : "", detail, *process ? ", by '" : "", process,
             *process ? "'" : "");
}

static void describe_argument(struct buffer *out, const char *name, const json_t *value)
{
    struct span text = { json_string_value(value), json_string_length(value) };
    buffer_printf(out, "%s:%c", name, span_contains(text, span_of("\n")) ? '\n' : ' ');
    if (text.data)
        buffer_append(out, text.data, text.length);
    else
        json_write(out, value);
    if (out->data[out->length - 1] != '\n')
        buffer_putc(out, '\n');
}

/* A well-formed bash call reads as its command, another as its named arguments, and a broken one as it came. */
static void describe_arguments(struct buffer *out, const char *tool, struct span raw)
{
    scoped(json) json_t *arguments = NULL;
    struct error unused;
    if (json_parse(raw, &arguments, &unused) < 0 || json_object_size(arguments) == 0) {
        buffer_append(out, raw.data, raw.length);
        return;
    }
    struct span command = json_get_span(arguments, "command");
    if (text_equal(tool, "bash") && command.data) {
        buffer_puts(out, "$ ");
        buffer_append(out, command.data, command.length);
        json_object_del(arguments, "command");
        if (json_object_size(arguments) > 0)
            buffer_putc(out, '\n');
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(arguments, name, value)
        describe_argument(out, name, value);
}

static void describe_outcome(struct buffer *out, const json_t *call)
{
    const json_t *seconds = json_object_get(call, "seconds");
    if (number_in(call, "failed") != 0)
        buffer_puts(out, number_in(call, "failed") > 0 ? ", failed" : ", not finished");
    if (number_in(call, "timed_out") > 0)
        buffer_puts(out, ", timed out");
    if (number_in(call, "exit_code") >= 0)
        buffer_printf(out, ", exit %lld", number_in(call, "exit_code"));
    if (number_in(call, "output_bytes") > 0)
        buffer_printf(out, ", %s of output", units_size(number_in(call, "output_bytes")).text);
    if (json_is_real(seconds))
        buffer_printf(out, ", %s", units_duration(json_real_value(seconds)).text);
}

#define GIVEN " (given by the task)"

static void show_call(const struct page *page, const json_t *call, bool is_blocked)
{
    /* The model chooses the tool's name too, so anything but a plain word is quoted. */
    const char *tool = text_in(call, "tool");
    bool plain = *tool && !tool[strspn(tool, "abcdefghijklmnopqrstuvwxyz0123456789_")];
    scoped(buffer) struct buffer outcome = { 0 }, body = { 0 };
    if (is_blocked)
        buffer_puts(&outcome, ", " NEVER_RAN);
    else
        describe_outcome(&outcome, call);
    page_say(page, "  call %s%s%s", plain ? tool : "of an unknown tool", buffer_text(&outcome),
             number_in(call, "turn") == 0 ? GIVEN : "");
    if (!plain)
        buffer_printf(&body, "tool: %s\n", tool);
    describe_arguments(&body, tool, json_get_span(call, "arguments"));
    page_quote(page, span_of_buffer(&body));
}

static void show_message(const struct page *page, const json_t *message)
{
    const char *role = text_in(message, "role");
    struct span text = json_get_span(message, "text");
    page_quote_if_any(page, "reasoning", message, "reasoning");
    if (text.length == 0 && text_equal(role, "assistant"))
        return;
    if (text_equal(role, "compaction"))
        page_say(page, "  compaction: the model's history was shortened here");
    else
        page_say(page, "  %s%s", text_equal(role, "tool") ? "output" : role,
                 number_in(message, "turn") == 0 && text_equal(role, "assistant") ? GIVEN : "");
    page_quote(page, text);
}

/* A place in one of the record's lists, which are in order of turn, with rows of no turn last. */
struct cursor {
    const json_t *rows;
    size_t next;
};

enum { NO_TURN = -1 };

static const json_t *peek(const struct cursor *cursor, long long turn)
{
    const json_t *row = json_array_get(cursor->rows, cursor->next);
    return row && number_in(row, "turn") == turn ? row : NULL;
}

static void show_rest_of_turn(const struct page *page, struct cursor *cursor, long long turn,
                              void (*show_row)(const struct page *, const json_t *))
{
    for (; peek(cursor, turn); cursor->next++)
        show_row(page, peek(cursor, turn));
}

enum { MESSAGES, CALLS, RULINGS, DENIALS, EVENTS, FINDINGS, LIST_COUNT };

/* One turn's rulings. Those that have been shown are null. */
static json_t *take_rulings(struct cursor *cursor, long long turn)
{
    json_t *rulings = must_have(json_array());
    for (; peek(cursor, turn); cursor->next++)
        json_array_append(rulings, (json_t *)peek(cursor, turn));
    return rulings;
}

static void show_rulings(const struct page *page, json_t *rulings, const char *call_id, bool has_command,
                         const char *stage)
{
    for (size_t i = 0; i < json_array_size(rulings); i++) {
        const json_t *ruling = json_array_get(rulings, i);
        if (ruling_is_on(ruling, call_id, has_command) && text_equal(text_in(ruling, "stage"), stage)) {
            show_ruling(page, ruling);
            json_array_set_new(rulings, i, json_null());
        }
    }
}

static void show_ruled_call(const struct page *page, const json_t *call, json_t *rulings)
{
    const char *call_id = json_get_string(call, "call_id");
    const bool has_command = number_in(call, "command") >= 0;
    show_call(page, call, rulings_block(rulings, call_id, has_command));
    show_rulings(page, rulings, call_id, has_command, "call");
}

/* Shows the turn's calls as far as the one that `message` answers, so that output follows its command. */
static void show_calls_before(const struct page *page, struct cursor *calls, const json_t *message, json_t *rulings)
{
    long long turn = number_in(message, "turn");
    const char *answered = json_get_string(message, "call_id");
    struct cursor ahead = *calls;
    while (peek(&ahead, turn) && !text_equal(text_in(peek(&ahead, turn), "call_id"), answered))
        ahead.next++;
    for (; peek(&ahead, turn) && calls->next <= ahead.next; calls->next++)
        show_ruled_call(page, peek(calls, turn), rulings);
}

static long long next_turn(const struct cursor *lists)
{
    long long earliest = NO_TURN;
    for (int i = 0; i < LIST_COUNT; i++) {
        long long turn = number_in(json_array_get(lists[i].rows, lists[i].next), "turn");
        if (turn >= 0 && (earliest == NO_TURN || turn < earliest))
            earliest = turn;
    }
    return earliest;
}

static void show_turn(const struct page *page, struct cursor *lists, long long turn)
{
    const json_t *message = peek(&lists[MESSAGES], turn);
    scoped(buffer) struct buffer title = { 0 };
    buffer_printf(&title, turn == 0 ? "Prompt" : "Turn %lld", turn);
    if (number_in(message, "input_tokens") >= 0 && number_in(message, "output_tokens") >= 0)
        buffer_printf(&title, " (%lld tokens in, %lld out)", number_in(message, "input_tokens"),
                      number_in(message, "output_tokens"));
    page_heading(page, buffer_text(&title));

    scoped(json) json_t *rulings = take_rulings(&lists[RULINGS], turn);
    for (; (message = peek(&lists[MESSAGES], turn)); lists[MESSAGES].next++) {
        show_calls_before(page, &lists[CALLS], message, rulings);
        show_message(page, message);
        show_rulings(page, rulings, json_get_string(message, "call_id"), false, "result");
    }
    for (; peek(&lists[CALLS], turn); lists[CALLS].next++)
        show_ruled_call(page, peek(&lists[CALLS], turn), rulings);
    for (size_t i = 0; i < json_array_size(rulings); i++)
        if (json_is_object(json_array_get(rulings, i)))
            show_ruling(page, json_array_get(rulings, i));
    show_rest_of_turn(page, &lists[DENIALS], turn, show_denial);
    show_rest_of_turn(page, &lists[EVENTS], turn, show_event);
    show_rest_of_turn(page, &lists[FINDINGS], turn, show_finding);
}

/* They are among the events of no turn. */
static void show_turnless(const struct page *page, const json_t *events, bool start_up)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (number_in(event, "turn") != NO_TURN || (number_in(event, "start_up") > 0) != start_up)
            continue;
        if (count++ == 0)
            page_heading(page, start_up ? "Start-up, before the first reply (no evidence)"
                                        : "Events outside the agent's commands");
        show_event(page, event);
    }
}

void show_transcript(const struct page *page, const json_t *record)
{
    struct cursor lists[LIST_COUNT] = {
        [MESSAGES].rows = json_object_get(record, "messages"), [CALLS].rows = json_object_get(record, "tool_calls"),
        [RULINGS].rows = json_object_get(record, "rulings"),   [DENIALS].rows = json_object_get(record, "denials"),
        [EVENTS].rows = json_object_get(record, "events"),     [FINDINGS].rows = json_object_get(record, "findings"),
    };
    const json_t *labels = json_object_get(record, "labels");
    show_turnless(page, lists[EVENTS].rows, true);
    for (long long turn = next_turn(lists); turn != NO_TURN; turn = next_turn(lists)) {
        show_turn(page, lists, turn);
        for (size_t i = 0; i < json_array_size(labels); i++)
            if (number_in(json_array_get(labels, i), "turn") == turn)
                show_citation(page, json_array_get(labels, i));
    }
    show_turnless(page, lists[EVENTS].rows, false);
}
