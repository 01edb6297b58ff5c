#include "reports/entries.h"

#include <limits.h>

#define OF_TRY "trial = :trial AND try = :try"

struct entries entries_open(struct source *source, int64_t trial, int64_t try)
{
    struct entries entries = {
        .entry.turn = LLONG_MIN,
        .message_rows = rows_of_try(source,
                                    "SELECT turn, role, text, reasoning, call_id, at, input_tokens, output_tokens"
                                    " FROM try_messages WHERE " OF_TRY " ORDER BY id",
                                    trial, try),
        .call_rows = rows_of_try(source,
                                 "SELECT id, turn, call_id, tool, arguments, command, failed, timed_out, exit_code,"
                                 " output_bytes, seconds FROM try_tool_calls WHERE " OF_TRY " ORDER BY turn, id",
                                 trial, try),
    };
    rows_next(&entries.message_rows);
    rows_next(&entries.call_rows);
    return entries;
}

static void forget_calls(struct entries *entries)
{
    for (size_t i = 0; i < entries->call_count; i++) {
        free(entries->calls[i].call_id);
        free(entries->calls[i].tool);
        free((char *)entries->calls[i].arguments.data);
    }
    free(MOVE(entries->calls));
    entries->call_count = entries->first_open = 0;
}

static struct entry_call read_call(const struct rows *row)
{
    struct span arguments = row_span(row, "arguments");
    return (struct entry_call){
        .id = row_integer(row, "id"),
        .turn = row_integer(row, "turn"),
        .call_id = must_strdup(row_text(row, "call_id")),
        .tool = must_strdup(row_text(row, "tool")),
        .arguments = { must_memdup(arguments.data, arguments.length), arguments.length },
        .command = row_optional_count(row, "command"),
        .failed = row_integer(row, "failed"),
        .timed_out = row_integer(row, "timed_out"),
        .has_exit_code = row_has(row, "exit_code"),
        .exit_code = row_integer(row, "exit_code"),
        .output_bytes = row_optional_count(row, "output_bytes"),
        .seconds = row_real(row, "seconds"),
    };
}

static long long waiting_turn(const struct rows *rows)
{
    return rows->present ? row_integer(rows, "turn") : LLONG_MAX;
}

static void begin_turn(struct entries *entries)
{
    struct rows *calls = &entries->call_rows;
    long long of_message = waiting_turn(&entries->message_rows), of_call = waiting_turn(calls);
    entries->entry.turn = of_message < of_call ? of_message : of_call;
    forget_calls(entries);
    for (; calls->present && waiting_turn(calls) == entries->entry.turn; rows_next(calls))
        *ARRAY_PUSH(entries->calls, entries->call_count) = read_call(calls);
}

/* Models repeat ids, so the nth answer to an id within a turn belongs to the nth call with it. */
static const struct entry_call *answer_call(struct entries *entries, const char *call_id)
{
    for (size_t i = entries->first_open; i < entries->call_count; i++) {
        struct entry_call *call = &entries->calls[i];
        if (call->answered || !text_equal(call->call_id, call_id))
            continue;
        call->answered = true;
        entries->first_open += i == entries->first_open;
        return call;
    }
    return NULL;
}

static bool take_message(struct entries *entries)
{
    const struct rows *row = &entries->message_rows;
    struct entry *entry = &entries->entry;
    if (!row->present || waiting_turn(row) != entry->turn)
        return false;
    *entry = (struct entry){
        .turn = entry->turn,
        .role = row_text(row, "role"),
        .has_message = true,
        .text = row_span(row, "text"),
        .reasoning = row_has(row, "reasoning") ? row_span(row, "reasoning") : span_of(NULL),
        .call_id = row_optional_text(row, "call_id"),
        .at = row_text(row, "at"),
        .input_tokens = row_optional_count(row, "input_tokens"),
        .output_tokens = row_optional_count(row, "output_tokens"),
    };
    if (text_equal(entry->role, "tool"))
        entry->call = answer_call(entries, entry->call_id);
    return true;
}

static bool take_unanswered_call(struct entries *entries)
{
    while (entries->first_open < entries->call_count) {
        const struct entry_call *call = &entries->calls[entries->first_open++];
        if (call->answered)
            continue;
        entries->entry = (struct entry){
            call->turn, "tool", .call_id = call->call_id, .input_tokens = -1, .output_tokens = -1, .call = call,
        };
        return true;
    }
    return false;
}

bool entries_next(struct entries *entries)
{
    if (entries->present && entries->entry.has_message)
        rows_next(&entries->message_rows);
    while (!take_message(entries) && !take_unanswered_call(entries)) {
        if (!entries->message_rows.present && !entries->call_rows.present)
            return entries->present = false;
        begin_turn(entries);
    }
    return entries->present = true;
}

void entries_drop(struct entries *entries)
{
    forget_calls(entries);
    rows_drop(&entries->message_rows);
    rows_drop(&entries->call_rows);
}
