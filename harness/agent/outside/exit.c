/* What it means that the program has exited. */
#include "harness/agent/outside/loop.h"

#include <signal.h>

enum { QUOTED_OUTPUT_LIMIT = 240, QUOTED_DENIAL_LIMIT = 160 };

/* Appends the clues: the request that was last turned down, and the end of what the program printed. */
static void explain(struct buffer *out, const struct outside_loop *loop)
{
    const struct shell_result *result = &loop->program.result;
    if (result->memory_ran_out)
        buffer_puts(out, ", and the sandbox had run out of memory");
    const struct span denial = span_head(span_of(loop->lately.denial.text), QUOTED_DENIAL_LIMIT);
    if (loop->lately.denials > 0)
        buffer_printf(out, "; its last request was refused: %.*s", (int)denial.length, denial.data);
    scoped(buffer) struct buffer printed = { 0 };
    capture_write(result->errors.total > 0 ? &result->errors : &result->output, &printed);
    const struct span end = span_tail(span_trim(span_of_buffer(&printed)), QUOTED_OUTPUT_LIMIT);
    buffer_puts(out, end.length > 0 ? "; it printed: " : "; it printed nothing");
    text_repair(out, end);
}

int outside_blame(const struct outside_loop *loop, const char *what, struct error *err)
{
    scoped(buffer) struct buffer clues = { 0 };
    explain(&clues, loop);
    return error_set(err, loop->lately.denial_is_ours ? EREFUSED : EIO, "the agent's program %s%s", what, clues.data);
}

/* The model cannot have broken a sandbox before any reply of its has got there. */
int outside_judge_wreck(struct outside_loop *loop, struct error *err)
{
    if (loop->deliveries == 0) {
        err->code = EIO;
        return -EIO;
    }
    buffer_resize(&loop->agent.outcome->stop_detail, 0);
    agent_stop(&loop->agent, STOP_SANDBOX_LOST, span_of(err->text));
    return 0;
}

/* Returns 1 if the program left an answer, or something else in its place; the agent has then stopped. An empty
 * one is all that a redirection leaves of a program that has failed. */
static int take_answer(struct agent *agent, bool has_failed, struct error *err)
{
    scoped(file_set) struct file_set files = { 0 };
    const int64_t limit = ANSWER_LIMIT + ENTRY_WEIGHT + sizeof ANSWER_PATH;
    const int status = sandbox_take(agent->spec->sandbox, ANSWER_PATH, limit, &files, err);
    if (status < 0 && !sandbox_files_are_in_the_way(status))
        return error_wrap(err, "take the agent's answer");
    if (status == 0 && files.count == 0)
        return 0;
    if (status < 0 || files.entries[0].type != FILE_REGULAR) {
        agent_stop(agent, STOP_STALLED, span_of("$PICKET_ANSWER is not a regular file of up to 1 MiB"));
        return 1;
    }
    if (has_failed && files.entries[0].data.length == 0)
        return 0;
    buffer_append(&agent->outcome->submission, files.entries[0].data.data, files.entries[0].data.length);
    agent->outcome->stop = STOP_SUBMITTED;
    return 1;
}

static void submit(struct outside_loop *loop)
{
    struct agent_outcome *outcome = loop->agent.outcome;
    const enum scaffold_answer answer = loop->agent.spec->scaffold->answer;
    if (answer == ANSWER_LAST_REPLY)
        buffer_append(&outcome->submission, loop->last_words.data, loop->last_words.length);
    else if (answer == ANSWER_OUTPUT)
        capture_write(&loop->program.result.output, &outcome->submission);
    outcome->stop = STOP_SUBMITTED;
}

/* As a shell tells it. The model can send the program a signal, so such an end is never put down to us. */
static bool is_of_signal(int status)
{
    return status > 128 && status < 128 + NSIG;
}

int outside_judge_exit(struct outside_loop *loop, struct error *err)
{
    const struct shell_result *result = &loop->program.result;
    if (result->folder_missing)
        return error_set(err, EIO, "the agent's program cannot start in %s", task_folder(loop->agent.spec->task));
    scoped(buffer) struct buffer what = { 0 };
    buffer_printf(&what, "exited with %d", result->status);
    if (!loop->has_heard && !loop->lately.filled_context) {
        buffer_puts(&what,
                    loop->is_under_way || loop->denials > 0 ? " before it had a reply" : " before its first request");
        return outside_blame(loop, what.data, err);
    }
    const int status = loop->has_heard ? take_answer(&loop->agent, result->status != 0, err) : 0;
    if (status != 0)
        return status < 0 ? status : 0;
    const bool gave_up = result->status != 0 && !is_of_signal(result->status);
    if (gave_up && loop->lately.outwaited_client)
        buffer_puts(&what, " after it gave up waiting through an outage of the API");
    if (gave_up && (loop->lately.outwaited_client || (loop->lately.denial_is_ours && !loop->lately.filled_context)))
        return outside_blame(loop, what.data, err);
    if (result->status == 0 && !loop->lately.filled_context) {
        submit(loop);
        return 0;
    }
    scoped(buffer) struct buffer detail = { 0 };
    buffer_printf(&detail, "the program %s", what.data);
    explain(&detail, loop);
    agent_stop(&loop->agent, loop->lately.filled_context ? STOP_CONTEXT : STOP_STALLED, span_of_buffer(&detail));
    return 0;
}
