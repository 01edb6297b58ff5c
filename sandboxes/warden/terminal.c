/* A shell on a pty of the sandbox's own, from its request to the end of the last process that holds the pty. */
#include "base/clock.h"
#include "base/files.h"
#include "sandboxes/warden/job.h"
#include "sandboxes/warden/traced/pty.h"
#include "sandboxes/warden/traced/traced.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

enum { KILL_AGAIN_MS = 10, KILL_PATIENCE_MS = 10000, PTY_CAPACITY = 128 << 10 };

struct terminal {
    struct job job;
    struct buffer request; /* until it has started */
    uint32_t number, latest_number;
    int master, slave, side;
    struct buffer keys, told; /* for the master, and for the side */
    int64_t kill_deadline;    /* 0 until the runner has sent END */
    bool has_exited;
    struct cell_report exit;
};

static void send_to_runner(struct terminal *terminal, enum message type, struct span payload)
{
    if (!terminal->job.answered)
        stream_send(&terminal->job.services->stream, terminal->job.channel, type, payload);
}

static size_t forward(struct terminal *terminal, int *source, enum message type)
{
    static char chunk[CHUNK_SIZE];
    ssize_t got = *source < 0 ? 0 : read(*source, chunk, sizeof chunk);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        fd_drop(source);
    if (got > 0)
        send_to_runner(terminal, type, (struct span){ chunk, (size_t)got });
    return got > 0 ? (size_t)got : 0;
}

/* No more than the pty can have held: a background job may go on writing for ever. */
static void forward_rest(struct terminal *terminal)
{
    int beyond = 0; /* gVisor's has no bound */
    if (traced.is_on)
        ioctl(terminal->master, FIONREAD, &beyond);
    for (size_t total = 0, moved = 1; total < PTY_CAPACITY + (size_t)beyond && moved > 0; total += moved)
        moved = forward(terminal, &terminal->master, MESSAGE_STDOUT);
}

static void on_output(void *context)
{
    struct terminal *terminal = context;
    forward(terminal, &terminal->master, MESSAGE_STDOUT);
}

/* What was shown before it arrives before it. */
static void on_side(void *context)
{
    struct terminal *terminal = context;
    forward_rest(terminal);
    forward(terminal, &terminal->side, MESSAGE_SIDE);
}

static void consume_keys(struct terminal *terminal, size_t count)
{
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_int(&payload, (int64_t)count);
    send_to_runner(terminal, MESSAGE_TAKEN, span_of_buffer(&payload));
    buffer_consume(&terminal->keys, count);
}

static void on_room_for_keys(void *context)
{
    struct terminal *terminal = context;
    ssize_t written = write(terminal->master, terminal->keys.data, terminal->keys.length);
    if (written > 0)
        consume_keys(terminal, (size_t)written);
}

static void on_room_in_side(void *context)
{
    struct terminal *terminal = context;
    ssize_t sent = send(terminal->side, terminal->told.data, terminal->told.length, MSG_NOSIGNAL);
    if (sent > 0 || errno != EAGAIN)
        buffer_consume(&terminal->told, sent > 0 ? (size_t)sent : terminal->told.length);
}

/* Ctrl-C must not wait behind a paste that nothing reads. It discards that, as it would once it arrived. */
static void add_keys(struct terminal *terminal, struct span keys)
{
    struct termios modes;
    if (keys.length == 1 && terminal->keys.length > 0 && tcgetattr(terminal->master, &modes) == 0 &&
        (modes.c_lflag & ISIG) && (cc_t)keys.data[0] == modes.c_cc[VINTR]) {
        consume_keys(terminal, terminal->keys.length);
        tcflush(terminal->slave, TCIFLUSH);
    }
    buffer_append(&terminal->keys, keys.data, keys.length);
    size_t taken = traced.is_on ? traced_pty_interrupt(terminal->master, keys) : 0;
    if (taken > 0)
        consume_keys(terminal, terminal->keys.length - (keys.length - taken));
}

static void resize(const struct terminal *terminal, struct wire *wire)
{
    struct winsize size = { .ws_row = (unsigned short)wire_get_int(wire, 0, UINT16_MAX) };
    size.ws_col = (unsigned short)wire_get_int(wire, 0, UINT16_MAX);
    ioctl(terminal->master, TIOCSWINSZ, &size);
    if (traced.is_on && terminal->number)
        traced_pty_signal(SIGWINCH);
}

static void receive(struct job *job, const struct frame *frame)
{
    struct terminal *terminal = (struct terminal *)job;
    struct wire wire = { .rest = frame->payload };
    if (frame->type == MESSAGE_DATA) {
        add_keys(terminal, frame->payload);
    } else if (frame->type == MESSAGE_SIDE) {
        buffer_append(&terminal->told, frame->payload.data, frame->payload.length);
    } else if (frame->type == MESSAGE_RESIZE) {
        resize(terminal, &wire);
    } else if (frame->type == MESSAGE_NEXT_COMMAND) {
        witness_end_command(&job->services->witness, terminal->latest_number, 0);
        terminal->latest_number = (uint32_t)wire_get_int(&wire, 1, UINT32_MAX);
        witness_begin_command(&job->services->witness, terminal->latest_number);
    } else if (frame->type == MESSAGE_END) {
        terminal->kill_deadline = clock_ms() + KILL_PATIENCE_MS;
    }
}

static void hear_from_cell(struct job *job, const struct cell_report *report)
{
    struct terminal *terminal = (struct terminal *)job;
    if (terminal->has_exited)
        return;
    forward_rest(terminal);
    fd_drop(&terminal->slave);
    fd_drop(&terminal->side);
    witness_end_command(&job->services->witness, terminal->number, report->shell);
    terminal->has_exited = true;
    terminal->exit = *report;
    send_to_runner(terminal, MESSAGE_END, span_of(""));
}

static int set_modes(const struct terminal *terminal, bool echoes)
{
    struct termios modes;
    if (tcgetattr(terminal->slave, &modes) < 0)
        return -1;
    modes.c_iflag |= IUTF8;
    modes.c_lflag &= ~(tcflag_t)(echoes ? 0 : ECHO);
    return tcsetattr(terminal->slave, TCSANOW, &modes);
}

static int open_peer(int master)
{
    return traced.is_on ? traced_pty_open_peer(master) : ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
}

static int launch(struct terminal *terminal)
{
    struct services *services = terminal->job.services;
    struct wire wire = { .rest = span_of_buffer(&terminal->request) };
    int pair[2];
    if ((terminal->master = open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) < 0 ||
        ioctl(terminal->master, TIOCSPTLCK, &(int){ 0 }) < 0 || (terminal->slave = open_peer(terminal->master)) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    scoped(fd) int far_side = pair[1];
    terminal->side = pair[0];
    resize(terminal, &wire);
    bool echoes = wire_get_int(&wire, 0, 1);
    const struct span run = wire.rest; /* init reads all of it, and refuses what is malformed */
    terminal->number = terminal->latest_number = (uint32_t)wire_get_int(&wire, 1, UINT32_MAX);
    uid_t owner = owners_id(services->owners, (enum identity)wire_get_int(&wire, IDENTITY_AGENT, IDENTITY_ROOT));
    if (fcntl(terminal->side, F_SETFL, O_NONBLOCK) < 0 || set_modes(terminal, echoes) < 0 ||
        fchown(terminal->slave, owner, owner) < 0)
        return -1;

    witness_begin_command(&services->witness, terminal->number);
    services->witness.record.spanning_command = terminal->number;
    const struct descriptors given = { { terminal->slave, terminal->slave, terminal->slave, far_side },
                                       CELL_DESCRIPTOR_COUNT };
    cell_run(&services->cell, terminal->job.channel, run, &given);
    return 0;
}

/* With its subshells, which would pass the hangup on to its background jobs. It may not have made the pty its own yet.
 */
static void kill_shell(const struct terminal *terminal, struct poller *poller)
{
    pid_t shell = traced.is_on ? traced_shell_of(terminal->number) : 0;
    if (clock_ms() >= terminal->kill_deadline)
        cell_end(&terminal->job.services->cell);
    else if ((traced.is_on || ioctl(terminal->master, TIOCGSID, &shell) == 0) && shell > 1)
        kill(-shell, SIGKILL);
    poller_wake_by(poller, clock_ms() + KILL_AGAIN_MS);
}

static void answer(struct terminal *terminal)
{
    scoped(buffer) struct buffer reply = { 0 };
    wire_put_int(&reply, terminal->exit.end);
    wire_put_int(&reply, terminal->exit.status);
    wire_put_text(&reply, "");
    wire_put_int(&reply, traced.memory_kills);
    job_answer(&terminal->job, NULL, span_of_buffer(&reply));
    buffer_drop(&terminal->keys);
    buffer_drop(&terminal->told);
}

/* Once it is answered, what background jobs write is read and dropped, so that they neither block nor die. */
static bool advance(struct job *job, struct poller *poller)
{
    struct terminal *terminal = (struct terminal *)job;
    if (terminal->request.length > 0 && launch(terminal) < 0)
        hear_from_cell(job, &(struct cell_report){ .end = RUN_NO_PROCESS, .status = errno });
    buffer_drop(&terminal->request);
    if (terminal->kill_deadline && !terminal->has_exited)
        kill_shell(terminal, poller);
    if (job->services->cell.socket < 0)
        hear_from_cell(job, &(struct cell_report){ .end = RUN_CELL_DIED });
    if (terminal->kill_deadline && terminal->has_exited && !job->answered)
        answer(terminal);

    bool has_room = job->answered || stream_has_room(&job->services->stream, job->channel);
    poller_add(poller, has_room ? terminal->master : -1, POLLIN, on_output, terminal);
    poller_add(poller, has_room && terminal->told.length == 0 ? terminal->side : -1, POLLIN, on_side, terminal);
    poller_add(poller, terminal->told.length > 0 ? terminal->side : -1, POLLOUT, on_room_in_side, terminal);
    if (terminal->keys.length > 0 && !terminal->has_exited)
        poller_add(poller, terminal->master, POLLOUT, on_room_for_keys, terminal);
    return !job->answered || terminal->master >= 0;
}

struct job *terminal_job(struct span request)
{
    struct terminal *terminal = must_calloc(1, sizeof *terminal);
    *terminal = (struct terminal){
        .job = { .receive = receive, .advance = advance, .hear_from_cell = hear_from_cell },
        .master = -1,
        .slave = -1,
        .side = -1,
    };
    buffer_append(&terminal->request, request.data, request.length);
    return &terminal->job;
}
