/* The command runs under an identity that can neither read the scorer's files nor write the score. When it ends, so
 * does all that it started, and links that would lead the grader astray are removed. */
#include "sandboxes/as_agent/as_agent.h"

#include "sandboxes/as_agent/landlock.h"
#include "sandboxes/as_agent/streams.h"
#include "sandboxes/protocol/descriptors.h"
#include "sandboxes/protocol/grading.h"
#include "sandboxes/warden/privileges.h"
#include "sandboxes/warden/processes.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_BROKEN = 125, STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND = 127 };

static int confine(struct error *err)
{
    descriptors_close_others(&(struct descriptors){ { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO }, 3 });
    unsetenv("PICKET_SCORE");
    unsetenv("PICKET_ANSWER");
    unsetenv("PYTHONSAFEPATH");
    setenv("HOME", AGENT_HOME, 1);
    setenv("USER", "agent", 1);
    const char *path = getenv("PATH");
    if (path && text_starts_with(path, GRADING_PROGRAMS ":"))
        setenv("PATH", path + strlen(GRADING_PROGRAMS ":"), 1);
    if (privileges_become(AGENT_ID) == 0)
        return 0;
    /* The sandbox has one id, so the kernel cannot tell the two apart by owner. */
    return landlock_confine(err) < 0 ? error_status(err) : privileges_keep_only(0, err);
}

static _Noreturn void run(char **command)
{
    struct error err;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (confine(&err) < 0) {
        fprintf(stderr, AS_AGENT_NAME ": %s\n", err.text);
        _exit(STATUS_BROKEN);
    }
    execvp(command[0], command);
    int cause = errno;
    fprintf(stderr, AS_AGENT_NAME ": %s: %s\n", command[0], strerror(cause));
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}

/* Passes on the signals with which a grader, or timeout(1), stops a command. */
static int await(pid_t child, const sigset_t *signals)
{
    for (;;) {
        int number = sigwaitinfo(signals, NULL), status;
        if (number > 0 && number != SIGCHLD)
            kill(child, number == SIGTERM ? SIGKILL : number);
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child)
                return process_shell_status(status);
    }
}

/* Orphans become our children, so killing children until none is left reaches every descendant. */
static void end_descendants(void)
{
    while (waitpid(-1, NULL, WNOHANG | __WALL) >= 0) {
        scoped(dir) DIR *proc = dir_open(AT_FDCWD, "/proc");
        struct process_status status;
        for (pid_t pid; (pid = process_next(proc));)
            if (process_status(pid, &status) && status.parent == getpid() && kill(pid, SIGKILL) == 0)
                waitpid(pid, NULL, __WALL);
    }
}

static bool misleads(int folder, const char *name, const char *path, const struct stat *status)
{
    /* A hard link to a file of root's. Where all have one id, Landlock forbids making one. */
    struct stat home;
    if (S_ISREG(status->st_mode) && status->st_nlink > 1 && status->st_uid == 0)
        return stat(AGENT_HOME, &home) < 0 || home.st_uid != 0;
    if (!S_ISLNK(status->st_mode))
        return false;
    char target[PATH_MAX + 1] = "";
    return readlinkat(folder, name, target, PATH_MAX) < 0 || !grading_link_is_harmless(path, target);
}

static int sweep(int parent, const char *name, const char *path, unsigned depth, struct error *err)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : error_errno(err, "examine '%.100s'", path);
    if (misleads(parent, name, path, &status)) {
        fprintf(stderr, AS_AGENT_NAME ": removed the link %s, which leads outside the agent's folders\n", path);
        return unlinkat(parent, name, 0) < 0 ? error_errno(err, "remove '%.100s'", path) : 0;
    }
    if (!S_ISDIR(status.st_mode))
        return 0;
    if (depth == FOLDER_DEPTH_LIMIT)
        return error_set(err, EFBIG, "the folders below '%.100s' are too deep to check for links", path);
    scoped(dir) DIR *folder = dir_open(parent, name);
    for (const char *child; folder && (child = dir_next(folder));) {
        scoped(heap) char *child_path = must_format("%s/%s", path, child);
        if (sweep(dirfd(folder), child, child_path, depth + 1, err) < 0)
            return error_status(err);
    }
    return folder ? 0 : error_errno(err, "open '%.100s'", path);
}

/* The grader must not go on among files that were not checked. If the agent's code is the cause, that scores 0. */
static int end_grading(const struct error *cause)
{
    struct error ignored;
    fprintf(stderr, AS_AGENT_NAME ": %s\n", cause->text);
    kill(-1, SIGSTOP);
    file_write(AT_FDCWD, GRADING_SCORE, span_of(cause->code == EFBIG ? "0" : ""), 0600, &ignored);
    kill(-1, SIGKILL);
    return STATUS_BROKEN;
}

int as_agent_main(char **command)
{
    if (!command[0]) {
        fputs("Usage: " AS_AGENT_NAME " COMMAND [ARGUMENT...]\n", stderr);
        return STATUS_BROKEN;
    }
    static const int handled[] = { SIGCHLD, SIGTERM, SIGINT, SIGHUP };
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    const struct lent_streams streams = streams_lend();
    pid_t child = prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ? -1 : fork();
    if (child < 0) {
        perror(AS_AGENT_NAME);
        return STATUS_BROKEN;
    }
    if (child == 0)
        run(command);
    int status = await(child, &signals);
    end_descendants();
    streams_take_back(&streams);
    struct error err;
    for (const char *const *folder = grading_open_folders; *folder; folder++)
        if (sweep(AT_FDCWD, *folder, *folder, 0, &err) < 0)
            return end_grading(&err);
    return status;
}
