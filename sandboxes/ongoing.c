#include "sandboxes/ongoing.h"

#include "base/interrupt.h"
#include "sandboxes/internal.h"

enum { KILL_AGAIN_MS = 100 };

void ongoing_start(struct sandbox *sandbox, const struct shell_command *command, struct ongoing_command *out)
{
    /* Its own shells run what is typed, so they too should show the witness a program that is missing. */
    scoped(buffer) struct buffer script = { 0 };
    buffer_puts(&script, "[ -z \"$BASH\" ] || export -f command_not_found_handle; ");
    buffer_append(&script, command->script.data, command->script.length);
    struct shell_command untimed = *command;
    untimed.script = span_of_buffer(&script);
    untimed.timeout_ms = FOR_EVER_MS;
    *out = (struct ongoing_command){
        .result = { .output.limit = command->output_limit, .errors.limit = command->output_limit },
        .sandbox = sandbox,
        .request = sandbox_request(sandbox),
    };
    out->request.receive = shell_take_output;
    out->request.context = &out->result;
    shell_send(sandbox, &out->request, &untimed);
    scoped(buffer) struct buffer start_up = { 0 };
    wire_put_int(&start_up, ++sandbox->commands);
    request_send(&out->request, MESSAGE_NEXT_COMMAND, span_of_buffer(&start_up));
    request_send(&out->request, MESSAGE_END, span_of(""));
    sandbox->link.lasting = &out->request;
}

int ongoing_await(struct ongoing_command *ongoing, int fd, int64_t deadline, struct error *err)
{
    struct request *request = &ongoing->request;
    struct pollfd awaited[] = { link_flush(request->link),
                                { fd, .events = POLLIN },
                                { interrupt_fd(), .events = POLLIN } };
    if (!request->answered && !request->link->fault.code)
        poll(awaited, COUNT_OF(awaited), clock_timeout_until(deadline));
    const int status = interrupt_requested() ? 0 : request_take_in(request, err);
    if (interrupt_requested()) /* the signal may have reached the warden too */
        return error_set(err, ECANCELED, "interrupted");
    return status < 0 ? status : request->answered;
}

static int turn_to(struct sandbox *sandbox, uint32_t number, struct error *err)
{
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_int(&payload, number);
    if (sandbox_ask(sandbox, MESSAGE_NEXT_COMMAND, &payload, err) < 0)
        return error_wrap(err, "hear from the witness");
    sandbox_show_limits(sandbox, sandbox_limits_met(sandbox));
    sandbox->commands = number;
    return 0;
}

int ongoing_take_stock(struct ongoing_command *ongoing, struct error *err)
{
    return turn_to(ongoing->sandbox, ongoing->sandbox->commands, err);
}

int ongoing_begin_command(struct ongoing_command *ongoing, struct error *err)
{
    return turn_to(ongoing->sandbox, sandbox_next_command(ongoing->sandbox), err);
}

int ongoing_finish(struct ongoing_command *ongoing, struct error *err)
{
    struct request *request = &ongoing->request;
    struct error ignored; /* it is a fault in the stream, which the command then meets */
    request->deadline = clock_ms() + WARDEN_PATIENCE_MS;
    /* Its first process may not have been there yet. */
    while (!request->answered && clock_ms() < request->deadline && !interrupt_requested() &&
           sandbox_ask(ongoing->sandbox, MESSAGE_CUT_SHORT, &(struct buffer){ 0 }, &ignored) == 0)
        ongoing_await(ongoing, -1, clock_ms() + KILL_AGAIN_MS, &ignored);
    const int status = request_finish(request, err);
    request->link->lasting = NULL;
    if (status < 0)
        return status;
    return shell_read_reply(ongoing->sandbox, span_of_buffer(&request->reply), false, &ongoing->result, err);
}

void ongoing_command_drop(struct ongoing_command *ongoing)
{
    shell_result_drop(&ongoing->result);
    request_drop(&ongoing->request);
}
