#include "sandboxes/images/tool.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/open_files.h"
#include "base/units.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT_KEPT = 1 << 20, TICK_MS = 1000, GRACE_MS = 3000, NOT_STARTED = 127, SIGNALLED = 128 };

char *tool_find(const char *name)
{
    scoped(heap) char *folders = must_strdup(getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        scoped(heap) char *path = must_format("%s/%s", folder, name);
        struct stat status;
        if (*folder == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return MOVE(path);
    }
    return NULL;
}

static _Noreturn void become(const struct tool_call *call, pid_t parent, int input, int output)
{
    int errors = call->is_personal ? open("/dev/null", O_WRONLY | O_CLOEXEC) : output;
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent && (call->is_personal || setsid() >= 0) &&
        dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0) {
        open_files_restore();
        execve(call->argv[0], (char *const *)call->argv,
               call->environment ? (char *const *)call->environment : environ);
    }
    _exit(NOT_STARTED);
}

static bool read_more(int fd, struct buffer *output)
{
    ssize_t got = read(fd, buffer_reserve(output, OUTPUT_KEPT), OUTPUT_KEPT);
    buffer_resize(output, output->length + (size_t)(got > 0 ? got : 0));
    if (output->length > OUTPUT_KEPT)
        buffer_consume(output, output->length - OUTPUT_KEPT);
    return got > 0;
}

/* It waits for the process and not for the pipe, which a daemon that the tool started may keep. */
static int follow(const struct tool_call *call, int process, int pipe, struct buffer *output, struct error *err)
{
    struct pollfd watched[] = { { process, POLLIN, 0 },
                                { pipe, POLLIN, 0 },
                                { call->cleans_up ? -1 : interrupt_fd(), POLLIN, 0 } };
    int64_t started = clock_ms();
    while (!watched[0].revents) {
        if (!call->cleans_up && interrupt_requested())
            return error_set(err, ECANCELED, "interrupted");
        if (call->timeout_ms > 0 && clock_ms() - started > call->timeout_ms)
            return error_set(err, ETIME, "'%s' did not end within %s", path_name(call->argv[0]),
                             units_duration((double)call->timeout_ms / 1000).text);
        if (poll(watched, COUNT_OF(watched), TICK_MS) > 0 && watched[1].revents && !read_more(pipe, output))
            watched[1].fd = -1;
        if (call->tick)
            call->tick(call->context);
    }
    if (poll(&watched[1], 1, 0) > 0)
        read_more(pipe, output);
    return 0;
}

int tool_run(const struct tool_call *call, struct buffer *output, struct error *err)
{
    int ends[2];
    scoped(fd) int input = memfd_create("input", MFD_CLOEXEC);
    if (input < 0 || fd_write_all(input, call->input) < 0 || lseek(input, 0, SEEK_SET) < 0 ||
        pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "prepare to run '%s'", call->argv[0]);
    scoped(fd) int reader = ends[0];
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become(call, parent, input, ends[1]);
    fd_drop(&ends[1]);
    if (child < 0)
        return error_errno(err, "start '%s'", call->argv[0]);

    scoped(fd) int process = (int)syscall(SYS_pidfd_open, child, 0);
    int result =
        process < 0 ? error_errno(err, "watch '%s'", call->argv[0]) : follow(call, process, reader, output, err);
    if (result < 0) {
        kill(child, SIGTERM);
        poll(&(struct pollfd){ process, POLLIN, 0 }, 1, GRACE_MS);
        kill(child, SIGKILL);
        if (!call->is_personal)
            kill(-child, SIGKILL);
    }
    int status = 0;
    if (waitpid(child, &status, 0) < 0 && result == 0)
        return error_errno(err, "wait for '%s'", call->argv[0]);
    return result < 0 ? result : WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}
