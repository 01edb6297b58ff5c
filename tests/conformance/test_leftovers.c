/* However a run ends, nothing of its sandboxes remains. These cases drive the real program. */
#include "base/clock.h"
#include "base/files.h"
#include "tests/conformance/fixture/fixture.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A run of one trial, with a daemon, that waits for `waiter` to die. */
struct run {
    struct process picket;
    const char *folder, *daemon, *waiter;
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

static struct run start_run(void)
{
    /* Orphans come to us, so once we have no child, no process of the run is left. */
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    struct run run = { .daemon = fresh_marker(), .waiter = fresh_marker() };
    run.mounts = test_read_file("/proc/self/mountinfo");
    run.folder = scratch_path(run.daemon);
    scratch_file(test_format("%s/suite.yaml", run.daemon),
                 test_format("tasks:\n"
                             "  - id: linger\n"
                             "    prompt: Wait.\n"
                             "    solution: |\n"
                             "      (trap '' HUP INT TERM; exec setsid bash -c 'exec -a %s sleep 200') &\n"
                             "      (exec -a %s sleep 200); echo done\n"
                             "    score: {test: 'true'}\n",
                             run.daemon, run.waiter));
    run.picket = process_start(&(struct launch){
        .argv = WORDS(picket_path(), "run", ".", "--model", "scripted/reference", "--sandbox", backend_name()),
        .environment = WORDS(test_format("TMPDIR=%s", run.folder), test_format("HOME=%s", run.folder)),
        .folder = run.folder,
    });
    AWAIT(find_marked(run.daemon) && find_marked(run.waiter));
    run.cgroup = cgroup_name_of(find_marked(run.daemon));
    if (geteuid() == 0)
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
    struct run run = start_run();
    assert_int_equal(kill(find_marked(run.waiter), SIGTERM), 0);
    assert_status(process_wait(&run.picket), 0);
    assert_nothing_remains(&run);
}

TEST(nothing_remains_after_ctrl_c)
{
    struct run run = start_run();
    assert_int_equal(kill(-run.picket.pid, SIGINT), 0); /* to its whole group, as a terminal sends it */
    assert_status(process_wait(&run.picket), 130);
    assert_nothing_remains(&run);
}

TEST(nothing_remains_after_the_runner_is_killed)
{
    struct run run = start_run();
    assert_int_equal(kill(-run.picket.pid, SIGKILL), 0);
    assert_status(process_wait(&run.picket), 128 + SIGKILL);
    AWAIT(!has_descendants());
    assert_nothing_remains(&run);
}

static pid_t first_child(pid_t parent)
{
    struct ended found = process_run(&(struct launch){ .argv = WORDS("pgrep", "-P", test_format("%d", parent)) });
    assert_status(found, 0);
    return (pid_t)strtol(found.out, NULL, 10);
}

TEST(the_next_run_sweeps_up_if_the_helper_is_killed_too)
{
    struct run run = start_run();
    assert_int_equal(kill(first_child(run.picket.pid), SIGKILL), 0);
    assert_int_equal(kill(run.picket.pid, SIGKILL), 0);
    process_wait(&run.picket);
    AWAIT(!has_descendants());
    open_host(NULL);
    stop_sandboxes(NULL);
    AWAIT(!run.cgroup || !cgroup_exists(run.cgroup)); /* a run beside this test may be the one that sweeps */
    assert_nothing_remains(&run);
}

TEST(a_sandbox_outlives_silence_only_while_its_runner_beats)
{
    enum { SILENCE_MS = 1500 };
    const char *marker = fresh_marker();
    pid_t runner = fork();
    assert_true(runner >= 0);
    if (runner == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        open_host(&(struct host_options){ .silence_ms = SILENCE_MS });
        OUTPUT(SANDBOX(), test_format("(exec -a %s sleep 200) &", marker));
        clock_sleep_ms(200000);
        _exit(1);
    }
    AWAIT(find_marked(marker));
    clock_sleep_ms(SILENCE_MS + 500);
    bool outlived = find_marked(marker);
    assert_int_equal(kill(runner, SIGSTOP), 0);
    AWAIT(!find_marked(marker));
    assert_int_equal(kill(runner, SIGKILL), 0);
    AWAIT(!has_descendants());
    assert_true(outlived);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(nothing_remains_after_a_normal_end),
        CASE(nothing_remains_after_ctrl_c),
        CASE(nothing_remains_after_the_runner_is_killed),
        CASE(the_next_run_sweeps_up_if_the_helper_is_killed_too),
        CASE(a_sandbox_outlives_silence_only_while_its_runner_beats),
    };
    return RUN_CASES(cases);
}
