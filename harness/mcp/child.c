#include "harness/mcp/child.h"

#include "base/files.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_MS = 30000, NOT_STARTED = 127 };
enum { READER, WRITER };

struct pipes {
    int input[2], output[2], log[2], lifeline[2];
};

static void pipes_drop(struct pipes *pipes)
{
    for (int end = READER; end <= WRITER; end++) {
        fd_drop(&pipes->input[end]);
        fd_drop(&pipes->output[end]);
        fd_drop(&pipes->log[end]);
        fd_drop(&pipes->lifeline[end]);
    }
}

/* The kernel sends SIGTERM when the lifeline's last writer closes it. PR_SET_PDEATHSIG would follow one thread, and
 * can come once for each, where a second signal ends picket without tidying up. A session of its own likewise keeps
 * the child from getting a signal to the server's group as well. */
static _Noreturn void become_picket(const struct pipes *pipes, char *const *argv)
{
    const int lifeline = pipes->lifeline[READER];
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    (void)signal(SIGHUP, SIG_DFL);
    if (setsid() >= 0 && dup2(pipes->input[READER], STDIN_FILENO) >= 0 &&
        dup2(pipes->output[WRITER], STDOUT_FILENO) >= 0 && dup2(pipes->log[WRITER], STDERR_FILENO) >= 0 &&
        fcntl(lifeline, F_SETFD, 0) == 0 && fcntl(lifeline, F_SETOWN, getpid()) == 0 &&
        fcntl(lifeline, F_SETSIG, SIGTERM) == 0 && fcntl(lifeline, F_SETFL, O_ASYNC) == 0)
        execv("/proc/self/exe", argv);
    _exit(NOT_STARTED);
}

static void close_fd(int *fd)
{
    fd_drop(&(int){ fd_move(fd) });
}

static void take_output(struct child *child)
{
    if (child->output.unread.length > CHILD_OUTPUT_LIMIT || !line_reader_fill(&child->output, child->output_fd))
        close_fd(&child->output_fd);
}

static void take_log(struct child *child)
{
    char bytes[4096];
    const ssize_t count = read(child->log_fd, bytes, sizeof bytes);
    if (count > 0)
        capture_add(&child->log, (struct span){ bytes, (size_t)count });
    else
        close_fd(&child->log_fd);
}

static void bury(struct child *child)
{
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    child->has_ended = true;
    child->ended_at = clock_timestamp();
    close_fd(&child->lifeline);
    close_fd(&child->process);
    close_fd(&child->output_fd);
    close_fd(&child->log_fd);
    struct child **link = &child->hub->living;
    while (*link != child)
        link = &(*link)->next;
    *link = child->next;
}

static void *keep(void *context)
{
    struct child *child = context;
    struct hub *hub = child->hub;
    for (bool has_ended = false; !has_ended;) {
        struct pollfd awaited[] = { { .fd = child->output_fd, .events = POLLIN },
                                    { .fd = child->log_fd, .events = POLLIN },
                                    { .fd = child->process, .events = POLLIN } };
        if (poll(awaited, COUNT_OF(awaited), -1) < 0)
            continue;
        pthread_mutex_lock(&hub->lock);
        if (awaited[0].revents)
            take_output(child);
        if (awaited[1].revents)
            take_log(child);
        /* A program that it started may hold the pipes open, so their end is not waited for. */
        has_ended = awaited[2].revents && poll(awaited, 2, 0) == 0;
        if (has_ended)
            bury(child);
        pthread_cond_broadcast(&hub->news);
        pthread_mutex_unlock(&hub->lock);
    }
    return NULL;
}

static int launch(struct child *child, char *const *argv, struct error *err)
{
    scoped(pipes) struct pipes pipes = { { -1, -1 }, { -1, -1 }, { -1, -1 }, { -1, -1 } };
    if (child->hub->is_closing)
        return error_set(err, ECANCELED, "the server is closing");
    if (pipe2(pipes.input, O_CLOEXEC) < 0 || pipe2(pipes.output, O_CLOEXEC) < 0 || pipe2(pipes.log, O_CLOEXEC) < 0 ||
        pipe2(pipes.lifeline, O_CLOEXEC) < 0 || (child->pid = fork()) < 0)
        return error_errno(err, "start picket");
    if (child->pid == 0)
        become_picket(&pipes, argv);
    child->process = (int)syscall(SYS_pidfd_open, child->pid, 0);
    child->output_fd = pipes.output[READER];
    child->log_fd = pipes.log[READER];
    pthread_t keeper;
    if (child->process < 0 || (errno = pthread_create(&keeper, NULL, keep, child)) != 0) {
        error_describe_errno(err, "watch over picket");
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
        close_fd(&child->process);
        return error_status(err);
    }
    pthread_detach(keeper);
    pipes.output[READER] = pipes.log[READER] = -1;
    child->input = fd_move(&pipes.input[WRITER]);
    child->lifeline = fd_move(&pipes.lifeline[WRITER]);
    child->next = child->hub->living;
    child->hub->living = child;
    return 0;
}

int child_start(struct hub *hub, const json_t *words, struct child **out, struct error *err)
{
    scoped(heap) const char **argv = must_calloc(json_array_size(words) + 2, sizeof *argv);
    argv[0] = "picket";
    for (size_t i = 0; i < json_array_size(words); i++)
        argv[i + 1] = json_string_value(json_array_get(words, i));
    scoped(heap) struct child *child = must_calloc(1, sizeof *child);
    *child = (struct child){ .hub = hub, .log.limit = CHILD_LOG_BYTES };
    pthread_mutex_lock(&hub->lock);
    const int status = launch(child, (char *const *)argv, err);
    pthread_mutex_unlock(&hub->lock);
    if (status == 0)
        *out = MOVE(child);
    return status;
}

void child_stop(struct child *child)
{
    child->is_stopping |= !child->has_ended;
    close_fd(&child->lifeline);
}

void hub_wait(struct hub *hub, int64_t deadline)
{
    const struct timespec until = { deadline / 1000, deadline % 1000 * 1000000 };
    pthread_cond_clockwait(&hub->news, &hub->lock, CLOCK_MONOTONIC, &until);
}

/* Ends `only`, or else all. */
static void end_children(struct hub *hub, const struct child *only)
{
    const int64_t deadline = clock_ms() + GRACE_MS;
    while (only ? !only->has_ended : hub->living != NULL) {
        const bool is_late = clock_ms() >= deadline;
        for (struct child *child = hub->living; child; child = child->next) {
            if (only && child != only)
                continue;
            child_stop(child);
            if (is_late)
                kill(child->pid, SIGKILL);
        }
        hub_wait(hub, is_late ? clock_ms() + GRACE_MS : deadline);
    }
}

void child_drop(struct child **child)
{
    struct child *own = MOVE(*child);
    if (!own)
        return;
    pthread_mutex_lock(&own->hub->lock);
    end_children(own->hub, own);
    pthread_mutex_unlock(&own->hub->lock);
    fd_drop(&own->input);
    line_reader_drop(&own->output);
    capture_drop(&own->log);
    free(own);
}

void hub_close(struct hub *hub)
{
    pthread_mutex_lock(&hub->lock);
    hub->is_closing = true;
    pthread_cond_broadcast(&hub->news);
    end_children(hub, NULL);
    pthread_mutex_unlock(&hub->lock);
}
