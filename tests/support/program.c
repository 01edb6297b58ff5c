#include "tests/support/program.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/hash.h"

#include <grp.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

enum { USUAL_MINUTES = 2, MINUTE_MS = 60000, MOST_VARIABLES = 48 };

static size_t pass_on(const char *const *names, const char **variables, size_t count)
{
    for (; *names; names++)
        if (getenv(*names))
            variables[count++] = test_format("%s=%s", *names, getenv(*names));
    return count;
}

/* Nothing else is inherited, so that no test can come upon a real key, proxy or store. */
static void build_environment(const struct launch *launch, const char **variables)
{
    size_t count = 0;
    for (const char *const *given = launch->environment; given && *given; given++) {
        assert_true(count < MOST_VARIABLES - 20);
        variables[count++] = *given;
    }
    const char *cluster = getenv("PICKET_TEST_CLUSTER");
    variables[count++] = test_format("PATH=%s/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                                     cluster ? test_format("%s/bin:", cluster) : "");
    variables[count++] = test_format("HOME=%s", scratch_path("."));
    count = pass_on(WORDS("ASAN_OPTIONS", "UBSAN_OPTIONS"), variables, count);
    if (getenv("PICKET_TEST_SANDBOX")) /* then the scripts in tests/engines have set these */
        count = pass_on(WORDS("PICKET_CACHE", "PICKET_KERNEL", "DOCKER_HOST", "CONTAINER_HOST"), variables, count);
    if (cluster)
        count = pass_on(WORDS("KUBECONFIG", "KUBECACHEDIR", "PICKET_KUBE_IMAGE", "PICKET_KUBE_NODE_CACHE",
                              "PICKET_KUBE_CPU_REQUEST", "PICKET_KUBE_MEMORY_REQUEST"),
                        variables, count);
    variables[count] = NULL;
}

static int open_capture(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(fd >= 0);
    return fd;
}

static bool become(uid_t user)
{
    if (user == TEST_USER)
        return become_test_user(true);
    return syscall(SYS_setgroups, 0, NULL) == 0 && syscall(SYS_setresgid, user, user, user) == 0 &&
           syscall(SYS_setresuid, user, user, user) == 0;
}

struct process process_start(const struct launch *launch)
{
    static unsigned started;
    started++;
    struct process process = { .out_path = scratch_path(test_format("stdout.%u", started)),
                               .err_path = scratch_path(test_format("stderr.%u", started)),
                               .terminal = -1,
                               .minutes = launch->minutes ? launch->minutes : USUAL_MINUTES };
    const char *variables[MOST_VARIABLES];
    build_environment(launch, variables);
    const char *folder = launch->folder ? launch->folder : scratch_path(".");

    int in = open(launch->input ? launch->input : "/dev/null", O_RDONLY | O_CLOEXEC),
        out = open_capture(process.out_path), err = -1;
    if (launch->terminal)
        assert_int_equal(openpty(&process.terminal, &err, NULL, NULL, &(struct winsize){ 24, 100, 0, 0 }), 0);
    else
        err = open_capture(process.err_path);

    process.pid = fork();
    assert_true(process.pid >= 0);
    if (process.pid == 0) {
        (void)signal(SIGINT, SIG_DFL); /* a shell's background jobs inherit it ignored */
        bool has_streams = launch->console
                               ? login_tty(launch->console) == 0
                               : setpgid(0, 0) == 0 && dup2(in, 0) == 0 && dup2(out, 1) == 1 && dup2(err, 2) == 2;
        if (has_streams && chdir(folder) == 0 && (launch->user == 0 || become(launch->user)))
            execvpe(launch->argv[0], (char *const *)launch->argv, (char *const *)variables);
        _exit(127);
    }
    fd_drop(&in);
    fd_drop(&out);
    fd_drop(&err);
    return process;
}

struct ended process_wait(struct process *process)
{
    struct buffer screen = { 0 };
    struct pollfd watched[] = { { (int)syscall(SYS_pidfd_open, process->pid, 0), POLLIN, 0 },
                                { process->terminal, POLLIN, 0 } };
    int64_t deadline = clock_ms() + (int64_t)process->minutes * MINUTE_MS;
    bool late = false;
    while (!late && (!watched[0].revents || watched[1].revents)) {
        late = poll(watched, 2, clock_timeout_until(deadline)) == 0;
        if (!watched[1].revents)
            continue;
        ssize_t got = read(process->terminal, buffer_reserve(&screen, 4096), 4096);
        buffer_resize(&screen, screen.length + (size_t)(got > 0 ? got : 0));
        if (got <= 0)
            watched[1].fd = -1;
    }
    if (late)
        kill(process->pid, SIGKILL);
    int status = 0;
    assert_int_equal(waitpid(process->pid, &status, 0), process->pid);
    struct ended ended = {
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = test_read_file(process->out_path),
        .err = process->terminal >= 0 ? test_format("%s", buffer_text(&screen)) : test_read_file(process->err_path),
    };
    buffer_drop(&screen);
    fd_drop(&watched[0].fd);
    fd_drop(&process->terminal);
    if (late)
        FAIL("the program did not end. It wrote:\n%s", ended.err);
    return ended;
}

struct ended process_run(const struct launch *launch)
{
    struct process process = process_start(launch);
    return process_wait(&process);
}

void check_status(struct ended ended, int wanted, const char *file, int line)
{
    if (ended.status != wanted)
        fail_at(file, line, "exit status %d, not %d\nstdout:\n%.3000s\nstderr:\n%.3000s", ended.status, wanted,
                ended.out, ended.err);
}

/* Without the scripts in tests/engines, picket would find the machine's own engine. */
static void demand_private_engine(const char *name, const char *variable)
{
    const char *address = getenv(variable);
    if (address && text_equal(address, getenv("PICKET_TEST_ENGINE")))
        return;
    fprintf(stderr, "Tests use only a private engine: run this under tests/engines/with-%s.sh\n", name);
    exit(2);
}

const char *backend_name(void)
{
    const char *name = getenv("PICKET_TEST_SANDBOX");
    if (text_equal(name, "docker") || text_equal(name, "podman"))
        demand_private_engine(name, text_equal(name, "docker") ? "DOCKER_HOST" : "CONTAINER_HOST");
    if (text_equal(name, "kubernetes"))
        demand_private_engine(name, "KUBECONFIG");
    return name ? name : "native";
}

const char *fresh_marker(void)
{
    enum { MARKER_DIGITS = 16 };
    char digits[MARKER_DIGITS + 1];
    random_hex(digits, MARKER_DIGITS);
    return test_format("marker-%s", digits);
}

pid_t find_marked(const char *marker)
{
    scoped(dir) DIR *proc = dir_open(AT_FDCWD, "/proc");
    for (const char *name; proc && (name = dir_next(proc));) {
        scoped(heap) char *path = must_format("%s/cmdline", name);
        scoped(buffer) struct buffer words = { 0 };
        struct error ignored;
        if (file_read(dirfd(proc), path, 4096, &words, &ignored) == 0 && text_equal(buffer_text(&words), marker))
            return (pid_t)strtol(name, NULL, 10);
    }
    return 0;
}
