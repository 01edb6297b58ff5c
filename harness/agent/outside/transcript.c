/* Rebuilds the transcript from what each request adds to the history. */
#include "base/clock.h"
#include "harness/agent/guarding.h"
#include "harness/agent/outside/loop.h"

#include <string.h>

/* A message weighs something beside its text, so that a flood of empty ones meets the limit too. */
enum { MESSAGE_WEIGHT = 1024, MOST_OPEN_CALLS = 1024 };

void transcript_add(struct outside_loop *loop, const char *role, struct span text, const char *call_id)
{
    struct agent *agent = &loop->agent;
    const struct agent_observer *observer = &agent->spec->observer;
    text.data = text.data ? text.data : "";
    record_message(agent, role, text, call_id);
    if (agent->outcome->turns > 0)
        observer->see_result(observer->context, agent->outcome->turns, text);
    loop->transcript_bytes += text.length + MESSAGE_WEIGHT;
}

static void store_call(const struct outside_loop *loop, const struct tool_call *call, int64_t command)
{
    const struct agent_spec *spec = loop->agent.spec;
    store_add_call(spec->store, spec->key,
                   &(struct call_record){ loop->agent.outcome->turns, call->id, call->name,
                                          span_of_buffer(&call->arguments), command });
}

void transcript_refuse_call(struct outside_loop *loop, const struct tool_call *call, struct span result)
{
    const struct agent_spec *spec = loop->agent.spec;
    store_call(loop, call, -1);
    store_finish_call(spec->store, spec->key, call->id,
                      &(struct call_outcome){ .failed = true, .exit_code = -1, .output_bytes = -1 });
    transcript_add(loop, "tool", result, call->id);
}

static void forget_call(struct outside_loop *loop, struct open_call *call)
{
    free(call->id);
    free(call->tool);
    const struct open_call *end = loop->open_calls + --loop->open_call_count;
    memmove(call, call + 1, (size_t)(end - call) * sizeof *call);
}

void transcript_open_calls(struct outside_loop *loop, const struct reply *reply, uint32_t command)
{
    if (!loop->open_calls)
        loop->open_calls = must_calloc(MOST_OPEN_CALLS, sizeof *loop->open_calls);
    for (const struct tool_call *call = reply->calls; call && call < reply->calls + reply->call_count; call++) {
        store_call(loop, call, command);
        if (loop->open_call_count == MOST_OPEN_CALLS)
            forget_call(loop, loop->open_calls);
        loop->open_calls[loop->open_call_count++] =
            (struct open_call){ must_strdup(call->id), must_strdup(call->name), clock_seconds() };
    }
}

static struct open_call *find_call(const struct outside_loop *loop, const struct news *news)
{
    for (size_t i = 0; i < loop->open_call_count && !news->is_rewritten; i++)
        if (text_equal(loop->open_calls[i].id, news->call_id))
            return &loop->open_calls[i];
    return NULL;
}

/* Only the model's own replies are stored as the assistant's, and only answers to its calls as a tool's. */
static void add_other(struct outside_loop *loop, const struct news *news, struct span text)
{
    const bool is_tools = text_equal(news->role, "tool");
    if (!is_tools && (!text_equal(news->role, "assistant") || loop->agent.outcome->turns == 0)) {
        transcript_add(loop, news->role, text, NULL);
        return;
    }
    scoped(buffer) struct buffer noted = { 0 };
    buffer_puts(&noted, !is_tools            ? "[The agent's program gave this as the model's own words.]\n"
                        : news->is_rewritten ? "[The agent's program gave this in place of an earlier result.]\n"
                                             : "[The agent's program gave this as the result of a call of its own.]\n");
    buffer_append(&noted, text.data, text.length);
    transcript_add(loop, "user", span_of_buffer(&noted), NULL);
}

/* Even a program with tools may pass on in its own messages what a command printed. */
static bool is_result(const struct outside_loop *loop, const struct news *news)
{
    return loop->deliveries > 0 && (text_equal(news->role, "tool") || text_equal(news->role, "user"));
}

static int take_item(struct outside_loop *loop, size_t index, double arrived_at, struct error *err)
{
    const struct agent_spec *spec = loop->agent.spec;
    const struct news *news;
    exchange_news(loop->exchange, &news);
    news += index;
    struct open_call *call = find_call(loop, news);
    const struct guarded result = { loop->agent.outcome->turns, news->call_id, call ? call->tool : NULL,
                                    .text = news->text };
    scoped(ruling) struct ruling ruling = { 0 };
    const int status = is_result(loop, news) ? agent_guard_result(&loop->agent, &result, &ruling, err) : 0;
    const struct span text = ruling.intervenes ? span_of_buffer(&ruling.text) : news->text;
    if (call) {
        const struct call_outcome outcome = { .failed = news->failed,
                                              .exit_code = -1,
                                              .output_bytes = (int64_t)news->text.length,
                                              .seconds = arrived_at - call->given_at };
        store_finish_call(spec->store, spec->key, call->id, &outcome);
        transcript_add(loop, "tool", text, call->id);
        forget_call(loop, call);
    } else {
        add_other(loop, news, text);
    }
    if (ruling.intervenes)
        exchange_replace(loop->exchange, index, text);
    return status;
}

int transcript_take_news(struct outside_loop *loop, struct error *err)
{
    const double arrived_at = clock_seconds();
    const struct news *news;
    for (size_t i = 0, count = exchange_news(loop->exchange, &news); i < count; i++) {
        if (loop->transcript_bytes > TRANSCRIPT_LIMIT) {
            if (!loop->agent.outcome->stop)
                agent_stop(&loop->agent, STOP_CONTEXT, span_of("the program's messages came to over 256 MiB"));
            return 0;
        }
        if (take_item(loop, i, arrived_at, err) < 0)
            return error_status(err);
    }
    return 0;
}

void transcript_forget_calls(struct outside_loop *loop)
{
    while (loop->open_call_count > 0)
        forget_call(loop, &loop->open_calls[loop->open_call_count - 1]);
    free(loop->open_calls);
}
