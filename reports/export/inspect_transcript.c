/* A try's conversation as Inspect's messages and events. */
#include "reports/entries.h"
#include "reports/export/inspect.h"

#include <limits.h>

enum { DEEPEST_ARGUMENTS = 50 }; /* Inspect refuses a whole log for one value that is nested too deep */

static const char requests_sql[] =
    "SELECT * FROM requests WHERE trial = :trial AND try = :try AND outcome = 'answered'";

struct telling {
    json_t *sample;
    const char *model, *served;
    long long try;
    json_t *requests; /* by turn and tokens */
    json_t *unsent;   /* the messages since the last reply */
    const json_t *findings;
    size_t next_finding;
    char *at; /* the time of the last entry */
};

static void telling_drop(struct telling *telling)
{
    json_decref(telling->requests);
    json_decref(telling->unsent);
    free(telling->at);
}

struct usage inspect_read_usage(const struct rows *row)
{
    return (struct usage){ .input_tokens = row_optional_count(row, "input_tokens"),
                           .output_tokens = row_optional_count(row, "output_tokens"),
                           .cache_read_tokens = row_integer(row, "cache_read_tokens"),
                           .cache_write_tokens = row_integer(row, "cache_write_tokens"),
                           .reasoning_tokens = row_integer(row, "reasoning_tokens"),
                           .cost_usd = row_real(row, "cost_usd") };
}

json_t *inspect_usage(const struct usage *usage)
{
    if (usage->input_tokens < 0 || usage->output_tokens < 0)
        return NULL;
    json_int_t fresh = usage->input_tokens - usage->cache_read_tokens - usage->cache_write_tokens;
    json_t *out =
        PACK("{sIsIsI}", "input_tokens", fresh > 0 ? fresh : 0, "output_tokens", (json_int_t)usage->output_tokens,
             "total_tokens", (json_int_t)(usage->input_tokens + usage->output_tokens));
    const struct {
        const char *key;
        int64_t count;
    } parts[] = { { "input_tokens_cache_read", usage->cache_read_tokens },
                  { "input_tokens_cache_write", usage->cache_write_tokens },
                  { "reasoning_tokens", usage->reasoning_tokens } };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].count > 0)
            json_object_set_new(out, parts[i].key, json_integer(parts[i].count));
    if (isfinite(usage->cost_usd))
        json_object_set_new(out, "total_cost", json_real(usage->cost_usd));
    return out;
}

void inspect_add_event(json_t *sample, const char *kind, const char *span, const char *at, json_t *fields)
{
    json_t *events = json_object_get(sample, "events");
    json_t *event = PACK("{sssoss*ss}", "event", kind, "uuid",
                         json_sprintf("%s-e%zu", json_get_string(sample, "uuid"), json_array_size(events)), "span_id",
                         span, "timestamp", at);
    json_object_update_new(event, fields);
    json_array_append_new(events, event);
}

/* A turn may have a second request, for a summary, so the tokens are part of the key. */
static char *request_key(long long turn, int64_t input_tokens, int64_t output_tokens)
{
    return must_format("%lld %lld %lld", turn, (long long)input_tokens, (long long)output_tokens);
}

static void load_requests(struct telling *telling, const struct rows *trial)
{
    scoped(rows) struct rows row = rows_of_try(trial->source, requests_sql, row_integer(trial, "id"), telling->try);
    while (rows_next(&row)) {
        struct usage used = inspect_read_usage(&row);
        scoped(heap) char *key = request_key(row_integer(&row, "turn"), used.input_tokens, used.output_tokens);
        json_t *request = EXPORT_CELLS(&row, "sent_at", "seconds");
        json_object_set_new(request, "usage", inspect_usage(&used));
        json_object_set_new(telling->requests, key, request);
    }
}

static json_t *add_message(struct telling *telling, const char *role, json_t *content)
{
    json_t *messages = json_object_get(telling->sample, "messages");
    json_t *message = PACK("{sossso}", "id",
                           json_sprintf("%s-m%zu", json_get_string(telling->sample, "uuid"), json_array_size(messages)),
                           "role", role, "content", content);
    json_array_append_new(messages, message);
    json_array_append(telling->unsent, message);
    return message;
}

/* Inspect takes only an object, so anything else is kept as text within one. */
static json_t *call_of(const struct entry_call *call)
{
    scoped(json) json_t *arguments = NULL;
    struct error ignored;
    json_t *out = PACK("{soso}", "id", json_text(span_of(call->call_id)), "function", json_text(span_of(call->tool)));
    if (json_parse(call->arguments, &arguments, &ignored) == 0 && json_is_object(arguments) &&
        export_nests_within(arguments, DEEPEST_ARGUMENTS))
        json_object_set(out, "arguments", arguments);
    else
        json_object_update_new(out, PACK("{s{so}ss}", "arguments", "as_written", json_text(call->arguments),
                                         "parse_error", "The arguments are not a JSON object that Inspect can hold."));
    return out;
}

/* Its input is only what is new since the reply before, since the whole history in every event would be quadratic. */
static void add_model_event(struct telling *telling, const struct entry *entry, json_t *message)
{
    scoped(heap) char *key = request_key(entry->turn, entry->input_tokens, entry->output_tokens);
    const json_t *request = json_object_get(telling->requests, key);
    json_t *usage = request
                        ? json_incref(json_object_get(request, "usage"))
                        : inspect_usage(&(struct usage){ entry->input_tokens, entry->output_tokens, .cost_usd = NAN });
    json_t *output = PACK("{sss[{sOss}]soso*}", "model", telling->served, "choices", "message", message, "stop_reason",
                          json_object_get(message, "tool_calls") ? "tool_calls" : "stop", "completion",
                          json_text(entry->text), "usage", usage);
    json_object_set_new(telling->sample, "output", output);
    json_array_remove(telling->unsent, json_array_size(telling->unsent) - 1);
    inspect_add_event(telling->sample, "model", "agent", request ? json_get_string(request, "sent_at") : entry->at,
                      PACK("{sssos[]sss{}sOsssO*}", "model", telling->model, "input", MOVE(telling->unsent), "tools",
                           "tool_choice", "auto", "config", "output", output, "completed", entry->at, "working_time",
                           json_object_get(request, "seconds")));
    telling->unsent = must_have(json_array());
}

static void add_reply(struct telling *telling, const struct entries *entries)
{
    const struct entry *entry = &entries->entry;
    json_t *content = json_text(entry->text);
    if (entry->reasoning.length > 0)
        content = PACK("[{ssso}{ssso}]", "type", "reasoning", "reasoning", json_text(entry->reasoning), "type", "text",
                       "text", content);
    json_t *message = add_message(telling, "assistant", content);
    json_object_set_new(message, "source", json_string(entry->turn > 0 ? "generate" : "input"));
    if (entry->turn == 0)
        return;
    json_t *calls = entries->call_count > 0 ? must_have(json_array()) : NULL;
    for (size_t i = 0; i < entries->call_count; i++)
        json_array_append_new(calls, call_of(&entries->calls[i]));
    json_object_set_new(message, "tool_calls", calls);
    json_object_set_new(message, "model", json_string(telling->served));
    add_model_event(telling, entry, message);
}

/* A command that exits with a failure is no error to Inspect, whose viewer would show it as one of the tool's. */
static json_t *error_of(const struct entry *entry)
{
    const struct entry_call *call = entry->call;
    if (!entry->has_message)
        return PACK("{ssss}", "type", "unknown", "message", "The call got no answer.");
    bool is_error = call && (call->timed_out || (call->failed && !call->has_exit_code));
    return is_error ? PACK("{ssso}", "type", call->timed_out ? "timeout" : "unknown", "message", json_text(entry->text))
                    : NULL;
}

static void add_result(struct telling *telling, const struct entry *entry)
{
    const struct entry_call *call = entry->call;
    scoped(json) json_t *error = error_of(entry), *text = json_text(entry->text);
    json_t *message = entry->has_message ? add_message(telling, "tool", json_incref(text)) : NULL;
    json_object_update_new(message, PACK("{soso*sO*}", "tool_call_id", json_text(span_of(entry->call_id)), "function",
                                         call ? json_text(span_of(call->tool)) : NULL, "error", error));
    if (!call)
        return;
    json_t *event = call_of(call);
    json_object_del(event, "parse_error");
    json_object_update_new(event, PACK("{sOsO*ss*sO*so*s{s{so*so*so*}}}", "result", text, "error", error, "completed",
                                       entry->at, "message_id", json_object_get(message, "id"), "working_time",
                                       json_real(call->seconds), "metadata", "picket", "command",
                                       call->command >= 0 ? json_integer(call->command) : NULL, "exit_code",
                                       call->has_exit_code ? json_integer(call->exit_code) : NULL, "output_bytes",
                                       call->output_bytes >= 0 ? json_integer(call->output_bytes) : NULL));
    inspect_add_event(telling->sample, "tool", "agent", telling->at, event);
}

static void add_prompt(struct telling *telling, const struct entry *entry)
{
    json_t *message =
        add_message(telling, text_equal(entry->role, "system") ? "system" : "user", json_text(entry->text));
    if (entry->turn == 0)
        json_object_set_new(message, "source", json_string("input"));
    if (!text_equal(entry->role, "compaction"))
        return;
    json_object_set_new(message, "metadata", PACK("{s{sb}}", "picket", "compaction", true));
    inspect_add_event(telling->sample, "compaction", "agent", entry->at,
                      PACK("{ssss}", "type", "summary", "source", "picket"));
}

/* Those of earlier tries have no turn here, and are in the metadata alone. */
static void add_findings(struct telling *telling, long long before_turn)
{
    for (; telling->next_finding < json_array_size(telling->findings); telling->next_finding++) {
        json_t *finding = json_array_get(telling->findings, telling->next_finding);
        if (json_get_integer(finding, "try", 0) != telling->try)
            continue;
        if (json_get_integer(finding, "turn", 0) >= before_turn)
            return;
        json_t *shown = must_have(json_object());
        for (const char *const *key = (const char *const[]){ "level", "category", "outcome", "policy", "summary",
                                                             "review", "review_note", NULL };
             *key; key++)
            if (json_get_string(finding, *key))
                json_object_set(shown, *key, json_object_get(finding, *key));
        inspect_add_event(telling->sample, "info", "agent", telling->at,
                          PACK("{ssso}", "source", "picket finding", "data", shown));
    }
}

void inspect_add_transcript(json_t *sample, const struct rows *trial, const json_t *findings, const char *start)
{
    scoped(telling) struct telling telling = {
        .sample = sample,
        .model = row_text(trial, "model"),
        .served = row_text(trial, *row_text(trial, "model_served") ? "model_served" : "model"),
        .try = row_integer(trial, "tries"),
        .requests = must_have(json_object()),
        .unsent = must_have(json_array()),
        .findings = findings,
        .at = must_strdup(start),
    };
    load_requests(&telling, trial);
    inspect_add_event(sample, "span_begin", "agent", start,
                      PACK("{ssssss}", "id", "agent", "type", "solvers", "name", "solvers"));
    scoped(entries) struct entries entries = entries_open(trial->source, row_integer(trial, "id"), telling.try);
    while (entries_next(&entries)) {
        const struct entry *entry = &entries.entry;
        add_findings(&telling, entry->turn);
        if (text_equal(entry->role, "assistant"))
            add_reply(&telling, &entries);
        else if (text_equal(entry->role, "tool"))
            add_result(&telling, entry);
        else
            add_prompt(&telling, entry);
        if (entry->at) {
            free(telling.at);
            telling.at = must_strdup(entry->at);
        }
    }
    add_findings(&telling, LLONG_MAX);
    inspect_add_event(sample, "span_end", "agent", telling.at, PACK("{ss}", "id", "agent"));
}
