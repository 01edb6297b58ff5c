/* One command, from its request to the end of the last process that holds its output. */
#include "base/clock.h"
#include "base/restart.h"
#include "sandboxes/warden/job.h"
#include "sandboxes/warden/processes.h"
#include "sandboxes/warden/traced/traced.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REAP_PATIENCE_MS = 10000 };
/* The pause before a restart doubles, until a program has run steadily. */
enum { SHORTEST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 5000, STEADY_MS = 10000 };

struct output {
    struct command *command;
    enum message type;
    int pipe;
};

struct command {
    struct job job;
    struct buffer request, input, side;
    uint32_t number;
    uint32_t start_up; /* of an ongoing command, the first number that its events bear; otherwise 0 */
    pid_t shell;       /* known once it has exited */
    int64_t timeout_ms;
    int64_t deadline; /* 0 until it starts */
    bool is_stage, timed_out;
    int side_file;
    off_t side_length;
    struct output outputs[2];

    bool serves; /* it is a service's program, whose log one stream keeps in order */
    struct restart_policy restart;
    int64_t restarts, pause_ms, launched_at;
    int64_t restart_at; /* 0 unless it waits for that */
};

/* Once the command is answered, what its daemons write is read and dropped, so that they neither block nor die. */
static size_t forward(struct output *output, size_t most)
{
    static char chunk[CHUNK_SIZE];
    struct job *job = &output->command->job;
    ssize_t got = read(output->pipe, chunk, most < sizeof chunk ? most : sizeof chunk);
    if (got == 0)
        fd_drop(&output->pipe);
    if (got > 0 && !job->answered)
        stream_send(&job->services->stream, job->channel, output->type, (struct span){ chunk, (size_t)got });
    return got > 0 ? (size_t)got : 0;
}

static void on_output(void *output)
{
    forward(output, CHUNK_SIZE);
}

/* Only what is in the pipe now: a daemon may go on writing for ever. */
static void forward_rest(struct output *output)
{
    int waiting = 0;
    if (output->pipe < 0 || ioctl(output->pipe, FIONREAD, &waiting) < 0)
        return;
    for (size_t left = (size_t)waiting, moved = 1; left > 0 && moved > 0; left -= moved)
        moved = forward(output, left);
}

static void drop_request(struct command *command)
{
    buffer_drop(&command->request);
    buffer_drop(&command->input);
    buffer_drop(&command->side);
}

static void finish(struct command *command, enum run_end end, int status)
{
    for (size_t i = 0; i < COUNT_OF(command->outputs); i++)
        forward_rest(&command->outputs[i]);
    witness_end_command(&command->job.services->witness, command->number, command->shell);

    char side[SIDE_REPLY_LIMIT];
    ssize_t side_length = pread(command->side_file, side, sizeof side, command->side_length);
    fd_drop(&command->side_file);
    drop_request(command);
    scoped(buffer) struct buffer reply = { 0 };
    wire_put_int(&reply, end == RUN_EXITED && command->timed_out ? RUN_TIMED_OUT : end);
    wire_put_int(&reply, status);
    wire_put_span(&reply, (struct span){ side, side_length > 0 ? (size_t)side_length : 0 });
    wire_put_int(&reply, traced.memory_kills);
    job_answer(&command->job, NULL, span_of_buffer(&reply));
}

/* The write end is open to all, so that any identity can reach it as /dev/stdout. */
static int open_output(struct output *output)
{
    int ends[2];
    if ((traced.is_on ? traced_pipe(ends) : pipe2(ends, O_CLOEXEC)) < 0)
        return -1;
    output->pipe = ends[0];
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    fchmod(ends[1], 0622);
    /* Entrypoints hand it to the user that they drop to. Where that fails, only such a one is the worse for it. */
    const struct owners owners = output->command->job.services->owners;
    if (output->command->serves &&
        fchown(ends[1], owners_id(owners, IDENTITY_ROOT), owners_group(owners, IDENTITY_ROOT)) < 0)
        errno = 0;
    return ends[1];
}

static int launch(struct command *command, struct error *err)
{
    struct services *services = command->job.services;
    scoped(descriptors) struct descriptors given = { .count = CELL_DESCRIPTOR_COUNT };
    given.fds[CELL_STDIN] = command->input.length > 0 ? descriptor_of_bytes("stdin", span_of_buffer(&command->input))
                                                      : open("/dev/null", O_RDONLY | O_CLOEXEC);
    given.fds[CELL_STDOUT] = open_output(&command->outputs[0]);
    given.fds[CELL_STDERR] =
        command->serves ? fcntl(given.fds[CELL_STDOUT], F_DUPFD_CLOEXEC, 0) : open_output(&command->outputs[1]);
    given.fds[CELL_SIDE] = descriptor_of_bytes("command", span_of_buffer(&command->side));
    for (size_t i = 0; i < given.count; i++)
        if (given.fds[i] < 0)
            return error_errno(err, "prepare a command's input and output");
    if (traced.is_on) /* others may be able to open it through /proc */
        fchmod(given.fds[CELL_SIDE], 0);

    command->launched_at = clock_ms();
    if (command->restarts == 0) {
        if (command->start_up)
            witness_begin_ongoing(&services->witness, command->number, command->start_up);
        else
            witness_begin_command(&services->witness, command->number);
        command->deadline = command->launched_at + command->timeout_ms;
    }
    cell_run(&services->cell, command->job.channel, span_of_buffer(&command->request), &given);
    command->side_file = fd_move(&given.fds[CELL_SIDE]);
    command->side_length = (off_t)command->side.length;
    return 0;
}

static void start(struct command *command)
{
    struct error err;
    if (launch(command, &err) < 0)
        job_answer(&command->job, &err, span_of(""));
    if (command->job.answered || command->restart.when == RESTART_NEVER)
        drop_request(command);
}

static void receive(struct job *job, const struct frame *frame)
{
    struct command *command = (struct command *)job;
    if (command->deadline)
        return;
    if (frame->type == MESSAGE_SERVE) {
        struct wire wire = { .rest = frame->payload };
        command->serves = true;
        command->restart.when = (enum restart_when)wire_get_int(&wire, RESTART_NEVER, RESTART_ALWAYS);
        command->restart.most = wire_get_int(&wire, 0, INT64_MAX);
    } else if (frame->type == MESSAGE_NEXT_COMMAND) {
        command->start_up = (uint32_t)wire_get_int(&(struct wire){ .rest = frame->payload }, 1, UINT32_MAX);
    } else if (frame->type != MESSAGE_END) {
        struct buffer *target = frame->type == MESSAGE_SIDE ? &command->side : &command->input;
        buffer_append(target, frame->payload.data, frame->payload.length);
    } else {
        start(command);
    }
}

static bool is_restarted(const struct command *command, const struct cell_report *report)
{
    const struct restart_policy *policy = &command->restart;
    if (report->end != RUN_EXITED || command->timed_out || (policy->most > 0 && command->restarts >= policy->most))
        return false;
    return policy->when == RESTART_ALWAYS || (policy->when == RESTART_ON_FAILURE && report->status != 0);
}

static void schedule_restart(struct command *command, int status)
{
    forward_rest(&command->outputs[0]);
    fd_drop(&command->outputs[0].pipe);
    fd_drop(&command->side_file);
    const bool is_first = command->restarts++ == 0 || clock_ms() - command->launched_at >= STEADY_MS;
    command->pause_ms = is_first ? SHORTEST_PAUSE_MS : 2 * command->pause_ms;
    command->pause_ms = command->pause_ms > LONGEST_PAUSE_MS ? LONGEST_PAUSE_MS : command->pause_ms;
    command->restart_at = clock_ms() + command->pause_ms;
    scoped(buffer) struct buffer notice = { 0 };
    wire_put_int(&notice, status);
    wire_put_int(&notice, command->pause_ms);
    stream_send(&command->job.services->stream, command->job.channel, MESSAGE_RESTART, span_of_buffer(&notice));
}

static void restart_when_due(struct command *command, struct poller *poller)
{
    if (clock_ms() >= command->deadline) {
        finish(command, RUN_TIMED_OUT, 128 + SIGKILL);
    } else if (clock_ms() < command->restart_at) {
        poller_wake_by(poller, command->restart_at);
    } else {
        command->restart_at = 0;
        start(command);
    }
}

static void hear_from_cell(struct job *job, const struct cell_report *report)
{
    struct command *command = (struct command *)job;
    command->shell = report->shell;
    if (command->restart.when != RESTART_NEVER) /* as a container's processes end with its first */
        processes_end_command(command->number);
    if (is_restarted(command, report))
        schedule_restart(command, report->status);
    else
        finish(command, report->end, report->status);
}

static void keep_deadline(struct command *command, struct poller *poller)
{
    struct cell *cell = &command->job.services->cell;
    /* The stage's processes bear no command's number, and a task is of no use without them. */
    if (clock_ms() >= command->deadline && command->is_stage) {
        cell_end(cell);
        finish(command, RUN_TIMED_OUT, 128 + SIGKILL);
        return;
    }
    if (clock_ms() >= command->deadline && command->timed_out) {
        cell_end(cell);
    } else if (clock_ms() >= command->deadline) {
        command->timed_out = true;
        processes_end_command(command->number);
        command->deadline = clock_ms() + REAP_PATIENCE_MS;
    }
    if (cell->socket < 0)
        finish(command, RUN_CELL_DIED, command->timed_out ? ETIMEDOUT : 0);
    else
        poller_wake_by(poller, command->deadline);
}

static bool advance(struct job *job, struct poller *poller)
{
    struct command *command = (struct command *)job;
    if (command->restart_at && !job->answered && job->services->cell.socket >= 0)
        restart_when_due(command, poller);
    if (command->deadline && !job->answered)
        keep_deadline(command, poller);
    if (job->answered || stream_has_room(&job->services->stream, job->channel))
        for (size_t i = 0; i < COUNT_OF(command->outputs); i++)
            poller_add(poller, command->outputs[i].pipe, POLLIN, on_output, &command->outputs[i]);
    return !job->answered || command->outputs[0].pipe >= 0 || command->outputs[1].pipe >= 0;
}

struct job *command_job(struct span request)
{
    struct command *command = must_calloc(1, sizeof *command);
    *command = (struct command){
        .job = { .receive = receive, .advance = advance, .hear_from_cell = hear_from_cell },
        .side_file = -1,
        .outputs = { { command, MESSAGE_STDOUT, -1 }, { command, MESSAGE_STDERR, -1 } },
    };
    buffer_append(&command->request, request.data, request.length);
    struct wire wire = { .rest = request }; /* init reads the rest, and refuses what is malformed */
    command->number = (uint32_t)wire_get_int(&wire, 1, UINT32_MAX);
    command->is_stage = wire_get_int(&wire, IDENTITY_AGENT, IDENTITY_STAGE) == IDENTITY_STAGE;
    command->timeout_ms = wire_get_int(&wire, 1, INT64_MAX / 2);
    return &command->job;
}
