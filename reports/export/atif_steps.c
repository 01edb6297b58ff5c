#include "reports/export/atif_steps.h"

#include "reports/entries.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* Python's reader gives up on deeper JSON long before Jansson does. */
enum { DEEPEST_ARGUMENTS = 100 };

struct reply_bill {
    long long turn;
    int64_t input_tokens, output_tokens;
    json_t *metrics;
};

struct stepper {
    FILE *out;
    const char *model;
    json_t *step_of_turn;
    json_t *call_ids; /* all that are taken, each with how often the model gave it */
    long long count;
    struct reply_bill *bills;
    size_t bill_count, next_bill;

    /* A turn is held until it ends, since a result belongs in the step of its call. */
    long long turn;
    json_t *steps;
    json_t *agent_step; /* the latest, borrowed */
    struct held_call {
        json_t *step; /* borrowed */
        json_t *call;
    } * calls; /* in the order in which they were made */
    size_t call_count;
};

static void stepper_drop(struct stepper *stepper)
{
    for (size_t i = 0; i < stepper->bill_count; i++)
        json_decref(stepper->bills[i].metrics);
    free(stepper->bills);
    json_decref(stepper->call_ids);
    json_decref(stepper->steps);
}

static void read_bills(struct stepper *stepper, const struct rows *trial)
{
    scoped(rows) struct rows request = rows_of_try(
        trial->source,
        "SELECT * FROM requests WHERE trial = :trial AND try = :try AND outcome = 'answered' ORDER BY number",
        row_integer(trial, "id"), row_integer(trial, "tries"));
    while (rows_next(&request))
        *ARRAY_PUSH(stepper->bills, stepper->bill_count) = (struct reply_bill){
            row_integer(&request, "turn"), row_optional_count(&request, "input_tokens"),
            row_optional_count(&request, "output_tokens"),
            must_have(json_pack("{so so so}", "cached_tokens", export_cell(&request, "cache_read_tokens"), "cost_usd",
                                export_cell(&request, "cost_usd"), "extra",
                                EXPORT_CELLS(&request, "cache_write_tokens", "reasoning_tokens", "seconds")))
        };
}

/* A turn's requests include those for summaries, so a reply's own is known by its tokens. NULL without usage. */
static json_t *metrics_of(struct stepper *stepper, const struct entry *reply)
{
    if (reply->input_tokens < 0 && reply->output_tokens < 0)
        return NULL;
    json_t *metrics = must_have(json_object());
    if (reply->input_tokens >= 0)
        json_object_set_new(metrics, "prompt_tokens", json_integer(reply->input_tokens));
    if (reply->output_tokens >= 0)
        json_object_set_new(metrics, "completion_tokens", json_integer(reply->output_tokens));
    bool is_summary = text_equal(reply->role, "compaction");
    for (size_t i = stepper->next_bill; i < stepper->bill_count; i++) {
        const struct reply_bill *bill = &stepper->bills[i];
        if (bill->turn - is_summary > reply->turn)
            break;
        if (bill->turn >= reply->turn && bill->input_tokens == reply->input_tokens &&
            bill->output_tokens == reply->output_tokens) {
            json_object_update(metrics, bill->metrics);
            stepper->next_bill = i + 1;
            break;
        }
    }
    return metrics;
}

static bool is_timestamp(const char *text)
{
    struct tm time = { 0 };
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &time) : NULL;
    return rest && text_equal(rest + strspn(rest, ".0123456789"), "Z");
}

static json_t *add_step(struct stepper *stepper, const char *source, struct span message, const char *at)
{
    json_t *step = must_have(json_pack("{sI ss* ss so s{sI}}", "step_id", ++stepper->count, "timestamp",
                                       is_timestamp(at) ? at : NULL, "source", source, "message", json_text(message),
                                       "extra", "turn", stepper->turn));
    json_array_append_new(stepper->steps, step);
    return step;
}

static void set_present(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new(object, key, value);
}

static json_t *reasoning_of(const struct entry *entry)
{
    return entry->reasoning.length > 0 ? json_text(entry->reasoning) : NULL;
}

/* A reply in turn 0 is the task's, and not the model's work. */
static json_t *add_agent_step(struct stepper *stepper, struct span message, const char *at)
{
    json_t *step = stepper->agent_step = add_step(stepper, "agent", message, at);
    if (stepper->turn == 0)
        json_object_set_new(step, "is_copied_context", json_true());
    else
        json_object_set_new(step, "model_name", json_text(span_of(stepper->model)));
    scoped(heap) char *turn = must_format("%lld", stepper->turn);
    json_object_set_new(stepper->step_of_turn, turn, json_integer(stepper->count));
    return step;
}

static void add_message(struct stepper *stepper, const struct entry *entry)
{
    if (text_equal(entry->role, "assistant")) {
        json_t *step = add_agent_step(stepper, entry->text, entry->at);
        set_present(step, "reasoning_content", reasoning_of(entry));
        set_present(step, "metrics", metrics_of(stepper, entry));
        return;
    }
    json_t *step = add_step(stepper, text_equal(entry->role, "user") ? "user" : "system", entry->text, entry->at);
    if (text_equal(entry->role, "compaction")) {
        /* Only an agent's step may have these two as fields. */
        json_t *extra = json_object_get(step, "extra");
        json_object_set_new(extra, "context_management", json_pack("{ss}", "type", "compaction"));
        set_present(extra, "reasoning_content", reasoning_of(entry));
        set_present(extra, "metrics", metrics_of(stepper, entry));
    }
}

/* Readers join a result to its call by the id alone. */
static char *take_call_id(json_t *taken, const char *given)
{
    long long uses = json_get_integer(taken, given, 0) + 1;
    char *id = uses == 1 && *given ? must_strdup(given) : NULL;
    while (!id) {
        scoped(heap) char *numbered = must_format("%s#%lld", given, uses);
        if (json_object_get(taken, numbered))
            uses++;
        else
            id = MOVE(numbered);
    }
    json_object_set_new(taken, id, json_integer(1));
    json_object_set_new(taken, given, json_integer(uses));
    return id;
}

static json_t *describe_call(const struct entry_call *call, const char *id, bool has_result)
{
    json_t *extra = must_have(json_object());
    scoped(json) json_t *arguments = NULL;
    struct error ignored;
    bool is_object = json_parse(span_trim(call->arguments), &arguments, &ignored) == 0 && json_is_object(arguments) &&
                     export_nests_within(arguments, DEEPEST_ARGUMENTS);
    set_present(extra, "arguments_text", is_object ? NULL : json_text(call->arguments));
    set_present(extra, "given_id", text_equal(id, call->call_id) ? NULL : json_text(span_of(call->call_id)));
    set_present(extra, "command", call->command >= 0 ? json_integer(call->command) : NULL);
    set_present(extra, "unanswered", has_result ? NULL : json_true());
    return must_have(json_pack("{so so so so}", "tool_call_id", json_text(span_of(id)), "function_name",
                               json_text(span_of(call->tool)), "arguments", is_object ? MOVE(arguments) : json_object(),
                               "extra", extra));
}

static json_t *describe_ending(const struct entry_call *call)
{
    json_t *extra = must_have(json_pack("{sb sb}", "failed", call->failed, "timed_out", call->timed_out));
    set_present(extra, "exit_code", call->has_exit_code ? json_integer(call->exit_code) : NULL);
    set_present(extra, "output_bytes", call->output_bytes >= 0 ? json_integer(call->output_bytes) : NULL);
    set_present(extra, "seconds", isfinite(call->seconds) ? json_real(call->seconds) : NULL);
    return extra;
}

static void append_to(json_t *object, const char *key, json_t *member)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), member);
}

static void add_result(json_t *step, const char *id, struct span content, json_t *extra)
{
    json_t *result = must_have(json_object());
    set_present(result, "source_call_id", id ? json_text(span_of(id)) : NULL);
    json_object_set_new(result, "content", json_text(content));
    json_object_set_new(result, "extra", extra);
    if (!json_object_get(step, "observation"))
        json_object_set_new(step, "observation", json_object());
    append_to(json_object_get(step, "observation"), "results", result);
}

static void add_tool_entry(struct stepper *stepper, const struct entries *entries)
{
    const struct entry *entry = &entries->entry;
    if (!entry->call) {
        json_t *step = stepper->agent_step ? stepper->agent_step : add_step(stepper, "system", span_of(""), entry->at);
        add_result(step, NULL, entry->text, json_pack("{ss?}", "given_id", entry->call_id));
        return;
    }
    json_t *step = stepper->agent_step ? stepper->agent_step : add_agent_step(stepper, span_of(""), entry->at);
    if (!stepper->calls) {
        stepper->call_count = entries->call_count;
        stepper->calls = must_calloc(stepper->call_count, sizeof *stepper->calls);
    }
    scoped(heap) char *id = take_call_id(stepper->call_ids, entry->call->call_id);
    stepper->calls[entry->call - entries->calls] =
        (struct held_call){ step, describe_call(entry->call, id, entry->has_message) };
    if (entry->has_message)
        add_result(step, id, entry->text, describe_ending(entry->call));
}

static void write_turn(struct stepper *stepper)
{
    for (size_t i = 0; i < stepper->call_count; i++)
        if (stepper->calls[i].call)
            append_to(stepper->calls[i].step, "tool_calls", stepper->calls[i].call);
    for (size_t i = 0; i < json_array_size(stepper->steps); i++) {
        const json_t *step = json_array_get(stepper->steps, i);
        fputs(json_get_integer(step, "step_id", 0) > 1 ? ",\n" : "\n", stepper->out);
        export_json(stepper->out, step);
    }
    json_array_clear(stepper->steps);
    free(MOVE(stepper->calls));
    stepper->call_count = 0;
    stepper->agent_step = NULL;
}

long long atif_write_steps(FILE *out, const struct rows *trial, json_t *step_of_turn)
{
    scoped(stepper) struct stepper stepper = {
        out, row_text(trial, row_has(trial, "model_served") ? "model_served" : "model"), step_of_turn,
        .call_ids = must_have(json_object()), .steps = must_have(json_array())
    };
    read_bills(&stepper, trial);
    scoped(entries) struct entries entries =
        entries_open(trial->source, row_integer(trial, "id"), row_integer(trial, "tries"));
    while (entries_next(&entries)) {
        if (entries.entry.turn != stepper.turn)
            write_turn(&stepper);
        stepper.turn = entries.entry.turn;
        if (text_equal(entries.entry.role, "tool"))
            add_tool_entry(&stepper, &entries);
        else
            add_message(&stepper, &entries.entry);
    }
    if (stepper.count == 0) { /* the format asks for one step at least */
        json_t *step = add_step(&stepper, "system", span_of("picket holds no transcript of this trial."), NULL);
        json_object_set_new(json_object_get(step, "extra"), "placeholder", json_true());
    }
    write_turn(&stepper);
    return stepper.count;
}
