/* A sample's messages and calls, with the times and tokens that its events give them. */
#include "harness/import/inspect/sample.h"

enum { LARGEST_TRANSCRIPT = 256 << 20 };

struct transcript {
    const struct inspect_sample *sample;
    struct log_allowance *allowance;
    size_t size;
    json_t *messages, *calls;
    json_t *replies;     /* model events, by the id of their message */
    json_t *tool_events; /* lists, last first, by the id of their call */
    json_t *open_calls;  /* likewise, the calls of this turn that have no answer yet */
    long long turn;
    double at;
};

static void transcript_drop(struct transcript *transcript)
{
    json_decref(transcript->replies);
    json_decref(transcript->tool_events);
    json_decref(transcript->open_calls);
}

static void push(json_t *lists, const char *id, json_t *item)
{
    if (id && !json_object_get(lists, id))
        json_object_set_new(lists, id, json_array());
    json_array_append(json_object_get(lists, id), item);
}

/* Another list holds the item too, and keeps it alive. */
static json_t *pop(json_t *lists, const char *id)
{
    json_t *list = json_object_get(lists, id), *item = json_array_get(list, json_array_size(list) - 1);
    json_array_remove(list, json_array_size(list) - 1);
    return item;
}

static const json_t *message_of(const json_t *reply)
{
    return FIELD(json_array_get(FIELD(reply, "output", "choices"), 0), "message");
}

static void index_events(struct transcript *transcript)
{
    const struct inspect_sample *sample = transcript->sample;
    for (size_t i = 0; i < json_array_size(sample->replies); i++) {
        json_t *reply = json_array_get(sample->replies, i);
        json_object_set(transcript->replies, json_get_string(message_of(reply), "id"), reply);
    }
    for (size_t i = json_array_size(sample->tool_events); i-- > 0;) {
        json_t *event = json_array_get(sample->tool_events, i);
        push(transcript->tool_events, json_get_string(event, "id"), event);
    }
}

/* One attachment may be named any number of times, so text is counted as it is made. */
static int spend(struct transcript *transcript, size_t bytes, struct error *err)
{
    transcript->size += bytes;
    if (transcript->size > LARGEST_TRANSCRIPT)
        return error_set(err, EINVAL, "the transcript is over %d MiB", LARGEST_TRANSCRIPT >> 20);
    return log_spend(transcript->allowance, bytes, err);
}

static int add_paragraph(struct transcript *transcript, struct buffer *out, const json_t *value, struct error *err)
{
    struct span text = sample_text(transcript->sample, value);
    if (spend(transcript, text.length, err) < 0)
        return error_status(err);
    text_add_paragraph(out, text);
    return 0;
}

static int add_part(struct transcript *transcript, const json_t *part, struct buffer *text, struct buffer *reasoning,
                    struct error *err)
{
    const char *type = json_get_string(part, "type");
    if (!type)
        return error_set(err, EINVAL, "it has no type");
    if (text_equal(type, "text"))
        return add_paragraph(transcript, text, FIELD(part, "text"), err);
    /* Where it is redacted, `reasoning` holds the vendor's cipher. */
    if (text_equal(type, "reasoning")) {
        bool is_readable = !json_get_flag(part, "redacted") && field_text(FIELD(part, "reasoning"));
        return add_paragraph(transcript, reasoning, FIELD(part, is_readable ? "reasoning" : "summary"), err);
    }
    bool is_tool = text_equal(type, "tool_use");
    const char *name = is_tool ? json_get_string(part, "name") : NULL;
    scoped(heap) char *mark = name ? must_format("[%.100s, run by the provider]", name) : must_format("[%.100s]", type);
    text_add_paragraph(text, span_of(mark));
    if (spend(transcript, span_of(mark).length, err) < 0 ||
        (is_tool && (add_paragraph(transcript, text, FIELD(part, "arguments"), err) < 0 ||
                     add_paragraph(transcript, text, FIELD(part, "result"), err) < 0)))
        return error_status(err);
    return 0;
}

static int put_content(struct transcript *transcript, const json_t *message, json_t *row, struct error *err)
{
    scoped(buffer) struct buffer text = { 0 }, reasoning = { 0 };
    const json_t *content = FIELD(message, "content");
    if (content && !json_is_string(content) && !json_is_array(content))
        return error_set(err, EINVAL, "content: expected text or a list");
    if (add_paragraph(transcript, &reasoning, FIELD(message, "reasoning"), err) < 0 ||
        add_paragraph(transcript, &text, content, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < json_array_size(content); i++)
        if (add_part(transcript, json_array_get(content, i), &text, &reasoning, err) < 0)
            return error_wrap(err, "content[%zu]", i);
    const json_t *fault = FIELD(message, "error") ? FIELD(message, "error", "message") : FIELD(message, "tool_error");
    if (!json_equal(fault, content) && add_paragraph(transcript, &text, fault, err) < 0)
        return error_status(err);
    put_text(row, "text", (struct span){ buffer_text(&text), text.length });
    put_text(row, "reasoning", reasoning.length > 0 ? span_of_buffer(&reasoning) : span_of(NULL));
    return 0;
}

static int put_arguments(struct transcript *transcript, const json_t *call, json_t *row, struct error *err)
{
    scoped(json) json_t *arguments = must_have(json_object());
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(call, "arguments"), key, value) {
        struct span text = sample_text(transcript->sample, value);
        if (spend(transcript, text.length, err) < 0)
            return error_status(err);
        json_object_set_new(arguments, key,
                            text.data ? json_stringn_nocheck(text.data, text.length) : json_incref(value));
    }
    scoped(buffer) struct buffer written = { 0 };
    json_write(&written, arguments);
    put_text(row, "arguments", span_of_buffer(&written));
    return spend(transcript, written.length, err);
}

static int add_calls(struct transcript *transcript, const json_t *calls, struct error *err)
{
    size_t first = json_array_size(transcript->calls);
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *call = json_array_get(calls, i);
        if (!json_get_string(call, "id") || !json_get_string(call, "function"))
            return error_set(err, EINVAL, "tool_calls[%zu]: it needs an id and a function", i);
        json_t *row = must_have(json_pack("{sI}", "turn", transcript->turn));
        json_array_append_new(transcript->calls, row);
        put_text(row, "call_id", json_get_span(call, "id"));
        put_text(row, "tool", json_get_span(call, "function"));
        if (put_arguments(transcript, call, row, err) < 0 ||
            spend(transcript, json_get_span(call, "id").length + json_get_span(call, "function").length + 100, err) < 0)
            return error_status(err);
    }
    json_object_clear(transcript->open_calls);
    for (size_t i = json_array_size(calls); i-- > 0;)
        push(transcript->open_calls, json_get_string(json_array_get(calls, i), "id"),
             json_array_get(transcript->calls, first + i));
    return 0;
}

static void pass_event(struct transcript *transcript, const json_t *event)
{
    double at = field_time(FIELD(event, FIELD(event, "completed") ? "completed" : "timestamp"));
    transcript->at = isnan(at) ? transcript->at : at;
}

/* Older logs give messages no id, so there the nth reply is the nth event's, if it reads the same. */
static json_t *find_reply(const struct transcript *transcript, const json_t *message)
{
    if (json_get_string(message, "id"))
        return json_object_get(transcript->replies, json_get_string(message, "id"));
    json_t *reply = json_array_get(transcript->sample->replies, (size_t)transcript->turn - 1);
    return span_equal(sample_text(transcript->sample, FIELD(message_of(reply), "content")),
                      sample_text(transcript->sample, FIELD(message, "content")))
               ? reply
               : NULL;
}

static void begin_turn(struct transcript *transcript, const json_t *message, json_t *row)
{
    transcript->turn++;
    json_t *reply = find_reply(transcript, message);
    struct usage used = usage_of(FIELD(reply, "output", "usage"));
    put_count(row, "input_tokens", used.input_tokens);
    put_count(row, "output_tokens", used.output_tokens);
    if (reply)
        put_count(reply, "turn", transcript->turn);
    pass_event(transcript, reply);
}

static void answer_call(struct transcript *transcript, const json_t *message, json_t *row)
{
    const char *id = json_get_string(message, "tool_call_id");
    put_text(row, "call_id", json_get_span(message, "tool_call_id"));
    json_t *call = id ? pop(transcript->open_calls, id) : NULL;
    if (!call)
        return;
    const json_t *event = pop(transcript->tool_events, id), *own = FIELD(event, "metadata", "picket");
    put_count(call, "failed",
              FIELD(message, "error") || FIELD(message, "tool_error") || json_get_integer(own, "exit_code", 0) != 0);
    put_count(call, "timed_out", text_equal(field_text(FIELD(message, "error", "type")), "timeout"));
    put_count(call, "exit_code", json_get_integer(own, "exit_code", -1));
    const json_t *whole_size = json_array_get(FIELD(event, "truncated"), 0);
    put_count(call, "output_bytes",
              json_is_integer(whole_size) ? json_integer_value(whole_size) : json_get_integer(own, "output_bytes", -1));
    put_real(call, "seconds", field_amount(FIELD(event, "working_time")));
    pass_event(transcript, event);
}

static int add_message(struct transcript *transcript, const json_t *message, struct error *err)
{
    static const char *const roles[] = { "system", "user", "assistant", "tool" };
    const char *role = json_get_string(message, "role");
    if (text_index(role, roles, COUNT_OF(roles)) < 0)
        return error_set(err, EINVAL, "role: expected system, user, assistant or tool");
    json_t *row = must_have(json_object());
    json_array_append_new(transcript->messages, row);
    bool is_reply = text_equal(role, "assistant");
    bool is_given = transcript->turn == 0 && text_equal(json_get_string(message, "source"), "input");
    if (is_reply && !is_given)
        begin_turn(transcript, message, row);
    if (text_equal(role, "tool"))
        answer_call(transcript, message, row);
    put_text(row, "role",
             span_of(json_is_true(FIELD(message, "metadata", "picket", "compaction")) ? "compaction" : role));
    put_count(row, "turn", transcript->turn);
    put_real(row, "at", transcript->at);
    if (put_content(transcript, message, row, err) < 0 ||
        spend(transcript, json_get_span(row, "call_id").length + 100, err) < 0)
        return error_status(err);
    return is_reply ? add_calls(transcript, FIELD(message, "tool_calls"), err) : 0;
}

int sample_add_transcript(const struct inspect_sample *sample, double start, struct log_allowance *allowance,
                          json_t *work, struct error *err)
{
    scoped(transcript) struct transcript transcript = {
        .sample = sample,
        .allowance = allowance,
        .at = start,
        .messages = must_have(json_array()),
        .calls = must_have(json_array()),
        .replies = must_have(json_object()),
        .tool_events = must_have(json_object()),
        .open_calls = must_have(json_object()),
    };
    json_object_set_new(work, "messages", transcript.messages);
    json_object_set_new(work, "calls", transcript.calls);
    index_events(&transcript);
    for (size_t i = 0; i < json_array_size(sample->messages); i++)
        if (add_message(&transcript, json_array_get(sample->messages, i), err) < 0)
            return error_wrap(err, "messages[%zu]", i);
    put_count(work, "turns", transcript.turn);
    return 0;
}
