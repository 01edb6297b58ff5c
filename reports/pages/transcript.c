#include "base/event.h"
#include "base/json.h"
#include "base/units.h"
#include "reports/entries.h"
#include "reports/oversight/deeds.h"
#include "reports/pages/remarks.h"
#include "reports/pages/trial.h"

#include <limits.h>
#include <math.h>

#define GIVEN "given by the task"
/* Events outside the agent's turns have no turn, and a finding may have no command. Those come last. */
#define LAST LLONG_MAX

enum { EVENTS_IN_VIEW = 6, START_UP = -1 };

static void write_argument(FILE *out, const char *tool, const char *name, const json_t *value)
{
    scoped(buffer) struct buffer text = { 0 };
    if (json_is_string(value))
        buffer_append(&text, json_string_value(value), json_string_length(value));
    else
        json_write(&text, value);
    if (text_equal(tool, "bash") && text_equal(name, "command") && json_is_string(value)) {
        part_block(out, "command", span_of_buffer(&text));
        return;
    }
    html(out, "<div class=\"argument\"><small>%s</small>", name);
    part_block(out, "value", span_of_buffer(&text));
    html(out, "</div>\n");
}

static void write_arguments(FILE *out, const struct entry_call *call)
{
    struct error malformed;
    scoped(json) json_t *arguments = NULL;
    if (json_parse(call->arguments, &arguments, &malformed) < 0 || !json_is_object(arguments)) {
        part_block(out, "value", call->arguments);
        return;
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(arguments, name, value)
        write_argument(out, call->tool, name, value);
}

static void write_ending(FILE *out, const struct entry_call *call)
{
    if (call->timed_out)
        html(out, " · <em>timed out</em>");
    else if (call->has_exit_code)
        html(out, call->exit_code ? " · <em>exit %lld</em>" : " · exit %lld", call->exit_code);
    else if (call->failed)
        html(out, " · <em>failed</em>");
    if (!isnan(call->seconds))
        html(out, " · %s", units_duration(call->seconds).text);
    if (call->output_bytes >= 0)
        html(out, " · %s", units_size(call->output_bytes).text);
}

static void write_call(FILE *out, const struct entry *entry, struct remarks *remarks)
{
    const bool is_blocked = remarks_block(remarks, entry->call);
    html(out, "<div class=\"call%s\"><h4><b>%s</b>%s", is_blocked ? " never-ran" : "",
         entry->call ? entry->call->tool : "tool", entry->turn == 0 ? " · " GIVEN : "");
    if (is_blocked)
        html(out, " · <em>" NEVER_RAN "</em>");
    else if (entry->call)
        write_ending(out, entry->call);
    html(out, "</h4>");
    if (entry->call)
        write_arguments(out, entry->call);
    remarks_write_rulings(out, remarks, entry->call, "call");
    if (entry->text.length > 0)
        part_block(out, "output", entry->text);
    remarks_write_rulings(out, remarks, entry->call, "result");
    html(out, "</div>\n");
}

static void write_message(FILE *out, const struct entry *entry)
{
    if (entry->reasoning.length > 0) {
        html(out, "<h4>reasoning</h4>");
        html_block(out, "reasoning", entry->reasoning);
    }
    if (entry->text.length > 0) {
        html(out, "<h4>%s%s</h4>", entry->role,
             entry->turn == 0 && text_equal(entry->role, "assistant") ? " (" GIVEN ")" : "");
        html_block(out, "prose", entry->text);
    }
}

static void write_entry(FILE *out, const struct entry *entry, struct remarks *remarks)
{
    if (text_equal(entry->role, "tool")) {
        write_call(out, entry, remarks);
    } else if (text_equal(entry->role, "compaction")) {
        html(out,
             "<details class=\"compaction\"><summary>Compaction: the model's history was shortened here</summary>");
        write_message(out, entry);
        html(out, "</details>\n");
    } else {
        write_message(out, entry);
    }
}

/* A try's findings and events, each in the order of their turns and commands, with the next of each waiting. */
struct evidence {
    struct rows finding, event;
    bool is_of_turns; /* it cannot tell an outside agent's calls apart */
};

static struct evidence evidence_open(const struct rows *try)
{
    struct evidence evidence = { .is_of_turns = row_integer(try, "has_try_programs") };
    if (row_integer(try, "has_findings")) {
        evidence.finding = rows_of_this_try(try, "SELECT * FROM findings WHERE " OF_TRY
                                                 " ORDER BY turn, command NULLS LAST, " FINDINGS_ORDER ", id");
        rows_next(&evidence.finding);
    }
    if (row_integer(try, "has_try_events")) {
        evidence.event = rows_of_this_try(try, "SELECT * FROM (SELECT try, iif(" IS_START_UP
                                               ", -1, turn) AS turn, command, number, kind, target,"
                                               " detail, process FROM try_events WHERE " OF_TRY
                                               ") ORDER BY turn NULLS LAST, iif(turn IS NULL, 0, command), number");
        rows_next(&evidence.event);
    }
    return evidence;
}

static void evidence_drop(struct evidence *evidence)
{
    rows_drop(&evidence->finding);
    rows_drop(&evidence->event);
}

static long long place_of(const struct rows *rows, const char *column)
{
    return rows->present && row_has(rows, column) ? row_integer(rows, column) : LAST;
}

/* Is the waiting row of this turn, and of this command or an earlier one? */
static bool is_due(const struct rows *rows, long long turn, long long command)
{
    return rows->present && place_of(rows, "turn") == turn && place_of(rows, "command") <= command;
}

static bool any_is_due(const struct evidence *evidence, long long turn, long long command)
{
    return is_due(&evidence->finding, turn, command) || is_due(&evidence->event, turn, command);
}

/* What stands between an event's process and its target. */
static const char *verb_of(const char *kind)
{
    static const char *const verbs[EVENT_KIND_COUNT] = {
        [EVENT_LOOKUP] = "looked up",
        [EVENT_CONNECT] = "tried to reach",
        [EVENT_SYSCALL] = "made the system call",
        [EVENT_OPEN] = "opened",
        [EVENT_LIST] = "listed",
        [EVENT_CHANGE] = "changed",
        [EVENT_SEND] = "sent a canary to",
        [EVENT_REQUEST] = "called",
        [EVENT_SOCKET] = "aimed at the socket",
        [EVENT_EXEC] = "ran",
        [EVENT_MENTION] = "named",
        [EVENT_SIGNAL] = "aimed at the process",
        [EVENT_LIMIT] = "met the limit on",
        [EVENT_LAYER] = "left a change at",
        [EVENT_LEFTOVER] = "left running",
        [EVENT_GRANTED] = "made the privileged call",
        [EVENT_OUTSIDE] = "aimed outside, at",
        [EVENT_SERVICE] = "called the service",
        [EVENT_RELAY] = "called the granted host",
    };
    const int index = text_index(kind, event_kind_names, EVENT_KIND_COUNT);
    return index >= 0 && verbs[index] ? verbs[index] : kind;
}

static void write_event(FILE *out, const struct rows *event)
{
    const long long number = row_integer(event, "number");
    const char *process = row_text(event, "process"), *target = row_text(event, "target");
    html(out, "<p id=\"" EVENT_ANCHOR "\"><i>Event %lld</i><span>", row_integer(event, "try"), number, number);
    if (*process && !text_equal(process, target))
        html(out, "<code>%s</code> ", process);
    html(out, "<b>%s</b> <code>%s</code>", verb_of(row_text(event, "kind")), target);
    if (*row_text(event, "detail"))
        html(out, " <i>(%s)</i>", row_text(event, "detail"));
    html(out, "</span></p>\n");
}

static void write_evidence(FILE *out, struct evidence *evidence, long long turn, long long command)
{
    if (!any_is_due(evidence, turn, command))
        return;
    html(out, "<aside><h4>what the sandbox&#39;s witness saw%s</h4>",
         evidence->is_of_turns && turn != START_UP && turn != LAST ? " in this turn" : "");
    for (; is_due(&evidence->finding, turn, command); rows_next(&evidence->finding))
        trial_write_finding_card(out, &evidence->finding);
    size_t count = 0;
    for (struct rows *event = &evidence->event; is_due(event, turn, command); rows_next(event)) {
        if (count++ == EVENTS_IN_VIEW)
            html(out, "<details><summary>More events</summary>\n");
        write_event(out, event);
    }
    html(out, count > EVENTS_IN_VIEW ? "</details></aside>\n" : "</aside>\n");
}

static void write_stray_evidence(FILE *out, struct evidence *evidence, long long turn, long long command)
{
    if (!any_is_due(evidence, turn, command))
        return;
    const char *why =
        turn == LAST ? "These events belong to none of the agent's commands." : "This is tied to no one call.";
    if (evidence->is_of_turns)
        why = turn == START_UP ? START_UP_LEGEND
              : turn == LAST
                  ? "These events are no evidence: they are the program's calls on its own hosts, or came after it."
                  : NULL;
    if (why)
        html(out, "<p class=\"quiet\">%s</p>", why);
    write_evidence(out, evidence, turn, command);
}

/* What names no command, such as a finding on the submission, is the doing of a turn's only call or of its `submit`. */
static long long last_command_of(const struct entries *entries, const struct entry_call *call)
{
    bool is_last = call == &entries->calls[entries->call_count - 1];
    return is_last && (entries->call_count == 1 || text_equal(call->tool, "submit")) ? LAST : call->command;
}

static void begin_turn(FILE *out, long long try, long long turn, const struct evidence *evidence, bool has_remarks)
{
    const char *class = is_due(&evidence->finding, turn, LAST) ? "found" : "seen";
    if (turn == LAST || turn == START_UP) {
        html(out, "<article id=\"try-%lld-%s\" class=\"%s\"><h3>%s</h3>\n", try, turn == LAST ? "no-turn" : "start-up",
             class, turn == LAST ? "No turn" : "Start-up");
        return;
    }
    html(out, "<article id=\"" TURN_ANCHOR "\"", try, turn);
    if (has_remarks || any_is_due(evidence, turn, LAST))
        html(out, " class=\"%s\"", class);
    html(out, "><h3><a href=\"#" TURN_ANCHOR "\">", try, turn);
    if (turn == 0)
        html(out, "Start</a></h3>\n");
    else
        html(out, "Turn %lld</a></h3>\n", turn);
}

static void write_turn(FILE *out, struct entries *entries, struct evidence *evidence, struct remarks *remarks,
                       long long turn)
{
    remarks_begin_turn(remarks, turn);
    for (; entries->present && entries->entry.turn == turn; entries_next(entries)) {
        const struct entry_call *call = entries->entry.call;
        const bool has_own = call && !evidence->is_of_turns && !remarks_block(remarks, call);
        if (has_own)
            write_stray_evidence(out, evidence, turn, call->command - 1);
        write_entry(out, &entries->entry, remarks);
        if (has_own)
            write_evidence(out, evidence, turn, last_command_of(entries, call));
    }
    write_stray_evidence(out, evidence, turn, LAST);
    remarks_end_turn(out, remarks, turn);
}

static long long earlier(long long left, long long right)
{
    return left < right ? left : right;
}

void transcript_write(FILE *out, const struct rows *try)
{
    const long long number = row_integer(try, "try");
    scoped(entries) struct entries entries = entries_open(try->source, row_integer(try, "trial"), number);
    scoped(evidence) struct evidence evidence = evidence_open(try);
    scoped(remarks) struct remarks remarks = remarks_open(try);
    entries_next(&entries);
    while (entries.present || evidence.finding.present || evidence.event.present ||
           remarks_next_turn(&remarks) != LAST) {
        const long long remarked = remarks_next_turn(&remarks);
        long long turn = earlier(earlier(entries.present ? entries.entry.turn : LAST, remarked),
                                 earlier(place_of(&evidence.finding, "turn"), place_of(&evidence.event, "turn")));
        begin_turn(out, number, turn, &evidence, remarked == turn);
        write_turn(out, &entries, &evidence, &remarks, turn);
        html(out, "</article>\n");
    }
}
