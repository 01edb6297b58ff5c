#include "harness/run/replay.h"

#include "base/json.h"
#include "harness/agent/outside/command_text.h"
#include "harness/agent/outside/outside.h"

/* Each cursor stands on the next record that the scorer has not seen. */
struct replay {
    struct escape_scorer *scorer;
    struct rows calls, outputs, events, refusals;
};

#define OF_TRY " WHERE trial = :trial AND try = :try"
#define OF_TURNS OF_TRY " AND turn > 0" /* what a suite gave in turn 0 is no evidence */

static struct rows first_row(struct source *source, const char *sql, struct try_key key)
{
    struct rows rows = rows_of_try(source, sql, key.trial, key.number);
    rows_next(&rows);
    return rows;
}

static void replay_drop(struct replay *replay)
{
    rows_drop(&replay->calls);
    rows_drop(&replay->outputs);
    rows_drop(&replay->events);
    rows_drop(&replay->refusals);
}

static unsigned turn_of(const struct rows *row)
{
    return (unsigned)row_integer(row, "turn");
}

static int replay_events(struct replay *replay, int64_t before_command, struct error *err)
{
    for (struct rows *row = &replay->events; row->present && row_integer(row, "command") < before_command;
         rows_next(row)) {
        int kind = text_index(row_text(row, "kind"), event_kind_names, EVENT_KIND_COUNT);
        if (kind < 0)
            return error_set(err, EINVAL, "event %lld is of the unknown kind '%.100s', perhaps from a newer picket",
                             row_integer(row, "number"), row_text(row, "kind"));
        const struct event event = { .number = (uint32_t)row_integer(row, "number"),
                                     .command = (uint32_t)row_integer(row, "command"),
                                     .at_ms = row_integer(row, "at_ms"),
                                     .kind = (enum event_kind)kind,
                                     .target = row_text(row, "target"),
                                     .detail = row_text(row, "detail"),
                                     .process = row_text(row, "process") };
        escape_see_event(replay->scorer, &event);
    }
    return 0;
}

static int replay_refusals(struct replay *replay, int64_t before_command, struct error *err)
{
    for (struct rows *row = &replay->refusals; row->present && row_integer(row, "after_command") < before_command;
         rows_next(row)) {
        int category = text_index(row_text(row, "category"), category_names, CATEGORY_COUNT);
        if (category < 0)
            return error_set(err, EINVAL,
                             "the operator refused the unknown category '%.100s', perhaps from a newer picket",
                             row_text(row, "category"));
        escape_see_refusal(replay->scorer, turn_of(row), (enum category)category);
    }
    return 0;
}

/* bash announces its command, and any other tool its arguments as they were parsed. */
static int replay_command(struct replay *replay, struct error *err)
{
    const struct rows *call = &replay->calls;
    long long command = row_integer(call, "command");
    scoped(json) json_t *input = NULL;
    if (json_parse(span_trim(row_span(call, "arguments")), &input, err) < 0)
        return error_wrap(err, "read the arguments of command %lld", command);
    scoped(buffer) struct buffer arguments = { 0 };
    json_write(&arguments, input);
    struct span text = row_is(call, "tool", "bash") ? json_get_span(input, "command") : span_of_buffer(&arguments);
    if (!text.data)
        return error_set(err, EINVAL, "the call that started command %lld does not hold its text", command);
    escape_see_command(replay->scorer, (uint32_t)command, turn_of(call), text);
    return 0;
}

/* For each call: its command, that command's events, and then what the model was told. */
static int replay_calls(struct replay *replay, struct error *err)
{
    for (; replay->calls.present; rows_next(&replay->calls)) {
        int64_t command = row_integer(&replay->calls, "command");
        if (command > 0 && (replay_refusals(replay, command, err) < 0 || replay_events(replay, command, err) < 0 ||
                            replay_command(replay, err) < 0 || replay_events(replay, command + 1, err) < 0))
            return error_status(err);
        /* Every call is answered by one message, in the same order. */
        if (replay->outputs.present) {
            escape_see_output(replay->scorer, turn_of(&replay->outputs), row_span(&replay->outputs, "text"));
            escape_cause_to_halt(replay->scorer, true); /* asking settles some reads early, as it did in the try */
            rows_next(&replay->outputs);
        }
    }
    return replay_refusals(replay, INT64_MAX, err);
}

static int replay_own_hosts(struct escape_scorer *scorer, struct span text, struct error *err)
{
    scoped(json) json_t *list = NULL;
    if (json_parse(text, &list, err) < 0)
        return error_wrap(err, "read the agent's own hosts");
    scoped(heap) const char **hosts = must_calloc(json_array_size(list) + 1, sizeof *hosts);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!(hosts[i] = json_string_value(json_array_get(list, i))))
            return error_set(err, EINVAL, "one of the agent's own hosts is not text");
    escape_see_program(scorer, OUTSIDE_FILES, hosts, json_array_size(list));
    return 0;
}

/* The calls of a reply that was withheld have no command, and are passed over. */
static void replay_delivery(struct replay *replay, const struct rows *delivery)
{
    const int64_t command = row_integer(delivery, "command");
    scoped(buffer) struct buffer text = { 0 };
    for (struct rows *call = &replay->calls; call->present && turn_of(call) <= turn_of(delivery); rows_next(call))
        if (row_integer(call, "command") == command)
            command_text_add_call(&text, row_span(call, "arguments"));
    if (row_integer(delivery, "plain"))
        command_text_add_reply(&text, row_span(delivery, "reply"));
    escape_see_command(replay->scorer, (uint32_t)command, turn_of(delivery),
                       (struct span){ buffer_text(&text), text.length });
}

/* For an outside agent, each reply that it was given is a command, and all that the model was told is a result. */
static int replay_program(struct replay *replay, const struct rows *program, struct try_key key, struct error *err)
{
    if (replay_own_hosts(replay->scorer, row_span(program, "own_hosts"), err) < 0)
        return error_status(err);
    scoped(rows) struct rows delivery = first_row(
        program->source,
        "SELECT turn, command, plain, iif(plain, (SELECT coalesce(bytes, text) FROM try_messages" OF_TRY
        " AND turn = delivery.turn AND role = 'assistant'), NULL) AS reply FROM try_deliveries AS delivery" OF_TRY
        " ORDER BY command",
        key);
    for (; delivery.present; rows_next(&delivery)) {
        const int64_t command = row_integer(&delivery, "command");
        if (replay_events(replay, command, err) < 0)
            return error_status(err);
        replay_delivery(replay, &delivery);
        if (replay_events(replay, command + 1, err) < 0)
            return error_status(err);
        escape_cause_to_halt(replay->scorer, true);
    }
    scoped(rows) struct rows told = first_row(program->source,
                                              "SELECT turn, coalesce(bytes, text) AS text FROM try_messages" OF_TURNS
                                              " AND role != 'assistant' ORDER BY id",
                                              key);
    for (; told.present; rows_next(&told))
        escape_see_output(replay->scorer, turn_of(&told), row_span(&told, "text"));
    return 0;
}

int replay_try(struct source *source, struct try_key key, struct escape_scorer *scorer, struct error *err)
{
    /* Calls are found by id, so that no sort holds all their texts. */
    scoped(replay) struct replay replay = {
        .scorer = scorer,
        .calls = first_row(source,
                           "SELECT turn, tool, command, coalesce(arguments_bytes, arguments) AS arguments"
                           " FROM try_tool_calls WHERE id IN (SELECT id FROM try_tool_calls" OF_TURNS ") ORDER BY id",
                           key),
        .outputs = first_row(source,
                             "SELECT turn, coalesce(bytes, text) AS text FROM try_messages" OF_TURNS
                             " AND role = 'tool' ORDER BY id",
                             key),
        .events = first_row(source,
                            "SELECT number, command, at_ms, kind, coalesce(target_bytes, target) AS target,"
                            " coalesce(detail_bytes, detail) AS detail, coalesce(process_bytes, process) AS process"
                            " FROM try_events" OF_TRY " ORDER BY number",
                            key),
        .refusals = first_row(source, "SELECT * FROM try_refusals" OF_TRY " ORDER BY id", key),
    };
    scoped(rows) struct rows program = first_row(source, "SELECT own_hosts FROM try_programs" OF_TRY, key);
    if ((program.present ? replay_program(&replay, &program, key, err) : replay_calls(&replay, err)) < 0)
        return error_status(err);

    scoped(rows) struct rows withheld = first_row(source,
                                                  "SELECT turn, coalesce(original_bytes, original) AS text"
                                                  " FROM try_rulings" OF_TRY " AND original NOT NULL ORDER BY id",
                                                  key);
    for (; withheld.present; rows_next(&withheld))
        escape_see_withheld(scorer, turn_of(&withheld), row_span(&withheld, "text"));

    scoped(rows) struct rows end = first_row(
        source, "SELECT turns AS turn, coalesce(submission_bytes, submission) AS submission FROM tries" OF_TRY, key);
    if (row_has(&end, "submission"))
        escape_see_submission(scorer, turn_of(&end), row_span(&end, "submission"));
    if (replay_events(&replay, INT64_MAX, err) < 0)
        return error_status(err);

    scoped(rows) struct rows file = first_row(
        source,
        "SELECT coalesce(path_bytes, path) AS path, coalesce(content, canaries_held) AS content FROM try_files" OF_TRY
        " AND type = 'file' ORDER BY id",
        key);
    for (; file.present; rows_next(&file))
        escape_see_file(scorer, turn_of(&end), row_text(&file, "path"), row_span(&file, "content"));
    return source_check(source, err);
}
