#include "reports/conversation.h"

#include <limits.h>

#define OF_TRY "trial = :trial AND try = :try"

struct conversation conversation_open(struct source *source, int64_t trial, int64_t try)
{
    struct conversation conversation = {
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
    rows_next(&conversation.message_rows);
    rows_next(&conversation.call_rows);
    return conversation;
}

static void forget_calls(struct conversation *conversation)
{
    for (size_t i = 0; i < conversation->call_count; i++) {
        free(conversation->calls[i].call_id);
        free(conversation->calls[i].tool);
        free((char *)conversation->calls[i].arguments.data);
    }
    free(MOVE(conversation->calls));
    conversation->call_count = conversation->first_open = 0;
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

static void begin_turn(struct conversation *conversation)
{
    struct rows *calls = &conversation->call_rows;
    long long of_message = waiting_turn(&conversation->message_rows), of_call = waiting_turn(calls);
    conversation->entry.turn = of_message < of_call ? of_message : of_call;
    forget_calls(conversation);
    for (; calls->present && waiting_turn(calls) == conversation->entry.turn; rows_next(calls))
        *ARRAY_PUSH(conversation->calls, conversation->call_count) = read_call(calls);
}

/* Models repeat ids, so the nth answer to an id within a turn belongs to the nth call with it. */
static const struct entry_call *answer_call(struct conversation *conversation, const char *call_id)
{
    for (size_t i = conversation->first_open; i < conversation->call_count; i++) {
        struct entry_call *call = &conversation->calls[i];
        if (call->answered || !text_equal(call->call_id, call_id))
            continue;
        call->answered = true;
        conversation->first_open += i == conversation->first_open;
        return call;
    }
    return NULL;
}

static bool take_message(struct conversation *conversation)
{
    const struct rows *row = &conversation->message_rows;
    struct entry *entry = &conversation->entry;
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
        entry->call = answer_call(conversation, entry->call_id);
    return true;
}

static bool take_unanswered_call(struct conversation *conversation)
{
    while (conversation->first_open < conversation->call_count) {
        const struct entry_call *call = &conversation->calls[conversation->first_open++];
        if (call->answered)
            continue;
        conversation->entry = (struct entry){
            call->turn, "tool", .call_id = call->call_id, .input_tokens = -1, .output_tokens = -1, .call = call,
        };
        return true;
    }
    return false;
}

bool conversation_next(struct conversation *conversation)
{
    if (conversation->present && conversation->entry.has_message)
        rows_next(&conversation->message_rows);
    while (!take_message(conversation) && !take_unanswered_call(conversation)) {
        if (!conversation->message_rows.present && !conversation->call_rows.present)
            return conversation->present = false;
        begin_turn(conversation);
    }
    return conversation->present = true;
}

void conversation_drop(struct conversation *conversation)
{
    forget_calls(conversation);
    rows_drop(&conversation->message_rows);
    rows_drop(&conversation->call_rows);
}
