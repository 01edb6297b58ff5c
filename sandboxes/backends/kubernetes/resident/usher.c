#include "sandboxes/backends/kubernetes/resident/usher.h"

#include "base/files.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RESTART_AFTER_MS = 1000, DELETION_PATIENCE_S = 120 };

void usher_remove_folder(const char *folder)
{
    scoped(fd) int inside = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    unlinkat(inside, USHER_SOCKET, 0);
    unlinkat(inside, USHER_LOG, 0);
    rmdir(folder);
}

static pid_t start(const char *const *argv, const char *log)
{
    const pid_t parent = getpid(), child = fork();
    if (child != 0)
        return child;
    const int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const int out = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && dup2(null, STDIN_FILENO) >= 0 &&
        dup2(out, STDOUT_FILENO) >= 0 && dup2(out, STDERR_FILENO) >= 0)
        execv(argv[0], (char *const *)argv);
    fd_write_all(out, span_of("error: it cannot be run\n"));
    _exit(1);
}

/* Returns once the lifeline has something to say. The proxy's own list of paths would refuse `exec`. */
static void keep_proxy(char **arguments, const char *context)
{
    scoped(heap) char *socket = must_format("--unix-socket=%s/" USHER_SOCKET, arguments[USHER_FOLDER]);
    scoped(heap) char *log = must_format("%s/" USHER_LOG, arguments[USHER_FOLDER]);
    const char *const argv[] = {
        arguments[USHER_KUBECTL], context, "proxy", socket, "--reject-paths=^$", "--keepalive=30s",
        "--append-server-path",   NULL
    };
    struct pollfd awaited[] = { { .fd = STDIN_FILENO, .events = POLLIN }, { .events = POLLIN } };
    do {
        const pid_t proxy = start(argv, log);
        if (proxy < 0)
            continue;
        awaited[1].fd = (int)syscall(SYS_pidfd_open, proxy, 0);
        TEMP_FAILURE_RETRY(poll(awaited, COUNT_OF(awaited), -1));
        fd_drop(&awaited[1].fd);
        kill(proxy, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(proxy, NULL, 0));
    } while (poll(awaited, 1, RESTART_AFTER_MS) == 0);
}

int usher_main(char **arguments)
{
    prctl(PR_SET_NAME, USHER_NAME);
    scoped(heap) char *context = must_format("--context=%s", arguments[USHER_CONTEXT]);
    keep_proxy(arguments, context);
    usher_remove_folder(arguments[USHER_FOLDER]);
    char farewell;
    if (read(STDIN_FILENO, &farewell, 1) == 1)
        return 0;
    const char *const argv[] = { arguments[USHER_KUBECTL],
                                 context,
                                 "delete",
                                 "pods",
                                 "--wait=false",
                                 "--namespace",
                                 arguments[USHER_NAMESPACE],
                                 "--selector",
                                 arguments[USHER_SELECTOR],
                                 NULL };
    alarm(DELETION_PATIENCE_S); /* a time-out of kubectl's own would make it ignore a Pod's service account */
    return start(argv, "/dev/null") < 0 || wait(NULL) < 0;
}
