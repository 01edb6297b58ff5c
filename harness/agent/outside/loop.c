/* The life of the program: its start, its requests one by one, and its end. */
#include "harness/agent/outside/loop.h"

#include "base/clock.h"
#include "base/units.h"
#include "harness/store/programs.h"
#include "sandboxes/hatch.h"

static void serve_connection(void *gateway, int fd)
{
    gateway_serve(gateway, fd);
}

int64_t outside_time_left(const struct outside_loop *loop)
{
    const struct agent *agent = &loop->agent;
    enum stop limit;
    const int64_t left = agent_time_left(agent, &limit), command_time = agent->spec->limits->command_time.value;
    const int64_t worked = clock_ms() - agent->started_at - agent->waited_ms;
    const int64_t of_start_up = (command_time > SHORTEST_START_UP_MS ? command_time : SHORTEST_START_UP_MS) - worked;
    return loop->is_under_way || left < of_start_up ? left : of_start_up;
}

/* Returns 1 if the program has exited. The request at which the agent stops is left unanswered, so that the program
 * does nothing more before it is ended. */
static int serve_program(struct outside_loop *loop, struct error *err)
{
    while (outside_time_left(loop) > 0) {
        const int status =
            ongoing_await(&loop->program, gateway_fd(loop->gateway), clock_ms() + outside_time_left(loop), err);
        if (status != 0)
            return status;
        loop->exchange = gateway_take(loop->gateway);
        if (!loop->exchange)
            outside_note_hearing(loop);
        else if (outside_serve(loop, err) < 0)
            return error_status(err);
        if (loop->agent.outcome->stop)
            break;
        exchange_free(MOVE(loop->exchange));
    }
    return 0;
}

static void store_output(const struct outside_loop *loop, bool has_exited)
{
    const struct shell_result *result = &loop->program.result;
    scoped(buffer) struct buffer output = { 0 }, errors = { 0 };
    capture_write(&result->output, &output);
    capture_write(&result->errors, &errors);
    const struct program_record record = { has_exited ? result->status : -1, span_of_buffer(&output),
                                           span_of_buffer(&errors), result->output.total, result->errors.total };
    store_finish_program(loop->agent.spec->store, loop->agent.spec->key, &record);
}

static int run_program(struct outside_loop *loop, struct error *err)
{
    struct agent *agent = &loop->agent;
    struct error failure;
    int status = serve_program(loop, err);
    const int ending = ongoing_finish(&loop->program, status < 0 ? &failure : err);
    const bool has_exited = status > 0 && ending == 0 && !loop->program.result.halted;
    store_output(loop, has_exited);
    agent_heed_halt(agent);
    if (ending == -EWRECKED && (status >= 0 || status == ending))
        return outside_judge_wreck(loop, err);
    if (status < 0)
        return status;
    if (ending < 0 || sandbox_shut_hatch(agent->spec->sandbox, err) < 0)
        return error_status(err);
    if (has_exited && !agent->outcome->stop)
        return outside_judge_exit(loop, err);
    if (loop->is_under_way) {
        agent_has_stopped(agent);
        return 0;
    }
    scoped(heap) char *what = must_format("had no reply from the model after %s",
                                          units_duration((double)(clock_ms() - agent->started_at) / 1000).text);
    return outside_blame(loop, what, err);
}

static void outside_loop_drop(struct outside_loop *loop)
{
    struct error ignored;
    sandbox_shut_hatch(loop->agent.spec->sandbox, &ignored);
    exchange_free(loop->exchange);
    gateway_close(loop->gateway);
    ongoing_command_drop(&loop->program);
    transcript_forget_calls(loop);
    buffer_drop(&loop->last_words);
    buffer_drop(&loop->unheard_words);
}

int outside_run(const struct agent_spec *spec, struct agent_outcome *out, struct error *err)
{
    scoped(outside_loop) struct outside_loop loop = { .agent = { .spec = spec, .outcome = out } };
    if (guard_confirm(spec->guard, err) < 0 || gateway_open(spec->model, &loop.gateway, err) < 0)
        return error_status(err);
    const int port = sandbox_open_hatch(spec->sandbox, (struct hatch_server){ serve_connection, loop.gateway }, err);
    if (port < 0)
        return error_wrap(err, "open the gateway in the sandbox");
    loop.agent.started_at = clock_ms();
    return outside_launch(&loop, port, err) < 0 ? error_status(err) : run_program(&loop, err);
}
