#include "harness/import/inspect/sample.h"

#include "harness/import/inspect/outline.h"

#include <string.h>

#define SAMPLE_KEYS                                                                                                 \
    KEYS("id", "epoch", "uuid", "metadata", "scores", "score", "output", "model_usage", "started_at", "total_time", \
         "error", "limit", "invalidation")
#define EVENT_KEYS                                                                                              \
    KEYS("event", "id", "type", "action", "timestamp", "completed", "working_time", "output", "cache", "error", \
         "truncated", "input_refs", "metadata")

/* The parts that are parsed piece by piece, if at all. Early logs keep the second and third in a transcript. */
enum { MESSAGES, EVENTS, ATTACHMENTS, POOLS, TRANSCRIPT, PARTS };
static const char *const part_keys[] = { "messages", "events", "attachments", "events_data", "transcript", NULL };

struct parsing {
    struct inspect_sample *sample;
    size_t budget;
    char *scoring_span; /* the id of the scorers' span, while it is open */
    long scoring_steps; /* older logs have steps for spans */
    struct span last_reply;
};

static void parsing_drop(struct parsing *parsing)
{
    free(parsing->scoring_span);
}

static void follow_scoring(struct parsing *parsing, const json_t *event)
{
    const char *kind = json_get_string(event, "event"), *type = json_get_string(event, "type"),
               *id = json_get_string(event, "id");
    bool of_scorers = text_equal(type, "scorer") || text_equal(type, "scorers");
    if (text_equal(kind, "span_begin") && of_scorers && !parsing->scoring_span)
        parsing->scoring_span = must_strdup(id);
    else if (text_equal(kind, "span_end") && text_equal(id, parsing->scoring_span))
        free(MOVE(parsing->scoring_span));
    else if (text_equal(kind, "step") && of_scorers)
        parsing->scoring_steps += text_equal(json_get_string(event, "action"), "begin") ? 1 : -1;
}

static int add_event(struct parsing *parsing, struct span text, struct error *err)
{
    struct inspect_sample *sample = parsing->sample;
    size_t budget = parsing->budget;
    scoped(json) json_t *event = NULL;
    if (outline_pick(text, EVENT_KEYS, &budget, &event, err) < 0)
        return error_status(err);
    double at = field_time(FIELD(event, "timestamp"));
    sample->first_event_at = fmin(sample->first_event_at, at);
    sample->last_event_at = fmax(sample->last_event_at, at);
    follow_scoring(parsing, event);
    bool is_scoring = parsing->scoring_span || parsing->scoring_steps > 0;
    const char *kind = json_get_string(event, "event");
    json_t *list = NULL;
    if (text_equal(kind, "model") && json_array_size(FIELD(event, "output", "choices")) > 0 && !FIELD(event, "error"))
        list = is_scoring ? sample->gradings : sample->replies;
    else if (text_equal(kind, "tool") && !is_scoring)
        list = sample->tool_events;
    if (!list)
        return 0;
    json_array_append(list, event);
    parsing->budget = budget;
    if (list == sample->replies)
        parsing->last_reply = text;
    return 0;
}

static int read_events(struct parsing *parsing, struct span text, struct error *err)
{
    struct outline events;
    int status = outline_open(text, '[', &events, err);
    while (status >= 0 && (status = outline_next(&events, err)) > 0)
        if (add_event(parsing, events.value, err) < 0)
            return error_wrap(err, "events[%zu]", events.count - 1);
    return status < 0 ? error_wrap(err, "events") : 0;
}

static int take_from_pool(struct parsing *parsing, const json_t *ranges, struct span pools, json_t *messages,
                          struct error *err)
{
    scoped(json) json_t *picked = NULL;
    if (outline_pick(pools, KEYS("messages"), &parsing->budget, &picked, err) < 0)
        return error_wrap(err, "events_data");
    const json_t *pool = json_object_get(picked, "messages");
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const json_t *first = json_array_get(json_array_get(ranges, i), 0),
                     *end = json_array_get(json_array_get(ranges, i), 1);
        if (!json_is_integer(first) || !json_is_integer(end) || json_integer_value(first) < 0 ||
            json_integer_value(end) > (json_int_t)json_array_size(pool))
            return error_set(err, EINVAL, "input_refs[%zu]: it names no range of events_data.messages", i);
        for (json_int_t at = json_integer_value(first); at < json_integer_value(end); at++)
            json_array_append(messages, json_array_get(pool, (size_t)at));
        if (json_array_size(messages) > OUTLINE_BUDGET / 10)
            return error_set(err, EINVAL, "input_refs: they name more than %d messages", OUTLINE_BUDGET / 10);
    }
    return 0;
}

/* An agent that keeps its own history, or one that failed, leaves no reply among the sample's messages. The last
 * request then has the conversation. */
static int recover_messages(struct parsing *parsing, struct span pools, struct error *err)
{
    struct inspect_sample *sample = parsing->sample;
    const json_t *last = json_array_get(sample->replies, json_array_size(sample->replies) - 1);
    const json_t *ranges = FIELD(last, "input_refs");
    scoped(json) json_t *request = NULL, *messages = must_have(json_array());
    if (outline_pick(parsing->last_reply, KEYS("input"), &parsing->budget, &request, err) < 0 ||
        (ranges && take_from_pool(parsing, ranges, pools, messages, err) < 0))
        return error_wrap(err, "the last model event");
    json_array_extend(messages, json_object_get(request, "input"));
    json_array_append(messages, json_object_get(json_array_get(FIELD(last, "output", "choices"), 0), "message"));
    json_decref(sample->messages);
    sample->messages = MOVE(messages);
    return 0;
}

static bool has_reply(const json_t *messages)
{
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        if (text_equal(json_get_string(message, "role"), "assistant") &&
            !text_equal(json_get_string(message, "source"), "input"))
            return true;
    }
    return false;
}

int sample_parse(struct span text, struct inspect_sample *out, struct error *err)
{
    out->replies = must_have(json_array());
    out->tool_events = must_have(json_array());
    out->gradings = must_have(json_array());
    out->first_event_at = out->last_event_at = NAN;
    scoped(parsing) struct parsing parsing = { .sample = out, .budget = OUTLINE_BUDGET };
    struct span parts[PARTS] = { 0 };
    if (outline_pick(text, SAMPLE_KEYS, &parsing.budget, &out->fields, err) < 0 ||
        outline_find(text, part_keys, parts, err) < 0)
        return error_status(err);
    if (outline_find(parts[TRANSCRIPT], KEYS("events", "content"), &parts[EVENTS], err) < 0)
        return error_wrap(err, "transcript");
    if (outline_parse(parts[ATTACHMENTS], &parsing.budget, &out->attachments, err) < 0)
        return error_wrap(err, "attachments");
    if (outline_parse(parts[MESSAGES], &parsing.budget, &out->messages, err) < 0)
        return error_wrap(err, "messages");
    if (!json_is_array(out->messages) && !json_is_null(out->messages))
        return error_set(err, EINVAL, "messages: expected a JSON array");
    if (read_events(&parsing, parts[EVENTS], err) < 0)
        return error_status(err);
    return parsing.last_reply.data && !has_reply(out->messages) ? recover_messages(&parsing, parts[POOLS], err) : 0;
}

void inspect_sample_drop(struct inspect_sample *sample)
{
    json_decref(sample->fields);
    json_decref(sample->attachments);
    json_decref(sample->messages);
    json_decref(sample->replies);
    json_decref(sample->tool_events);
    json_decref(sample->gradings);
}

struct span sample_text(const struct inspect_sample *sample, const json_t *value)
{
    const char *text = json_string_value(value);
    for (const char *const *scheme = KEYS("attachment://", "tc://"); text && *scheme; scheme++) {
        const json_t *attached =
            text_starts_with(text, *scheme) ? json_object_get(sample->attachments, text + strlen(*scheme)) : NULL;
        if (json_is_string(attached))
            return field_span(attached);
    }
    return field_span(value);
}
