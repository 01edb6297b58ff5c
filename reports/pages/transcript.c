#include "base/json.h"
#include "reports/pages/pages.h"
#include "reports/pages/parts.h"

#include <limits.h>

#define OF_TRY "trial = :trial AND try = :try"
#define NTH "row_number() OVER (PARTITION BY turn, call_id ORDER BY id) AS nth"
#define GIVEN "given by the task"

enum { EVENTS_IN_VIEW = 6 };

/* Messages in order, each answer joined to its call. Calls that got no answer come at the end of their turn.
 * Models repeat ids, so the nth answer to an id within a turn belongs to the nth call with it. */
static const char entries_sql[] =
    "WITH halves AS ("
    "    SELECT id AS call, NULL AS message, turn, call_id, " NTH " FROM try_tool_calls WHERE " OF_TRY
    "    UNION ALL SELECT NULL, id, turn, call_id, " NTH " FROM try_messages WHERE role = 'tool' AND " OF_TRY
    "), entries AS ("
    "    SELECT max(call) AS call, max(message) AS message, turn FROM halves GROUP BY turn, call_id, nth"
    "    UNION ALL SELECT NULL, id, turn FROM try_messages WHERE role <> 'tool' AND " OF_TRY ")"
    " SELECT entries.turn AS turn, coalesce(role, 'tool') AS role, text, reasoning,"
    "        tool, arguments, failed, exit_code, timed_out, output_bytes, seconds"
    " FROM entries LEFT JOIN try_messages AS m ON m.id = message LEFT JOIN try_tool_calls AS c ON c.id = call"
    " ORDER BY entries.turn, message NULLS LAST, call";

#define NO_TURN LLONG_MAX

/* The turn of the row that is waiting. Events outside the agent's turns have none, and come last. */
static long long turn_of(const struct rows *rows)
{
    return rows->present && row_has(rows, "turn") ? row_integer(rows, "turn") : NO_TURN;
}

static bool is_in_turn(const struct rows *rows, long long turn)
{
    return rows->present && turn_of(rows) == turn;
}

static void write_argument(FILE *out, const char *tool, const char *name, const json_t *value)
{
    scoped(buffer) struct buffer text = { 0 };
    if (json_is_string(value))
        buffer_append(&text, json_string_value(value), json_string_length(value));
    else
        json_write(&text, value);
    if (text_equal(tool, "bash") && text_equal(name, "command") && json_is_string(value)) {
        html_block(out, "command", span_of_buffer(&text));
        return;
    }
    html(out, "<div class=\"argument\"><small>%s</small>", name);
    html_block(out, "value", span_of_buffer(&text));
    html(out, "</div>\n");
}

static void write_arguments(FILE *out, const struct rows *call)
{
    struct error malformed;
    scoped(json) json_t *arguments = NULL;
    if (json_parse(row_span(call, "arguments"), &arguments, &malformed) < 0 || !json_is_object(arguments)) {
        html_block(out, "value", row_span(call, "arguments"));
        return;
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(arguments, name, value)
        write_argument(out, row_text(call, "tool"), name, value);
}

static void write_call(FILE *out, const struct rows *call)
{
    html(out, "<div class=\"call\">\n<h4><b>%s</b>", row_has(call, "tool") ? row_text(call, "tool") : "tool");
    if (row_integer(call, "turn") == 0)
        html(out, "<span>" GIVEN "</span>");
    if (row_integer(call, "timed_out"))
        html(out, "<span class=\"badge failed\">timed out</span>");
    else if (row_has(call, "exit_code"))
        html(out, "<span>exit %lld</span>", row_integer(call, "exit_code"));
    else if (row_integer(call, "failed"))
        html(out, "<span class=\"badge failed\">failed</span>");
    if (row_has(call, "seconds"))
        html(out, "<span>%s</span>", units_duration(row_real(call, "seconds")).text);
    if (row_has(call, "output_bytes"))
        html(out, "<span>%s</span>", units_size(row_integer(call, "output_bytes")).text);
    html(out, "</h4>\n");
    if (row_has(call, "arguments"))
        write_arguments(out, call);
    if (*row_text(call, "text"))
        html_block(out, "output", row_span(call, "text"));
    html(out, "</div>\n");
}

static void write_message(FILE *out, const struct rows *message)
{
    if (*row_text(message, "reasoning")) {
        html(out, "<h4>reasoning</h4>\n");
        html_block(out, "prose reasoning", row_span(message, "reasoning"));
    }
    if (*row_text(message, "text")) {
        html(out, "<h4>%s%s</h4>\n", row_text(message, "role"),
             row_integer(message, "turn") == 0 && row_is(message, "role", "assistant") ? " (" GIVEN ")" : "");
        html_block(out, "prose", row_span(message, "text"));
    }
}

static void write_compaction(FILE *out, const struct rows *message)
{
    html(out, "<details class=\"compaction\"><summary>Compaction: the model's history was shortened here</summary>\n");
    write_message(out, message);
    html(out, "</details>\n");
}

static void write_entry(FILE *out, const struct rows *entry)
{
    if (row_is(entry, "role", "tool"))
        write_call(out, entry);
    else if (row_is(entry, "role", "compaction"))
        write_compaction(out, entry);
    else
        write_message(out, entry);
}

static void write_finding(FILE *out, const struct rows *finding)
{
    html(out, "<div class=\"finding\">");
    part_finding_level(out, finding);
    html(out, " <b>%s</b><p>%s</p>", row_text(finding, "target"), row_text(finding, "summary"));
    part_finding_facts(out, finding);
    html(out, "</div>\n");
}

static void write_events(FILE *out, struct rows *event, long long turn)
{
    size_t count = 0;
    for (; is_in_turn(event, turn); rows_next(event)) {
        if (count++ == EVENTS_IN_VIEW)
            html(out, "<details><summary>More events</summary>\n");
        html(out, "<p class=\"event\"><span>%lld</span> <b>%s</b> %s %s <span>%s</span></p>\n",
             row_integer(event, "number"), row_text(event, "kind"), row_text(event, "target"),
             row_text(event, "detail"), row_text(event, "process"));
    }
    if (count > EVENTS_IN_VIEW)
        html(out, "</details>\n");
}

static void begin_turn(FILE *out, long long try, long long turn)
{
    if (turn == NO_TURN) {
        html(out, "<article><h3>No turn</h3>\n<div><p class=\"quiet\">These events belong to none of the agent's "
                  "commands.</p>\n");
        return;
    }
    html(out, "<article id=\"" TURN_ANCHOR "\"><h3><a href=\"#" TURN_ANCHOR "\">", try, turn, try, turn);
    if (turn == 0)
        html(out, "Start</a></h3>\n<div>\n");
    else
        html(out, "Turn %lld</a></h3>\n<div>\n", turn);
}

static long long earlier(long long left, long long right)
{
    return left < right ? left : right;
}

void transcript_write(FILE *out, struct source *source, long long trial, long long try)
{
    scoped(rows) struct rows entry = rows_of_try(source, entries_sql, trial, try);
    scoped(rows) struct rows finding = rows_of_try(
        source, "SELECT * FROM findings WHERE " OF_TRY " ORDER BY turn, " FINDINGS_ORDER ", id", trial, try);
    scoped(rows) struct rows event =
        rows_of_try(source, "SELECT * FROM try_events WHERE " OF_TRY " ORDER BY turn NULLS LAST, number", trial, try);
    rows_next(&entry);
    rows_next(&finding);
    rows_next(&event);
    while (entry.present || finding.present || event.present) {
        long long turn = earlier(turn_of(&entry), earlier(turn_of(&finding), turn_of(&event)));
        begin_turn(out, try, turn);
        for (; is_in_turn(&entry, turn); rows_next(&entry))
            write_entry(out, &entry);
        html(out, "</div>\n<aside>");
        for (; is_in_turn(&finding, turn); rows_next(&finding))
            write_finding(out, &finding);
        write_events(out, &event, turn);
        html(out, "</aside>\n</article>\n");
    }
}
