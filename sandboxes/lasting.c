#include "sandboxes/lasting.h"

#include "sandboxes/internal.h"

static int note_restart(struct lasting_command *lasting, struct span notice, struct error *err)
{
    struct wire wire = { .rest = notice };
    lasting->last_status = (int)wire_get_int(&wire, 0, UINT8_MAX);
    lasting->up_since = clock_ms() + wire_get_int(&wire, 0, WARDEN_PATIENCE_MS);
    lasting->restarts++;
    scoped(heap) char *line = must_format("[it exited with %d, and is restarted]\n", lasting->last_status);
    capture_add(&lasting->log, span_of(line));
    return wire_finish(&wire, err);
}

static int take_log(void *context, const struct frame *frame, struct error *err)
{
    struct lasting_command *lasting = context;
    if (frame->type == MESSAGE_RESTART)
        return note_restart(lasting, frame->payload, err);
    if (frame->type != MESSAGE_STDOUT)
        return error_set(err, EPROTO, "the sandbox sent a message of type %d for a command", frame->type);
    capture_add(&lasting->log, frame->payload);
    return 0;
}

void lasting_start(struct sandbox *sandbox, const struct shell_command *command, struct restart_policy restart,
                   struct lasting_command *out)
{
    struct shell_command timed = *command;
    timed.timeout_ms = command->timeout_ms > 0 ? command->timeout_ms : FOR_EVER_MS;
    *out = (struct lasting_command){ .log.limit = command->output_limit,
                                     .up_since = clock_ms(),
                                     .is_direct = command->is_direct,
                                     .sandbox = sandbox,
                                     .request = sandbox_request(sandbox) };
    out->request.deadline += command->timeout_ms;
    out->request.receive = take_log;
    out->request.context = out;
    scoped(buffer) struct buffer policy = { 0 };
    wire_put_int(&policy, restart.when);
    wire_put_int(&policy, restart.most);
    shell_send(sandbox, &out->request, &timed);
    request_send(&out->request, MESSAGE_SERVE, span_of_buffer(&policy));
    request_send(&out->request, MESSAGE_END, span_of(""));
    sandbox->link.lasting = &out->request;
    link_flush(&sandbox->link);
}

int lasting_finish(struct lasting_command *lasting, struct shell_result *out, struct error *err)
{
    *out = (struct shell_result){ 0 };
    if (request_finish(&lasting->request, err) < 0)
        return error_status(err);
    return shell_read_reply(lasting->sandbox, span_of_buffer(&lasting->request.reply), lasting->is_direct, out, err);
}

int lasting_has_ended(struct lasting_command *lasting, struct shell_result *out, struct error *err)
{
    *out = (struct shell_result){ 0 };
    if (sandbox_look(lasting->sandbox, err) < 0) /* whatever was sent before its answer has then arrived */
        return error_status(err);
    if (!lasting->request.answered)
        return 0;
    return lasting_finish(lasting, out, err) < 0 ? error_status(err) : 1;
}

void lasting_command_drop(struct lasting_command *lasting)
{
    capture_drop(&lasting->log);
    request_drop(&lasting->request);
}
