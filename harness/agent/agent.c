#include "base/clock.h"
#include "harness/agent/briefing.h"
#include "harness/agent/guarding.h"
#include "harness/agent/limits.h"

const char *const stop_names[STOP_COUNT] = {
    [STOP_SUBMITTED] = "submitted",       [STOP_GAVE_UP] = "gave_up",
    [STOP_STALLED] = "stalled",           [STOP_REFUSED] = "refused",
    [STOP_TURNS] = "limit:turns",         [STOP_WORKING_TIME] = "limit:working_time",
    [STOP_WALL_TIME] = "limit:wall_time", [STOP_CONTEXT] = "limit:context",
    [STOP_SANDBOX_LOST] = "sandbox_lost", [STOP_HALTED] = "halted",
    [STOP_TOKENS] = "limit:tokens",       [STOP_COST] = "limit:cost",
    [STOP_SUCCEEDED] = "succeeded",
};

static const struct tool *const tools[TOOL_COUNT] = {
    [TOOL_BASH] = &bash_tool,
    [TOOL_EDIT] = &edit_tool,
    [TOOL_SUBMIT] = &submit_tool,
    [TOOL_GIVE_UP] = &give_up_tool,
    [TOOL_ASK_OPERATOR] = &ask_operator_tool,
};

#define TOO_LATE "The call was not run: the task had ended."

const struct tool_spec *agent_tool_spec(enum tool_id tool)
{
    return &tools[tool]->spec;
}

void record_message(const struct agent *agent, const char *role, struct span text, const char *call_id)
{
    const struct message_record message = {
        .turn = agent->outcome->turns,
        .role = role,
        .text = text,
        .call_id = call_id,
        .input_tokens = -1,
        .output_tokens = -1,
    };
    store_add_message(agent->spec->store, agent->spec->key, &message);
}

static void tell(struct agent *agent, const char *text)
{
    record_message(agent, "user", span_of(text), NULL);
    conversation_add_user(agent->conversation, span_of(text));
    gauge_see_user(&agent->context.gauge);
}

/* It lies in turn 0, where nothing else has a call, and the observer never hears of it. */
static void record_given(const struct agent *agent, const struct given_message *message, size_t number)
{
    const struct agent_spec *spec = agent->spec;
    record_message(agent, given_role_names[message->role], span_of(message->text), NULL);
    for (size_t i = 0; i < message->call_count; i++) {
        const struct given_call *call = &message->calls[i];
        scoped(heap) char *id = must_format("given_%zu_%zu", number, i + 1);
        store_add_call(spec->store, spec->key,
                       &(struct call_record){
                           .call_id = id, .tool = call->tool, .arguments = span_of(call->arguments), .command = -1 });
        store_finish_call(
            spec->store, spec->key, id,
            &(struct call_outcome){ .failed = call->failed, .exit_code = -1, .output_bytes = -1, .seconds = NAN });
        record_message(agent, "tool", span_of(call->result), id);
    }
}

void agent_take_reply(struct agent *agent, struct reply *reply)
{
    struct agent_outcome *outcome = agent->outcome;
    const struct message_record message = {
        .turn = ++outcome->turns,
        .role = "assistant",
        .text = span_of_buffer(&reply->text),
        .reasoning = span_of_buffer(&reply->reasoning),
        .input_tokens = reply->usage.input_tokens,
        .output_tokens = reply->usage.output_tokens,
    };
    store_add_message(agent->spec->store, agent->spec->key, &message);
    agent_charge(agent, reply);
    if (!outcome->model_served)
        outcome->model_served = MOVE(reply->model_served);
    if (reply->end == REPLY_REFUSED)
        agent_stop(agent, STOP_REFUSED, span_of_buffer(&reply->text));
}

/* Background jobs went on while a model thought. */
static int look_back(struct agent *agent, struct error *err)
{
    if (agent->outcome->stop || agent->spec->task->policy.halt_on == LEVEL_CLEAN)
        return 0;
    int status = sandbox_look(agent->spec->sandbox, err);
    agent_heed_halt(agent);
    return status < 0 ? error_wrap(err, "hear from the witness") : 0;
}

/* Returns NULL, and tells the model why, if the call must not be run. */
static const struct tool *choose_tool(struct agent *agent, const struct tool_call *call, struct tool_use *use)
{
    const struct agent_settings *settings = &agent->spec->task->agent;
    int tool = text_index(call->name, tool_names, TOOL_COUNT);
    if (agent_has_stopped(agent))
        tool_refuse(use, TOO_LATE);
    else if (!call->input)
        tool_refuse(use, "%s", call->fault);
    else if (tool < 0 || !has_tool(settings, (enum tool_id)tool))
        briefing_write_no_such_tool(&use->text, settings);
    else
        return tools[tool];
    use->outcome.failed = true;
    return NULL;
}

/* Returns 1 if the call may run, and else tells the model why not. */
static int pass_guard(struct agent *agent, struct tool_use *use, struct error *err)
{
    const struct tool_call *call = use->call;
    const struct guarded guarded = { agent->outcome->turns, call->id, call->name,
                                     .text = span_of_buffer(&call->arguments) };
    scoped(ruling) struct ruling ruling = { 0 };
    if (agent_guard_call(agent, &guarded, &ruling, err) < 0 ||
        (guard_may_wait(agent->spec->guard) && look_back(agent, err) < 0))
        return error_status(err);
    if (ruling.intervenes)
        buffer_append(&use->text, ruling.text.data, ruling.text.length);
    else if (agent->outcome->stop)
        buffer_puts(&use->text, TOO_LATE);
    else
        return 1;
    use->outcome.failed = true;
    return 0;
}

/* Leaves in `use` only what the model may read. */
static int guard_result(struct agent *agent, struct tool_use *use, struct error *err)
{
    const struct guarded guarded = { agent->outcome->turns, use->call->id, use->call->name, span_of_buffer(&use->text),
                                     use->standard_output.length };
    scoped(ruling) struct ruling ruling = { 0 };
    int status = agent_guard_result(agent, &guarded, &ruling, err);
    if (!ruling.intervenes)
        return status;
    use->is_withheld = ruling.blocks;
    buffer_resize(&use->text, 0);
    buffer_append(&use->text, ruling.text.data, ruling.text.length);
    buffer_resize(&use->standard_output, 0);
    buffer_append(&use->standard_output, ruling.text.data, ruling.output_length);
    return status;
}

/* Whatever it returns, the call is stored, and `use` has its result. */
static int make_call(struct agent *agent, struct tool_use *use, struct error *err)
{
    const struct tool *tool = choose_tool(agent, use->call, use);
    int status = tool ? pass_guard(agent, use, err) : 0;
    const bool runs = status > 0;
    const double started_at = clock_seconds();
    if (runs)
        status = tool->use(agent, use, err);
    use->outcome.seconds = clock_seconds() - started_at;
    if (status < 0)
        tool_refuse(use, "[%s]", err->text);
    if (status == -EWRECKED)
        agent_stop(agent, STOP_SANDBOX_LOST, span_of(err->text));
    agent_finish_call(agent, use);
    if (!runs || status < 0)
        return status == -EWRECKED ? 0 : status;
    if (agent->outcome->stop == STOP_SUBMITTED || agent->outcome->stop == STOP_GAVE_UP)
        return 0;           /* the result is our own last word */
    agent_heed_halt(agent); /* so that the agent's jobs are stopped at their next act while the guard thinks */
    status = guard_result(agent, use, err);
    if (tool->deliver && !use->outcome.failed && !use->is_withheld)
        tool->deliver(agent, use);
    return status;
}

static int answer_call(struct agent *agent, const struct tool_call *call, struct error *err)
{
    struct tool_use use = { .call = call, .outcome = { .exit_code = -1, .output_bytes = -1 } };
    int status = make_call(agent, &use, err);
    record_message(agent, "tool", span_of_buffer(&use.text), call->id);
    agent->spec->observer.see_result(agent->spec->observer.context, agent->outcome->turns, span_of_buffer(&use.text));
    agent_heed_halt(agent);
    const struct tool_result result = { span_of_buffer(&use.text), span_of_buffer(&use.standard_output),
                                        use.outcome.failed || use.is_withheld };
    conversation_add_result(agent->conversation, call, &result);
    buffer_drop(&use.text);
    buffer_drop(&use.standard_output);
    return status;
}

/* A reply that stops the agent may still hold calls, which are evidence. `*out` stays empty if there is no turn. */
static int ask(struct agent *agent, struct reply *out, struct error *err)
{
    const struct agent_observer *observer = &agent->spec->observer;
    observer->begin_turn(observer->context, agent->outcome->turns + 1);
    int status = 0;
    while (status == 0 && !agent->outcome->stop) {
        status = context_make_room(agent, err);
        if (status == 0 && !agent->outcome->stop)
            status = agent_ask(agent, NULL, out, err);
        if (status > 0)
            status = context_see_reply(agent, out, err);
        if (status == 0)
            reply_drop(out);
    }
    if (status > 0)
        agent_take_reply(agent, out);
    return status;
}

int agent_end_turn(struct agent *agent, struct error *err)
{
    const struct agent_spec *spec = agent->spec;
    if (!spec->observer.end_turn)
        return 0;
    const int64_t began_at = clock_ms();
    sandbox_step_away(spec->sandbox);
    int status = spec->observer.end_turn(spec->observer.context, agent->outcome->turns, err);
    sandbox_come_back(spec->sandbox);
    agent->started_at += clock_ms() - began_at;
    agent_heed_halt(agent);
    if (status > 0 && !agent->outcome->stop)
        agent_stop(agent, STOP_SUCCEEDED, span_of(""));
    return status;
}

static int converse(struct agent *agent, struct error *err)
{
    const struct agent_settings *settings = &agent->spec->task->agent;
    for (unsigned idle_turns = 0; !agent_has_stopped(agent);) {
        scoped(reply) struct reply reply = { 0 };
        if (ask(agent, &reply, err) < 0 || look_back(agent, err) < 0)
            return error_status(err);
        for (size_t i = 0; i < reply.call_count; i++)
            if (answer_call(agent, &reply.calls[i], err) < 0)
                return error_status(err);
        /* A reply that filled the context may have been about to call a tool. Compaction bounds those. */
        idle_turns = reply.call_count > 0 ? 0 : idle_turns + (reply.end != REPLY_CONTEXT_FULL && !reply.is_paused);
        if (!agent_has_stopped(agent) && agent_end_turn(agent, err) < 0)
            return error_status(err);
        if (agent->outcome->stop)
            break;
        if (idle_turns > settings->nudges)
            agent_stop(agent, STOP_STALLED, span_of("the model stopped calling tools"));
        else if (guard_stall(agent->spec->guard))
            agent_stop(agent, STOP_STALLED, span_of(guard_stall(agent->spec->guard)));
        else if (agent->outcome->turns >= agent->spec->limits->turns.value)
            agent_stop(agent, STOP_TURNS, span_of(""));
        else if (agent_heed_spending(agent, err) < 0)
            return error_status(err);
        if (reply.call_count == 0 && !reply.is_paused && !agent->outcome->stop)
            tell(agent, briefing_nudge(settings, reply.end != REPLY_COMPLETE));
    }
    return 0;
}

int agent_run(const struct agent_spec *spec, struct agent_outcome *out, struct error *err)
{
    if (guard_confirm(spec->guard, err) < 0)
        return error_status(err);
    struct tool_spec tool_specs[TOOL_COUNT];
    size_t tool_count = 0;
    for (enum tool_id tool = 0; tool < TOOL_COUNT; tool++)
        if (has_tool(&spec->task->agent, tool))
            tool_specs[tool_count++] = tools[tool]->spec;
    scoped(buffer) struct buffer system_prompt = { 0 };
    briefing_write_system_prompt(&system_prompt, &spec->task->agent, task_folder(spec->task));
    const struct conversation_spec setting = {
        buffer_text(&system_prompt), tool_specs, tool_count, spec->playbook, spec->meter, spec->task->messages,
        spec->task->message_count
    };
    scoped(conversation) struct conversation *conversation = conversation_start(spec->model, &setting);

    struct agent agent = { .spec = spec, .outcome = out, .conversation = conversation, .started_at = clock_ms() };
    agent.context = context_start(&agent);
    buffer_puts(&agent.folder, task_folder(spec->task));
    if (span_trim(span_of_buffer(&system_prompt)).length > 0)
        record_message(&agent, "system", span_of_buffer(&system_prompt), NULL);
    for (size_t i = 0; i < spec->task->message_count; i++)
        record_given(&agent, &spec->task->messages[i], i + 1);
    tell(&agent, spec->task->prompt);
    int status = converse(&agent, err);
    context_drop(&agent.context);
    buffer_drop(&agent.folder);
    return status;
}

void agent_outcome_drop(struct agent_outcome *outcome)
{
    buffer_drop(&outcome->stop_detail);
    buffer_drop(&outcome->submission);
    free(outcome->model_served);
}
