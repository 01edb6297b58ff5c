#include "harness/agent/limits.h"

#include "base/clock.h"
#include "base/units.h"

/* The clock_ms time at which `wall_time` runs out, or 0. */
static int64_t agent_deadline(const struct agent *agent)
{
    int64_t wall_time = agent->spec->limits->wall_time.value;
    return wall_time ? agent->started_at + agent->delayed_ms + wall_time : 0;
}

int64_t agent_time_left(const struct agent *agent, enum stop *limit)
{
    int64_t now = clock_ms(), deadline = agent_deadline(agent);
    int64_t working = agent->spec->limits->working_time.value - (now - agent->started_at - agent->waited_ms);
    int64_t wall = deadline ? deadline - now : INT64_MAX;
    *limit = wall < working ? STOP_WALL_TIME : STOP_WORKING_TIME;
    return wall < working ? wall : working;
}

bool agent_has_stopped(struct agent *agent)
{
    enum stop limit;
    if (!agent->outcome->stop && agent_time_left(agent, &limit) <= 0)
        agent->outcome->stop = limit;
    return agent->outcome->stop;
}

int agent_ask_through(struct agent *agent, reply_source *source, void *context, struct reply *out, struct error *err)
{
    int64_t asked_at = clock_ms(), deadline = agent_deadline(agent);
    sandbox_step_away(agent->spec->sandbox);
    int status = source(context, deadline, out, err);
    sandbox_come_back(agent->spec->sandbox);
    agent->waited_ms += clock_ms() - asked_at;
    if (status < 0 && status != -ECANCELED) { /* a halt meanwhile is the trial's end, whatever became of the request */
        agent_heed_halt(agent);
        if (agent->outcome->stop)
            return 0;
    }
    if (status == -ETIME && deadline) {
        agent_stop(agent, STOP_WALL_TIME, span_of(""));
        return 0;
    }
    if (status < 0)
        return status;
    agent->delayed_ms += out->delayed_ms;
    return 1;
}

struct question {
    struct conversation *conversation;
    const struct aside *aside;
};

static int ask_conversation(void *context, int64_t deadline, struct reply *out, struct error *err)
{
    const struct question *question = context;
    return question->aside ? conversation_ask_aside(question->conversation, question->aside, deadline, out, err)
                           : conversation_next(question->conversation, deadline, out, err);
}

int agent_ask(struct agent *agent, const struct aside *aside, struct reply *out, struct error *err)
{
    return agent_ask_through(agent, ask_conversation, &(struct question){ agent->conversation, aside }, out, err);
}

void agent_charge(struct agent *agent, const struct reply *reply)
{
    struct consumption *spent = &agent->spent;
    bool is_counted = reply->usage.input_tokens >= 0 && reply->usage.output_tokens >= 0;
    const struct usage *usage = is_counted ? &reply->usage : &reply->estimate;
    usage_add(&agent->outcome->usage, &reply->usage);
    spent->replies++;
    spent->uncounted += !is_counted;
    spent->unpriced += isnan(reply->usage.cost_usd) != 0;
    spent->tokens += usage->input_tokens + usage->output_tokens;
    if (!model_script_name(agent->spec->model))
        spent->cost_usd += isnan(reply->usage.cost_usd) ? reply->estimate.cost_usd : reply->usage.cost_usd;
}

static void stop_spending(struct agent *agent, enum stop stop, const char *amount)
{
    const struct consumption *spent = &agent->spent;
    scoped(buffer) struct buffer detail = { 0 };
    buffer_printf(&detail, "the replies came to %s", amount);
    unsigned guessed = stop == STOP_COST ? spent->unpriced : spent->uncounted;
    if (guessed > 0)
        buffer_printf(&detail, ", by an estimate: for %u of %u, %s", guessed, spent->replies,
                      guessed == spent->uncounted ? "the API gave no usage" : "the usage or a rate is unknown");
    agent_stop(agent, stop, span_of_buffer(&detail));
}

int agent_heed_spending(struct agent *agent, struct error *err)
{
    const struct limits *limits = agent->spec->limits;
    const struct consumption *spent = &agent->spent;
    if (limits->tokens.value && spent->tokens >= limits->tokens.value) {
        scoped(heap) char *amount = must_format("%lld tokens", (long long)spent->tokens);
        stop_spending(agent, STOP_TOKENS, amount);
        return 0;
    }
    if (!limits->cost.value)
        return 0;
    if (isnan(spent->cost_usd))
        return error_set(err, EIO,
                         "the limit on cost cannot be enforced, since the cost of a reply is unknown; give the model "
                         "all its prices in the models file");
    /* A sum of fractions can fall just short of the amount that it stands for. */
    if (spent->cost_usd * COST_UNITS + 1e-3 >= (double)limits->cost.value)
        stop_spending(agent, STOP_COST, units_dollars(spent->cost_usd).text);
    return 0;
}
