#include "sandboxes/internal.h"

#include <string.h>

/* The script comes through a file, so that it may be of any size and `pkill -f` cannot match its own shell. The shell's
 * last working directory goes back the same way, from a trap and again in case the script has set one of its own. */
static const char wrapper[] = SHELL_WRAPPER_MARK
    " { trap '' XFSZ; printf '%s\\0' \"$PWD\" >&62; return \"$1\"; };"
    "command_not_found_handle() { " SHELL_SHOW_MISSING_PROGRAM
    "  printf '%s: line %d: %s: command not found\\n' \"$0\" \"$BASH_LINENO\" \"$1\" >&2; return 127; };"
    "IFS= read -r -d '' -u 62 __script;"
    "trap '{ __leave 0; } 2>/dev/null' EXIT;"
    "eval \"$__script\";"
    "{ __leave $?; } 2>/dev/null";
_Static_assert(SIDE_FD == 62, "the wrapper names the descriptor");

static enum image_shell shell_of(const struct image *image)
{
    return image ? image->shell : SHELL_IS_BASH;
}

/* It takes the place of an earlier one of the same name. */
static void assign(const char ***all, size_t *count, const char *assignment)
{
    size_t at = 0;
    while (at < *count && strncmp((*all)[at], assignment, strcspn(assignment, "=") + 1) != 0)
        at++;
    if (at == *count)
        *ARRAY_PUSH(*all, *count) = assignment;
    else
        (*all)[at] = assignment;
}

static struct account account_of(const struct image *image, enum identity user)
{
    if (user == IDENTITY_AGENT)
        return image ? image->agent : (struct account){ .name = "agent", .home = AGENT_HOME };
    return user == IDENTITY_ROOT ? (struct account){ .name = "root", .home = "/root" }
                                 : (struct account){ .name = "stage", .home = STAGE_FOLDER };
}

/* The command's own outrank the image's, and those the defaults. */
static void put_environment(struct buffer *payload, const struct image *image, const struct shell_command *command)
{
    const struct account account = account_of(image, command->user);
    scoped(heap) char *home = must_format("HOME=%s", account.home);
    scoped(heap) char *name = must_format("USER=%s", account.name);
    const char *shell = shell_of(image) == SHELL_IS_BASH ? "SHELL=/bin/bash" : "SHELL=/bin/sh";
    const char *const defaults[] = { ("PATH=" SANDBOX_PATH), home, name, shell, "LANG=C.UTF-8", "TERM=dumb" };
    scoped(heap) const char **all = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        assign(&all, &count, defaults[i]);
    for (size_t i = 0; image && i < image->environment_count; i++)
        assign(&all, &count, image->environment[i]);
    if (command->user == IDENTITY_STAGE)
        assign(&all, &count, home);
    for (size_t i = 0; i < command->environment_count; i++)
        assign(&all, &count, command->environment[i]);
    wire_put_list(payload, all, count);
}

static void put_argv(struct buffer *payload, const struct shell_command *command, const char *const *shell)
{
    scoped(heap) const char **argv = NULL;
    size_t count = 0;
    for (; *shell; shell++)
        *ARRAY_PUSH(argv, count) = *shell;
    for (const char *const *argument = command->arguments; argument && *argument; argument++)
        *ARRAY_PUSH(argv, count) = *argument;
    wire_put_list(payload, argv, count);
}

void shell_put_request(struct sandbox *sandbox, struct buffer *payload, const struct shell_command *command,
                       const char *const *shell)
{
    sandbox->commands += !command->continues;
    wire_put_int(payload, sandbox->commands);
    wire_put_int(payload, command->user);
    wire_put_int(payload, command->timeout_ms);
    wire_put_int(payload, command->scenery);
    wire_put_int(payload, command->is_verifier);
    const char *usual_folder = sandbox->image && sandbox->image->folder ? sandbox->image->folder : WORKSPACE;
    wire_put_text(payload, command->folder ? command->folder : usual_folder);
    put_argv(payload, command, shell);
    put_environment(payload, sandbox->image, command);
}

int shell_take_output(void *context, const struct frame *frame, struct error *err)
{
    struct shell_result *result = context;
    if (frame->type != MESSAGE_STDOUT && frame->type != MESSAGE_STDERR)
        return error_set(err, EPROTO, "the sandbox sent a message of type %d for a command", frame->type);
    capture_add(frame->type == MESSAGE_STDOUT ? &result->output : &result->errors, frame->payload);
    return 0;
}

/* The sandbox is to blame only where there is a sign of it. Anything else is a failure of ours. */
static int explain_failure(struct limits_met met, enum run_end end, int cause, struct error *err)
{
    errno = cause;
    if (end == RUN_NO_PROGRAM)
        error_describe_errno(err, "the sandbox's shell cannot be run");
    else if (end == RUN_NO_PROCESS && cause == EAGAIN && met.processes)
        error_describe(err, cause, "the sandbox's processes have used up its limit, so no command can start");
    else if (met.memory_kills > 0)
        error_describe(err, ENOMEM, "the sandbox ran out of memory");
    else if (end == RUN_CELL_DIED && cause == ETIMEDOUT)
        error_describe(err, cause, "a command that timed out could not be ended");
    else if (end == RUN_NO_PROCESS)
        return error_errno(err, "start a command");
    else
        return error_set(err, EIO, "the sandbox's first process died");
    err->code = EWRECKED;
    return error_status(err);
}

int shell_read_reply(struct sandbox *sandbox, struct span reply, bool is_direct, struct shell_result *out,
                     struct error *err)
{
    struct wire wire = { .rest = reply };
    enum run_end end = (enum run_end)wire_get_int(&wire, RUN_EXITED, RUN_CELL_DIED);
    out->status = (int)wire_get_int(&wire, 0, UINT8_MAX);
    struct span side = wire_get_span(&wire);
    int64_t wardens_kills = wire_get_int(&wire, 0, INT32_MAX);
    if (wire_finish(&wire, err) < 0)
        return error_status(err);
    out->started = end == RUN_EXITED || end == RUN_TIMED_OUT || end == RUN_CELL_DIED;
    out->halted = sandbox->link.halted;
    if (out->halted)
        return 0;
    struct limits_met met = sandbox_limits_met(sandbox);
    if (met.shortage)
        return error_set(err, EAGAIN, "the machine ran out of %s before the sandbox reached its limit; lower --jobs",
                         met.shortage);
    sandbox_show_limits(sandbox, met);
    met.memory_kills += wardens_kills; /* it has recorded those itself */
    out->halted = sandbox->link.halted;
    if (end == RUN_NO_PROGRAM && is_direct) {
        out->launch_failure = out->status;
        out->status = out->launch_failure == ENOENT ? 127 : 126;
        return 0;
    }
    if (end > RUN_NO_FOLDER)
        return explain_failure(met, end, out->status, err);
    out->timed_out = end == RUN_TIMED_OUT;
    out->folder_missing = end == RUN_NO_FOLDER;
    if (side.data[0] == '/' && strlen(side.data) < side.length)
        buffer_puts(&out->folder, side.data);
    if (out->status != 0 && met.memory_kills > sandbox->memory_kills) {
        out->memory_ran_out = true;
        sandbox->memory_kills = met.memory_kills;
    }
    return 0;
}

uint32_t sandbox_next_command(const struct sandbox *sandbox)
{
    return sandbox->commands + 1;
}

void shell_send(struct sandbox *sandbox, struct request *request, const struct shell_command *command)
{
    scoped(buffer) struct buffer payload = { 0 };
    const bool is_for_bash = !command->is_direct && shell_of(sandbox->image) == SHELL_IS_BASH;
    /* Not every sh can name the wrapper's descriptor. */
    scoped(heap) char *text =
        is_for_bash || command->is_direct ? NULL : must_memdup(command->script.data, command->script.length);
    const char *const bash[] = { "/bin/bash", "-c", wrapper, "bash", NULL }, *const none[] = { NULL };
    const char *const sh[] = { "/bin/sh", "-c", text, "sh", NULL };
    shell_put_request(sandbox, &payload, command, is_for_bash ? bash : text ? sh : none);
    request_begin(request, MESSAGE_RUN, span_of_buffer(&payload));
    request_send(request, MESSAGE_DATA, command->input);
    if (is_for_bash)
        request_send(request, MESSAGE_SIDE, command->script);
}

int sandbox_run(struct sandbox *sandbox, const struct shell_command *command, struct shell_result *out,
                struct error *err)
{
    *out = (struct shell_result){ .output.limit = command->output_limit, .errors.limit = command->output_limit };
    scoped(request) struct request request = sandbox_request(sandbox);
    request.deadline += command->timeout_ms;
    request.receive = shell_take_output;
    request.context = out;
    shell_send(sandbox, &request, command);
    request_send(&request, MESSAGE_END, span_of(""));
    if (request_finish(&request, err) < 0)
        return error_status(err);
    return shell_read_reply(sandbox, span_of_buffer(&request.reply), command->is_direct, out, err);
}

void shell_result_drop(struct shell_result *result)
{
    capture_drop(&result->output);
    capture_drop(&result->errors);
    buffer_drop(&result->folder);
}
