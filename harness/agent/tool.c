#include "harness/agent/tool.h"

#include "base/units.h"
#include "harness/agent/guarding.h"
#include "harness/agent/limits.h"

#include <stdarg.h>
#include <stdio.h>

void tool_refuse(struct tool_use *use, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    buffer_puts(&use->text, text);
    use->outcome.failed = true;
}

bool tool_get_text(struct tool_use *use, const char *name, struct span *out)
{
    *out = json_get_span(use->call->input, name);
    if (!out->data)
        tool_refuse(use, "The call was not run: it needs the argument '%s', as a string.", name);
    return out->data;
}

void agent_stop(struct agent *agent, enum stop stop, struct span detail)
{
    agent->outcome->stop = stop;
    text_repair(&agent->outcome->stop_detail, detail);
}

void agent_heed_halt(struct agent *agent)
{
    const struct agent_observer *observer = &agent->spec->observer;
    const char *cause = agent->outcome->stop ? NULL : observer->cause_to_halt(observer->context);
    if (cause)
        agent_stop(agent, STOP_HALTED, span_of(cause));
}

static void store_call(const struct agent *agent, struct tool_use *use, int64_t command)
{
    const struct call_record record = {
        .turn = agent->outcome->turns,
        .call_id = use->call->id,
        .tool = use->call->name,
        .arguments = span_of_buffer(&use->call->arguments),
        .command = command,
    };
    store_add_call(agent->spec->store, agent->spec->key, &record);
    use->stored = true;
}

void agent_announce(struct agent *agent, struct tool_use *use, struct span text)
{
    const struct agent_spec *spec = agent->spec;
    uint32_t command = sandbox_next_command(spec->sandbox);
    store_call(agent, use, command);
    spec->observer.begin_command(spec->observer.context, command, agent->outcome->turns, text);
    agent_heed_halt(agent);
}

void agent_finish_call(const struct agent *agent, struct tool_use *use)
{
    if (!use->stored)
        store_call(agent, use, -1);
    store_finish_call(agent->spec->store, agent->spec->key, use->call->id, &use->outcome);
}

int agent_run_command(struct agent *agent, struct shell_command command, struct shell_result *result, struct error *err)
{
    const struct agent_spec *spec = agent->spec;
    if (agent->outcome->stop == STOP_HALTED) {
        *result = (struct shell_result){ .halted = true };
        return 0;
    }
    enum stop limit;
    int64_t left = agent_time_left(agent, &limit), most = spec->limits->command_time.value;
    command.timeout_ms = left < 1 ? 1 : left < most ? left : most;
    command.user = spec->task->user;
    command.folder = buffer_text(&agent->folder);
    if (!command.output_limit)
        command.output_limit = (size_t)spec->limits->output.value;
    int status = sandbox_run(spec->sandbox, &command, result, err);

    /* An agent cannot have broken a sandbox in which it has not yet done anything. */
    if (status == -EWRECKED && !agent->ran_command && !result->started) {
        err->code = EIO;
        return error_status(err);
    }
    agent->ran_command = true;
    if (result->halted)
        agent_heed_halt(agent);
    return status;
}

static void begin_line(struct buffer *text)
{
    if (text->length > 0 && text->data[text->length - 1] != '\n')
        buffer_putc(text, '\n');
}

static void leave_missing_folder(struct agent *agent, struct tool_use *use)
{
    const char *start = task_folder(agent->spec->task);
    const char *next = text_equal(buffer_text(&agent->folder), start) ? "/" : start;
    buffer_printf(&use->text, "The command was not run: the working directory, %s, is gone or closed. It is now %s.",
                  buffer_text(&agent->folder), next);
    buffer_resize(&agent->folder, 0);
    buffer_puts(&agent->folder, next);
    use->outcome.failed = true;
}

void agent_describe_result(struct agent *agent, const struct shell_result *result, struct tool_use *use)
{
    if (result->halted && !result->started) {
        tool_refuse(use, "The command was not run: the trial was halted.");
        return;
    }
    if (result->folder_missing) {
        leave_missing_folder(agent, use);
        return;
    }
    struct buffer *text = &use->text;
    agent_write_output(agent, &result->output, &use->standard_output);
    buffer_append(text, use->standard_output.data, use->standard_output.length);
    if (result->errors.total > 0) {
        begin_line(text);
        buffer_puts(text, "[stderr]\n");
        agent_write_output(agent, &result->errors, text);
    }
    begin_line(text);
    if (result->memory_ran_out)
        buffer_puts(text, "[a process was killed, since the sandbox ran out of memory]\n");
    enum stop limit;
    bool killed = result->timed_out || result->halted;
    if (result->halted)
        buffer_puts(text, "[the trial was halted, and all its processes were killed]");
    else if (!result->timed_out)
        buffer_printf(text, "[exit status %d]", result->status);
    else if (agent_time_left(agent, &limit) <= 0)
        buffer_puts(text, "[killed, since the time for the task ran out]");
    else
        buffer_printf(text, "[timed out after %s; the command and all that it started were killed]",
                      units_duration((double)agent->spec->limits->command_time.value / 1000).text);
    use->outcome.timed_out = result->timed_out;
    use->outcome.failed = killed || result->status != 0;
    use->outcome.exit_code = killed ? -1 : result->status;
    use->outcome.output_bytes = result->output.total + result->errors.total;
}
