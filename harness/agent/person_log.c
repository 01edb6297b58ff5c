#include "harness/agent/person_log.h"

#include "base/clock.h"
#include "base/units.h"

#include <string.h>

/* Past the first, results are cut to the second. */
enum { TRANSCRIPT_BYTES = 8 << 20, SHORT_RESULT_BYTES = 256 };

/* The state after a byte, by the grammar of ECMA-48. A line's end closes a string that would never end. */
static enum escape_state follow(enum escape_state state, char byte)
{
    if (byte == '\033')
        return AFTER_ESCAPE;
    if (state == AFTER_ESCAPE && byte && strchr("]PX^_", byte))
        return IN_STRING;
    if (state == AFTER_ESCAPE)
        return byte == '[' ? IN_CONTROL : byte >= ' ' && byte <= '/' ? AFTER_ESCAPE : IN_TEXT;
    if (state == IN_CONTROL)
        return byte >= ' ' && byte <= '?' ? IN_CONTROL : IN_TEXT;
    return state == IN_STRING && byte != '\a' && byte != '\n' ? IN_STRING : IN_TEXT;
}

void person_log_output(struct person_log *log, struct span output)
{
    scoped(buffer) struct buffer text = { 0 };
    for (size_t i = 0; i < output.length; i++) {
        char byte = output.data[i];
        if (log->state == IN_TEXT && ((unsigned char)byte >= ' ' || byte == '\n' || byte == '\t'))
            buffer_putc(&text, byte);
        log->state = follow(log->state, byte);
    }
    if (log->shown.total == 0)
        log->shown.limit =
            log->stored_bytes < TRANSCRIPT_BYTES ? (size_t)log->agent->spec->limits->output.value : SHORT_RESULT_BYTES;
    capture_add(&log->shown, (struct span){ buffer_text(&text), text.length });
}

static void open_call(struct person_log *log, const char *tool, const char *parameter, struct span value)
{
    log->call = (struct tool_call){
        .id = must_format("call_%u", ++log->calls),
        .name = must_strdup(tool),
        .input = must_have(value.data ? json_pack("{so}", parameter, json_text(value)) : json_object()),
    };
    json_write(&log->call.arguments, log->call.input);
    log->use = (struct tool_use){ .call = &log->call, .outcome = { .exit_code = -1, .output_bytes = -1 } };
    log->began_at = clock_seconds();
}

static void close_call(struct person_log *log)
{
    const struct agent_observer *observer = &log->agent->spec->observer;
    const struct span result = { buffer_text(&log->use.text), log->use.text.length };
    log->use.outcome.seconds = clock_seconds() - log->began_at;
    log->stored_bytes += result.length;
    agent_finish_call(log->agent, &log->use);
    record_message(log->agent, "tool", result, log->call.id);
    observer->see_result(observer->context, log->agent->outcome->turns, result);
    buffer_drop(&log->use.text);
    buffer_drop(&log->call.arguments);
    json_decref(log->call.input);
    free(log->call.name);
    free(MOVE(log->call.id));
}

void person_log_end(struct person_log *log, int status)
{
    if (!log->call.id)
        return;
    capture_write(&log->shown, &log->use.text);
    log->use.outcome =
        (struct call_outcome){ .failed = status > 0, .exit_code = status, .output_bytes = log->shown.total };
    capture_drop(&log->shown);
    log->shown = (struct capture){ 0 };
    close_call(log);
}

void person_log_begin(struct person_log *log, struct span line)
{
    struct agent *agent = log->agent;
    person_log_end(log, -1);
    agent->spec->observer.begin_turn(agent->spec->observer.context, ++agent->outcome->turns);
    record_message(agent, "assistant", span_of(""), NULL);
    open_call(log, line.data ? tool_names[TOOL_BASH] : "terminal", "command", line);
    agent_announce(agent, &log->use,
                   line.data ? json_get_span(log->call.input, "command") : span_of_buffer(&log->call.arguments));
}

void person_log_use(struct person_log *log, const struct tool *tool, const char *parameter, struct span value,
                    struct buffer *reply)
{
    struct error never;
    person_log_end(log, -1);
    open_call(log, tool->spec.name, parameter, value);
    tool->use(log->agent, &log->use, &never);
    if (tool->deliver)
        tool->deliver(log->agent, &log->use);
    text_for_terminal(reply, span_of_buffer(&log->use.text), TEXT_KEEP_LINES);
    close_call(log);
}

void person_log_pause(struct person_log *log, double seconds)
{
    person_log_end(log, -1);
    open_call(log, "pause", NULL, span_of(NULL));
    log->began_at -= seconds;
    buffer_printf(&log->use.text, "The clock was stopped for %s.", units_duration(seconds).text);
    close_call(log);
}

void person_log_drop(struct person_log *log)
{
    person_log_end(log, -1);
    capture_drop(&log->shown);
}
