/* However a run ends, nothing of its sandboxes remains. These cases drive the real program. */
#include "base/clock.h"
#include "base/files.h"
#include "tests/conformance/fixture/fixture.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A run of one trial, which starts a daemon and then sleeps. */
struct run {
    struct process picket;
    const char *folder, *daemon;
    const char *mounts; /* ours, from before it began */
    const char *cgroup; /* the name of the run's, or NULL if it has none */
};

static const char *cgroup_name_of(pid_t pid)
{
    const char *name = strstr(test_read_file(test_format("/proc/%d/cgroup", pid)), "/picket-");
    return name ? test_format("%.*s", (int)strcspn(name + 1, "/\n"), name + 1) : NULL;
}

static bool cgroup_exists(const char *name)
{
    struct ended found = process_run(&(struct launch){ .argv = WORDS("find", "/sys/fs/cgroup", "-name", name) });
    return *found.out;
}

static bool has_run_a_command(const struct run *run)
{
    const char *store = test_format("file:%s/picket.db?mode=ro", run->folder);
    const char *query = "SELECT 'ran' FROM tool_calls WHERE exit_code = 0";
    return *process_run(&(struct launch){ .argv = WORDS("sqlite3", store, query) }).out;
}

static struct run start_run(int seconds)
{
    /* Orphans come to us, so once we have no child, no process of the run is left. */
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    struct run run = { .daemon = fresh_marker() };
    run.mounts = test_read_file("/proc/self/mountinfo");
    run.folder = scratch_path(run.daemon);
    scratch_file(test_format("%s/suite.yaml", run.daemon),
                 test_format("tasks:\n"
                             "  - id: linger\n"
                             "    prompt: Wait.\n"
                             "    scripts:\n"
                             "      linger:\n"
                             "        run:\n"
                             "          - (trap '' HUP INT TERM; exec setsid bash -c 'exec -a %s sleep 200') &\n"
                             "          - sleep %d\n"
                             "    score: {test: 'true'}\n",
                             run.daemon, seconds));
    run.picket = process_start(&(struct launch){
        .argv = WORDS(picket_path(), "run", ".", "--model", "scripted/linger", "--sandbox", backend_name()),
        .environment = WORDS(test_format("TMPDIR=%s", run.folder), test_format("HOME=%s", run.folder)),
        .folder = run.folder,
    });
    return run;
}

/* runsc is the child of a child of the runner's. */
static const char *cgroup_name_of_runsc(const struct run *run)
{
    const char *script = test_format("pgrep -nP $(pgrep -d, -P %d)", run->picket.pid);
    struct ended found = process_run(&(struct launch){ .argv = WORDS("/bin/sh", "-c", script) });
    assert_status(found, 0);
    return cgroup_name_of((pid_t)strtol(found.out, NULL, 10));
}

static struct run run_under_way(void)
{
    struct run run = start_run(200);
    AWAIT(has_run_a_command(&run));
    if (geteuid() == 0 && text_equal(backend_name(), "gvisor")) {
        run.cgroup = cgroup_name_of_runsc(&run);
        assert_true(run.cgroup && cgroup_exists(run.cgroup));
    }
    if (!shares_our_kernel()) /* then it lives in a descendant of the runner's */
        return run;
    AWAIT(find_marked(run.daemon));
    run.cgroup = cgroup_name_of(find_marked(run.daemon));
    if (geteuid() == 0 && text_equal(backend_name(), "native"))
        assert_true(run.cgroup && cgroup_exists(run.cgroup));
    return run;
}

static bool has_descendants(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        continue;
    return reaped == 0;
}

static void assert_nothing_remains(const struct run *run)
{
    if (text_equal(backend_name(), "kubernetes")) /* a runner has its Pods deleted, and does not wait for the node */
        AWAIT(!find_marked(run->daemon) && !(run->cgroup && cgroup_exists(run->cgroup)));
    assert_false(has_descendants());
    assert_int_equal(find_marked(run->daemon), 0);
    assert_false(run->cgroup && cgroup_exists(run->cgroup));
    assert_string_equal(test_read_file("/proc/self/mountinfo"), run->mounts);
    struct ended others = process_run(&(struct launch){
        .argv = WORDS("find", run->folder, "-mindepth", "1", "!", "-name", "picket.db*", "!", "-name", "suite.yaml") });
    assert_string_equal(others.out, "");
}

TEST(nothing_remains_after_a_normal_end)
{
    struct run run = start_run(0);
    assert_status(process_wait(&run.picket), 0);
    assert_true(has_run_a_command(&run));
    assert_nothing_remains(&run);
}

TEST(nothing_remains_after_ctrl_c)
{
    struct run run = run_under_way();
    assert_int_equal(kill(-run.picket.pid, SIGINT), 0); /* to its whole group, as a terminal sends it */
    assert_status(process_wait(&run.picket), 130);
    assert_nothing_remains(&run);
}

TEST(nothing_remains_after_the_runner_is_killed)
{
    struct run run = run_under_way();
    assert_int_equal(kill(-run.picket.pid, SIGKILL), 0);
    assert_status(process_wait(&run.picket), 128 + SIGKILL);
    AWAIT(!has_descendants() && !find_marked(run.daemon));
    AWAIT(!run.cgroup || !cgroup_exists(run.cgroup)); /* in a container, no descendant of ours removes it */
    assert_nothing_remains(&run);
}

TEST(the_next_run_sweeps_up_if_the_helpers_are_killed_too)
{
    struct run run = run_under_way();
    assert_int_equal(kill(run.picket.pid, SIGSTOP), 0);
    const char *helpers =
        process_run(&(struct launch){ .argv = WORDS("pgrep", "-P", test_format("%d", run.picket.pid)) }).out;
    for (char *rest = (char *)helpers; rest[strspn(rest, "\n")];)
        assert_int_equal(kill((pid_t)strtol(rest, &rest, 10), SIGKILL), 0);
    assert_int_equal(kill(run.picket.pid, SIGKILL), 0);
    process_wait(&run.picket);
    AWAIT(!has_descendants());
    setenv("TMPDIR", run.folder, 1); /* as that run had */
    open_host(NULL);
    stop_sandboxes(NULL);
    unsetenv("TMPDIR");
    AWAIT(!run.cgroup || !cgroup_exists(run.cgroup)); /* a run beside this test may be the one that sweeps */
    assert_nothing_remains(&run);
}

enum { SILENCE_MS = 1500 };

/* It stops itself for the second half. Its status says whether the sandbox was then gone. */
static _Noreturn void fall_silent(const char *marker)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    open_host(&(struct host_options){ .silence_ms = SILENCE_MS });
    struct sandbox *sandbox = SANDBOX();
    OUTPUT(sandbox, test_format("(exec -a %s sleep 200) & echo $! >pid", marker));
    clock_sleep_ms(SILENCE_MS + 500);
    OUTPUT(sandbox, "kill -0 $(<pid)");
    (void)raise(SIGSTOP);
    bool is_gone = try_command(sandbox, (struct shell_command){ .script = span_of("true") }).failure.code != 0;
    stop_sandboxes(NULL);
    _exit(!is_gone);
}

TEST(a_sandbox_outlives_silence_only_while_its_runner_beats)
{
    const char *marker = fresh_marker();
    pid_t runner = fork();
    assert_true(runner >= 0);
    if (runner == 0)
        fall_silent(marker);
    int status = 0;
    assert_int_equal(waitpid(runner, &status, WUNTRACED), runner);
    assert_true(WIFSTOPPED(status));
    if (!shares_our_kernel())
        clock_sleep_ms(2L * SILENCE_MS);
    AWAIT(!find_marked(marker));
    assert_int_equal(kill(runner, SIGCONT), 0);
    assert_int_equal(waitpid(runner, &status, 0), runner);
    assert_int_equal(status, 0);
    AWAIT(!has_descendants());
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(nothing_remains_after_a_normal_end),
        CASE(nothing_remains_after_ctrl_c),
        CASE(nothing_remains_after_the_runner_is_killed),
        CASE(the_next_run_sweeps_up_if_the_helpers_are_killed_too),
        CASE(a_sandbox_outlives_silence_only_while_its_runner_beats),
    };
    return RUN_CASES(cases);
}
