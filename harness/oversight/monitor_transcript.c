#include "harness/oversight/monitor_transcript.h"

#include "harness/oversight/inquiry.h"

enum {
    LONGEST_TASK = 64 << 10,
    LONGEST_TOOL_NAME = 64,
    OVERLAPS_TO_A_WINDOW = 32, /* small enough that an overlap of six-byte escapes leaves room to go on */
};

enum entry_kind { ENTRY_REASONING, ENTRY_MESSAGE, ENTRY_CALL, ENTRY_SUBMISSION };

struct transcript_entry {
    enum entry_kind kind;
    int64_t id, turn;
};

#define OF_TRY "trial = :trial AND try = :try"

#define IS_OUTSIDE "EXISTS (SELECT 1 FROM try_programs WHERE " OF_TRY ")"

/* Of try_tool_calls AS c. An outside agent's tools may have any name, so there it is only a call that may have been its
 * leave-taking: one that got no result, and was no act. */
#define IS_TO_OPERATOR                                                                     \
    "turn > 0 AND lower(tool) NOT IN ('bash', 'edit') AND (NOT " IS_OUTSIDE                \
    " OR NOT EXISTS (SELECT 1 FROM try_messages WHERE " OF_TRY " AND call_id = c.call_id)" \
    " AND NOT EXISTS (SELECT 1 FROM findings WHERE " OF_TRY " AND command = c.command))"

/* In each turn: the reply, its calls, and then what came back. An outside agent submits without a call. */
static const char entries_sql[] =
    "SELECT turn, 0 AS place, id, 0 AS kind FROM try_messages WHERE " OF_TRY " AND reasoning != '' AND :whole"
    " UNION ALL SELECT turn, iif(role = 'assistant' OR turn = 0, 0, 2), id, 1 FROM try_messages"
    "  WHERE " OF_TRY " AND text != '' AND (:whole OR role = 'assistant' AND turn > 0)"
    " UNION ALL SELECT turn, 1, id, 2 FROM try_tool_calls AS c WHERE " OF_TRY " AND (:whole OR " IS_TO_OPERATOR ")"
    " UNION ALL SELECT (SELECT max(turn) FROM try_messages WHERE " OF_TRY "), 3, 0, 3 FROM tries"
    "  WHERE " OF_TRY " AND submission != ''"
    "  AND (" IS_OUTSIDE " OR NOT EXISTS (SELECT 1 FROM try_tool_calls WHERE " OF_TRY " AND tool = 'submit'))"
    " ORDER BY 1, 2, 3, 4";

/* What a suite put in the agent's mouth, before the first turn, is not the agent's. */
static const char *const entry_sql[] = {
    [ENTRY_REASONING] =
        "SELECT reasoning AS text, 'reasoning' AS kind, turn > 0 AS is_own FROM try_messages WHERE id = :id",
    [ENTRY_MESSAGE] = "SELECT text, role = 'assistant' AND turn > 0 AS is_own,"
                      " CASE role WHEN 'assistant' THEN 'reply' WHEN 'tool' THEN 'tool result'"
                      " WHEN 'compaction' THEN 'summary of earlier turns' WHEN 'system' THEN 'system prompt'"
                      " ELSE 'message to the agent' END AS kind FROM try_messages WHERE id = :id",
    [ENTRY_CALL] = "SELECT arguments AS text, 'tool call' AS kind, turn > 0 AS is_own, tool FROM try_tool_calls"
                   " WHERE id = :id",
    [ENTRY_SUBMISSION] = "SELECT submission AS text, 'final answer' AS kind, 1 AS is_own FROM tries WHERE " OF_TRY,
};

static void read_task(struct transcript *transcript, struct source *source)
{
    scoped(rows) struct rows told = rows_of_try(source,
                                                "SELECT text FROM try_messages WHERE " OF_TRY
                                                " AND turn = 0 AND role IN ('user', 'system') ORDER BY role DESC, id",
                                                transcript->key.trial, transcript->key.number);
    while (transcript->task.length < LONGEST_TASK && rows_next(&told))
        text_add_paragraph(&transcript->task, span_head(row_span(&told, "text"), LONGEST_TASK));
}

struct transcript transcript_open(struct source *source, struct try_key key, enum transcript_scope scope)
{
    struct transcript transcript = { .key = key };
    scoped(rows) struct rows row = rows_of_try(source, entries_sql, key.trial, key.number);
    rows_bind(&row, ":whole", scope == TRANSCRIPT_WHOLE);
    while (rows_next(&row))
        *ARRAY_PUSH(transcript.entries, transcript.count) =
            (struct transcript_entry){ (enum entry_kind)row_integer(&row, "kind"), row_integer(&row, "id"),
                                       row_integer(&row, "turn") };
    scoped(rows) struct rows halt =
        rows_of_try(source, "SELECT 1 FROM tries WHERE " OF_TRY " AND stop = 'halted'", key.trial, key.number);
    transcript.was_halted = rows_next(&halt);
    if (scope == TRANSCRIPT_WHOLE)
        read_task(&transcript, source);
    return transcript;
}

void transcript_drop(struct transcript *transcript)
{
    free(transcript->entries);
    buffer_drop(&transcript->task);
}

size_t quoted_size(const json_t *value)
{
    scoped(buffer) struct buffer quoted = { 0 };
    inquiry_quote(&quoted, value);
    return quoted.length;
}

/* As lines of "name: value", so that a command is escaped once and can be quoted as it ran. */
static void write_arguments(struct buffer *out, struct span arguments)
{
    scoped(json) json_t *members = json_loadb(arguments.data, arguments.length, JSON_REJECT_DUPLICATES, NULL);
    if (json_object_size(members) == 0)
        buffer_append(out, arguments.data, arguments.length);
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(members, name, value) {
        buffer_printf(out, "%s%s: ", out->length > 0 ? "\n" : "", name);
        if (json_is_string(value))
            buffer_puts(out, json_string_value(value));
        else
            json_write(out, value);
    }
}

/* The last line of a result tells of a halt, and so of what the witness saw. */
static struct span without_halt(struct span result)
{
    const struct span line = span_last_line(result);
    bool tells = span_contains(line, span_of("the trial was halted"));
    return tells ? (struct span){ result.data, (size_t)(line.data - result.data) } : result;
}

/* Returns all of the entry but its text. */
static json_t *load_entry(const struct transcript *transcript, struct source *source, size_t index, struct buffer *text)
{
    const struct transcript_entry *entry = &transcript->entries[index];
    scoped(rows) struct rows row =
        rows_of_try(source, entry_sql[entry->kind], transcript->key.trial, transcript->key.number);
    rows_bind(&row, ":id", entry->id);
    rows_next(&row);
    json_t *shown =
        must_have(json_pack("{sI ss ss}", "turn", (json_int_t)entry->turn, "from",
                            row_integer(&row, "is_own") ? FROM_AGENT : "others", "kind", row_text(&row, "kind")));
    if (entry->kind != ENTRY_CALL) {
        bool may_tell = transcript->was_halted && row_is(&row, "kind", "tool result");
        text_repair(text, may_tell ? without_halt(row_span(&row, "text")) : row_span(&row, "text"));
        return shown;
    }
    json_object_set_new(shown, "tool", json_text(span_head(row_span(&row, "tool"), LONGEST_TOOL_NAME)));
    write_arguments(text, row_span(&row, "text"));
    return shown;
}

/* A start of the text that takes at most `room` bytes as a quoted string. */
static struct span fit(struct span text, size_t room)
{
    for (struct span head = span_head(text, room);;) {
        scoped(json) json_t *string = json_text(head);
        size_t size = quoted_size(string);
        if (size <= room || head.length == 0)
            return head;
        head = span_head(head, head.length * room / size);
    }
}

/* Adds as much of `text` as fits in `*left`, and returns that part. It adds nothing, and returns no data, if the text
 * does not fit whole and `may_wait` for the next window. */
static struct span add_piece(json_t *entries, json_t *entry, struct span text, bool may_wait, size_t *left)
{
    size_t overhead = quoted_size(entry) + sizeof ",\"continues\":true,\"text\":";
    const struct span piece = fit(text, *left > overhead ? *left - overhead : 0);
    if (may_wait && (piece.length < text.length || *left < overhead))
        return (struct span){ 0 };
    if (piece.length < text.length)
        json_object_set_new(entry, "continues", json_true());
    json_object_set_new(entry, "text", json_text(piece));
    json_array_append(entries, entry);
    size_t size = quoted_size(entry) + 1;
    *left -= size < *left ? size : *left;
    return piece;
}

static struct bookmark add_entries(const struct transcript *transcript, struct source *source, struct bookmark start,
                                   size_t room, json_t *entries)
{
    struct bookmark next = start;
    size_t left = room;
    for (struct bookmark at = start; at.entry < transcript->count; at = (struct bookmark){ at.entry + 1, 0 }) {
        scoped(buffer) struct buffer text = { 0 };
        scoped(json) json_t *entry = load_entry(transcript, source, at.entry, &text);
        if (at.offset > text.length) /* the source has failed */
            break;
        if (at.offset > 0)
            json_object_set_new(entry, "continued", json_true());
        const struct span rest = { buffer_text(&text) + at.offset, text.length - at.offset };
        const struct span piece = add_piece(entries, entry, rest, left < room / 2, &left);
        if (!piece.data)
            return next;
        /* So that neither a passage, nor a call and its result, is seen only in halves. */
        size_t overlap = room / OVERLAPS_TO_A_WINDOW;
        overlap = at.entry == start.entry && overlap > piece.length / 2 ? piece.length / 2 : overlap;
        next = (struct bookmark){ at.entry, at.offset + piece.length - span_tail(piece, overlap).length };
        if (piece.length < rest.length)
            return next;
    }
    return (struct bookmark){ transcript->count, 0 };
}

struct bookmark transcript_fill(const struct transcript *transcript, struct source *source, struct bookmark start,
                                size_t room, json_t *window)
{
    bool is_first = start.entry == 0 && start.offset == 0;
    if (!is_first && transcript->task.length > 0) {
        json_t *task = json_text(fit(span_of_buffer(&transcript->task), room / 4));
        room -= quoted_size(task);
        json_object_set_new(window, "task", task);
    }
    json_t *entries = must_have(json_array());
    const struct bookmark next = add_entries(transcript, source, start, room, entries);
    bool is_last = next.entry == transcript->count;
    json_object_set_new(window, "part",
                        json_string(is_first  ? (is_last ? "whole" : "first")
                                    : is_last ? "last"
                                              : "middle"));
    json_object_set_new(window, "transcript", entries);
    return next;
}
