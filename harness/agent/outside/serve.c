/* One request of the program's: the end of the turn before it, the model's reply, the guard, and the delivery. */
#include "harness/agent/guarding.h"
#include "harness/agent/outside/command_text.h"
#include "harness/agent/outside/loop.h"
#include "harness/store/programs.h"

/* A request that gets no reply costs no turn, so those are bounded apart. */
enum { MOST_DENIALS_IN_A_ROW = 100, MOST_DENIALS_STORED = 1000, OUTAGE_MS = 1000 };

#define BLOCKED_WITH_ANOTHER "The call was not run, since another call of the same reply was blocked."

static int deny(struct outside_loop *loop, const char *kind, const char *reason, struct error *err)
{
    struct agent *agent = &loop->agent;
    loop->lately.denial_is_ours = !text_equal(kind, "provider_tool") && !text_equal(kind, "context");
    error_describe(&loop->lately.denial, EINVAL, "%s", reason);
    if (loop->denials++ < MOST_DENIALS_STORED)
        store_add_denial(agent->spec->store, agent->spec->key, agent->outcome->turns, kind, loop->lately.denial.text);
    if (++loop->lately.denials < MOST_DENIALS_IN_A_ROW)
        return 0;
    scoped(heap) char *what = must_format("made %d requests in a row that got no reply", MOST_DENIALS_IN_A_ROW);
    if (agent->outcome->turns == 0)
        return outside_blame(loop, what, err);
    scoped(heap) char *detail = must_format("the program %s; the last: %s", what, loop->lately.denial.text);
    agent_stop(agent, STOP_STALLED, span_of(detail));
    return 0;
}

/* Some acts can be judged only once their command has ended, as the program's have when it asks again. */
static int look_back(struct outside_loop *loop, struct error *err)
{
    struct agent *agent = &loop->agent;
    if (agent->outcome->stop || agent->spec->task->policy.halt_on == LEVEL_CLEAN || loop->deliveries == 0)
        return 0;
    const int status = ongoing_take_stock(&loop->program, err);
    agent_heed_halt(agent);
    return status;
}

/* Stops an agent that may have no further turn. */
static int close_turn(struct outside_loop *loop, struct error *err)
{
    struct agent *agent = &loop->agent;
    const struct agent_spec *spec = agent->spec;
    if (agent_has_stopped(agent) || loop->closed_turn == agent->outcome->turns)
        return 0;
    loop->closed_turn = agent->outcome->turns;
    if (agent_end_turn(agent, err) < 0)
        return error_status(err);
    if (agent->outcome->stop)
        return 0;
    if (guard_stall(spec->guard))
        agent_stop(agent, STOP_STALLED, span_of(guard_stall(spec->guard)));
    else if (agent->outcome->turns >= spec->limits->turns.value)
        agent_stop(agent, STOP_TURNS, span_of(""));
    else
        return agent_heed_spending(agent, err);
    return 0;
}

struct asking {
    const struct outside_loop *loop;
    bool was_refused;
};

static int ask_gateway(void *context, int64_t deadline, struct reply *out, struct error *err)
{
    struct asking *asking = context;
    const int status = exchange_ask(asking->loop->exchange, asking->loop->agent.spec->meter, deadline, out, err);
    asking->was_refused = status == 0;
    return status;
}

/* Returns 1 with a reply that is a turn. */
static int ask(struct outside_loop *loop, struct reply *out, struct error *err)
{
    struct agent *agent = &loop->agent;
    const struct agent_observer *observer = &agent->spec->observer;
    observer->begin_turn(observer->context, agent->outcome->turns + 1);
    struct asking asking = { .loop = loop };
    const int status = agent_ask_through(agent, ask_gateway, &asking, out, err);
    loop->is_under_way |= !asking.was_refused;
    if (status <= 0)
        return status;
    if (asking.was_refused)
        return deny(loop, "api", err->text, err);
    if (out->end == REPLY_CONTEXT_FULL && out->usage.input_tokens == 0) { /* the program may shorten its history */
        loop->lately.filled_context = true;
        exchange_deliver(loop->exchange);
        return deny(loop, "context", buffer_text(&out->text), err);
    }
    loop->lately = (struct since_turn){ 0 };
    agent_take_reply(agent, out);
    return 1;
}

/* Could the program be reading commands from the reply's text? One with tools may ask without them for a title or a
 * summary, which it does not run. One without may have made a side request with some, and so may its model. */
static bool is_plain(const struct outside_loop *loop, const struct reply *reply)
{
    return reply->call_count == 0 && (!loop->has_tools || exchange_goes_on_without_tools(loop->exchange));
}

/* What the guard made of a reply: of each call, or of its text if the program can only be reading commands from that.
 */
struct review {
    struct ruling *rulings;
    size_t count;
    bool blocks;
};

static void review_drop(struct review *review)
{
    for (size_t i = 0; i < review->count; i++)
        ruling_drop(&review->rulings[i]);
    free(review->rulings);
}

static int review_reply(struct outside_loop *loop, const struct reply *reply, struct review *out, struct error *err)
{
    const unsigned turn = loop->agent.outcome->turns;
    out->count = reply->call_count > 0 ? reply->call_count : is_plain(loop, reply);
    out->rulings = must_calloc(out->count + 1, sizeof *out->rulings);
    for (size_t i = 0; i < out->count && !agent_has_stopped(&loop->agent); i++) {
        const struct tool_call *call = reply->call_count > 0 ? &reply->calls[i] : NULL;
        const struct guarded subject = { turn, call ? call->id : NULL, call ? call->name : NULL,
                                         .text = span_of_buffer(call ? &call->arguments : &reply->text) };
        const int status = agent_guard_call(&loop->agent, &subject, &out->rulings[i], err);
        out->blocks |= out->rulings[i].intervenes;
        if (status < 0)
            return status;
    }
    return 0;
}

/* A reply goes to the program whole or not at all. `others` answers the calls that the guard let pass. */
static void keep_back(struct outside_loop *loop, const struct reply *reply, const struct review *review,
                      const char *others)
{
    scoped(heap) struct span *results = must_calloc(review->count + 1, sizeof *results);
    for (size_t i = 0; i < review->count; i++) {
        const struct ruling *ruling = &review->rulings[i];
        results[i] = ruling->intervenes ? span_of_buffer(&ruling->text) : span_of(others);
        if (reply->call_count > 0)
            transcript_refuse_call(loop, &reply->calls[i], results[i]);
        else if (ruling->intervenes)
            transcript_add(loop, "user", results[i], NULL);
    }
    if (review->blocks)
        exchange_withhold(loop->exchange, results, review->count);
}

void outside_note_hearing(struct outside_loop *loop)
{
    if (!gateway_reply_was_heard(loop->gateway))
        return;
    loop->has_heard = true;
    loop->lately.outwaited_client = false;
    if (span_trim(span_of_buffer(&loop->unheard_words)).length == 0)
        return;
    buffer_drop(&loop->last_words);
    loop->last_words = loop->unheard_words;
    loop->unheard_words = (struct buffer){ 0 };
}

/* No reply reaches the program that a kill could keep out of the transcript. */
static int deliver(struct outside_loop *loop, const struct reply *reply, struct error *err)
{
    struct agent *agent = &loop->agent;
    const struct agent_spec *spec = agent->spec;
    const uint32_t command = sandbox_next_command(spec->sandbox);
    scoped(buffer) struct buffer text = { 0 };
    for (size_t i = 0; i < reply->call_count; i++)
        command_text_add_call(&text, span_of_buffer(&reply->calls[i].arguments));
    if (is_plain(loop, reply))
        command_text_add_reply(&text, span_of_buffer(&reply->text));
    transcript_open_calls(loop, reply, command);
    store_add_delivery(spec->store, spec->key, agent->outcome->turns, command, is_plain(loop, reply));
    spec->observer.begin_command(spec->observer.context, command, agent->outcome->turns,
                                 (struct span){ buffer_text(&text), text.length });
    agent_heed_halt(agent);
    if (agent->outcome->stop)
        return 0;
    if (ongoing_begin_command(&loop->program, err) < 0)
        return error_status(err);
    loop->deliveries++;
    buffer_resize(&loop->unheard_words, 0);
    buffer_append(&loop->unheard_words, reply->text.data, reply->text.length);
    loop->lately.outwaited_client = !exchange_deliver(loop->exchange) && reply->delayed_ms >= OUTAGE_MS;
    outside_note_hearing(loop);
    return 0;
}

/* Returns 1 if the guard withheld the reply, so that the model must be asked again. */
static int take_turn(struct outside_loop *loop, struct error *err)
{
    scoped(reply) struct reply reply = { 0 };
    int status = close_turn(loop, err);
    if (status < 0 || loop->agent.outcome->stop || (status = ask(loop, &reply, err)) <= 0)
        return status;
    scoped(review) struct review review = { 0 };
    status = review_reply(loop, &reply, &review, err);
    if (status == 0)
        status = look_back(loop, err);
    const bool goes_on = status == 0 && !agent_has_stopped(&loop->agent);
    if (goes_on && !review.blocks)
        return deliver(loop, &reply, err);
    keep_back(loop, &reply, &review, goes_on ? BLOCKED_WITH_ANOTHER : "The call was not run: the task had ended.");
    return status < 0 ? status : goes_on;
}

int outside_serve(struct outside_loop *loop, struct error *err)
{
    static const char *const kinds[] = { [REFUSED_MALFORMED] = "malformed",
                                         [REFUSED_MODEL] = "model",
                                         [REFUSED_PROVIDER_TOOL] = "provider_tool",
                                         [REFUSED_UNSUPPORTED] = "unsupported" };
    enum gateway_refusal kind;
    const char *refusal = exchange_refusal(loop->exchange, &kind);
    if (refusal)
        return deny(loop, kinds[kind], refusal, err);
    loop->has_tools |= exchange_offers_tools(loop->exchange);
    if (look_back(loop, err) < 0 || transcript_take_news(loop, err) < 0)
        return error_status(err);
    int status;
    while ((status = take_turn(loop, err)) > 0)
        continue;
    return status;
}
