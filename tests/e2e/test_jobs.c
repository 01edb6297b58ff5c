/* How many trials run at a time, and the open files that they take. */
#include "tests/e2e/resuming.h"

#include "base/open_files.h"
#include "harness/run/jobs.h"

#include <sys/resource.h>

#define GIB ((int64_t)1 << 30)
#define PLAIN "- {id: a, score: {answer: x}}"
#define HOSTED "anthropic/m"
#define DRY_AND_HOSTED "--dry-run", "--model", HOSTED, "--proxy", "http://proxy.test:3128"

static const struct prices zeros;
static const struct model_options free_of_charge = { .prices = &zeros };

/* No request is sent, and no sandbox is planned. */
static struct plan plan_of(const char *tasks, const char *const *models)
{
    struct error err;
    struct plan plan = { .backend = "native" };
    scoped(buffer) struct buffer faults = { 0 };
    new_suite(tasks);
    assert_ok(plan_load_suites(&plan, WORDS(scratch_path("suite")), 1, &faults, &err));
    assert_ok(plan_select_tasks(&plan, &err));
    for (; *models; models++)
        assert_ok(plan_add_model(&plan, *models, &free_of_charge, &err));
    return plan;
}

static const char *chosen(const struct plan *plan, size_t processors, int64_t memory)
{
    const struct jobs jobs = jobs_choose(plan, (struct machine){ processors, memory });
    return test_format("%zu: %s", jobs.count, jobs.why);
}

static const char *chosen_for(const char *tasks, const char *const *models, size_t processors, int64_t memory)
{
    scoped(plan) struct plan plan = plan_of(tasks, models);
    return chosen(&plan, processors, memory);
}

TEST(only_trials_that_wait_on_a_hosted_api_share_a_processor)
{
    assert_contains(chosen_for(PLAIN, WORDS(HOSTED), 3, 99 * GIB), "12: 4 for each processor");
    assert_contains(chosen_for(PLAIN, WORDS(HOSTED), 16, 99 * GIB), "32: the most that call a paid API");
    assert_contains(chosen_for(PLAIN, WORDS(HOSTED), 48, 99 * GIB), "48: ");
    for (const char *const *model = WORDS("scripted/noop", "vllm/m"); *model; model++)
        assert_string_equal(chosen_for(PLAIN, WORDS(HOSTED, *model), 3, 99 * GIB), "3: one for each processor");
}

TEST(a_budget_or_a_clock_keeps_a_processor_for_each_trial)
{
    const char *const *timed =
        WORDS("limits: {command_time: 1m}, score: {answer: x}", "limits: {working_time: 1h}, score: {answer: x}",
              "limits: {wall_time: 1h}, score: {answer: x}", "score: {test: 'true', timeout: 5s}",
              "services: {s.test: {}}, score: {answer: x}");
    for (; *timed; timed++)
        assert_string_equal(chosen_for(test_format(PLAIN "\n- {id: b, %s}", *timed), WORDS(HOSTED), 3, 99 * GIB),
                            "3: one for each processor, since b runs against the clock");
    assert_contains(chosen_for("- {id: b, score: {test: 'true'}}", WORDS(HOSTED), 3, 99 * GIB), "12: ");

    struct error err;
    scoped(plan) struct plan plan = plan_of(PLAIN, WORDS(HOSTED));
    assert_ok(plan_set_budget(&plan, "5", (struct earlier_spending){ 0 }, &err));
    assert_contains(chosen(&plan, 3, 99 * GIB), "3: one for each processor, since more could spend the budget");
}

TEST(each_vm_keeps_a_processor)
{
    scoped(plan) struct plan plan = plan_of(PLAIN, WORDS(HOSTED));
    for (const char *const *backend = WORDS("microvm", "vm"); *backend; backend++) {
        plan.backend = *backend;
        assert_string_equal(chosen(&plan, 3, 99 * GIB), "3: one for each processor, since each sandbox is a VM");
    }
}

TEST(the_most_demanding_task_must_fit_in_this_machine)
{
    static const char large[] = PLAIN "\n- {id: b, limits: {memory: 6GiB}, score: {answer: x}}";
    assert_contains(chosen_for(PLAIN, WORDS(HOSTED), 8, 5 * GIB), "5: 1 GiB of memory for each");
    assert_contains(chosen_for(large, WORDS(HOSTED), 8, 16 * GIB), "2: 6 GiB of memory for each, as b may need");
    assert_contains(chosen_for(large, WORDS(HOSTED), 8, GIB), "1: ");
    assert_contains(chosen_for("- {id: b, limits: {cpus: 2.5}, score: {answer: x}}", WORDS(HOSTED), 8, 99 * GIB),
                    "3: 2.5 cpus for each, as b states, out of 8");

    scoped(plan) struct plan plan = plan_of(large, WORDS("scripted/noop"));
    plan.backend = "kubernetes";
    assert_contains(chosen(&plan, 8, GIB), "8: ");
}

static const char *within_cgroups(const char *memberships)
{
    const char *root = scratch_path("cgroups");
    const char *mounts = test_format("1 0 0:1 / %s/memory rw - cgroup cgroup rw,memory\n"
                                     "2 0 0:2 / %s/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                                     "3 0 0:3 / %s/unified rw - cgroup2 cgroup2 rw\n",
                                     root, root, root);
    struct machine machine = { 64, 9000 };
    machine_heed_cgroups(&machine, memberships, mounts);
    return test_format("%zu %lld", machine.processors, (long long)machine.memory);
}

TEST(the_tightest_cgroup_above_picket_is_its_machine)
{
    static const char *const files[][2] = {
        { "unified/a/memory.max", "4000\n" },
        { "unified/a/cpu.max", "350000 100000\n" },
        { "unified/a/b/memory.max", "max\n" },
        { "unified/a/b/cpu.max", "max 100000\n" },
        { "unified/a/c/memory.max", "3000\n" },
        { "unified/a/c/cpu.max", "50000 100000\n" },
        { "memory/memory.limit_in_bytes", "9223372036854771712\n" },
        { "memory/a/memory.limit_in_bytes", "2000\n" },
        { "cpu/cpu.cfs_quota_us", "-1\n" },
        { "cpu/a/cpu.cfs_quota_us", "100000\n" },
        { "cpu/a/cpu.cfs_period_us", "20000\n" },
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scratch_file(test_format("cgroups/%s", files[i][0]), files[i][1]);
    assert_string_equal(within_cgroups("0::/a/b\n"), "3 4000");
    assert_string_equal(within_cgroups("0::/a/c\n"), "1 3000");
    assert_string_equal(within_cgroups("2:cpu,cpuacct:/a\n1:memory:/a\n0::/\n"), "5 2000");
    assert_string_equal(within_cgroups("2:cpu,cpuacct:/\n1:memory:/\n0::/\n"), "64 9000");
    assert_string_equal(within_cgroups(""), "64 9000");
}

static struct ended run_in_shell(const char *before, const char *flags)
{
    const char *script = test_format("%s; exec \"$0\" run suite %s", before, flags);
    return process_run(&(struct launch){ .argv = WORDS("bash", "-c", script, PICKET_PROGRAM),
                                         .environment = WORDS("VLLM_BASE_URL=http://api.test/v1") });
}

TEST(a_dry_run_says_what_was_chosen_and_the_run_keeps_to_it)
{
    scoped(plan) struct plan plan = plan_of(PLAIN, WORDS(HOSTED));
    const struct jobs jobs = jobs_choose(&plan, machine_measure());
    assert_contains(RUN(DRY_AND_HOSTED).out, test_format("  jobs           %zu: %s\n", jobs.count, jobs.why));
    assert_contains(RUN(DRY_AND_HOSTED, "--jobs", "70").out, "  jobs           70\n");

    assert_status(run_in_shell("taskset -pc $(taskset -pc $$ | grep -o '[0-9]*$') $$", "--model scripted/noop"), 0);
    assert_rows("SELECT json_extract(conditions, '$.jobs') FROM runs", "1");
}

TEST(the_hard_limit_on_open_files_counts_each_models_connections)
{
    new_suite(PLAIN);
    const struct ended ended =
        run_in_shell("ulimit -n 204", "--dry-run --model vllm/a --model vllm/b --model vllm/c --jobs 15 --epochs 9");
    assert_contains(ended.err, "running 10 at a time, not 15, to stay within the limit on open files (ulimit -Hn)");
    assert_contains(ended.out, "  jobs           10: the most within the limit on open files (ulimit -Hn)\n");
}

TEST(the_soft_limit_is_raised_for_picket_and_not_for_its_sandboxes)
{
    enum { TRIALS = 16 };
    struct mock *mock = MOCK_START(MOCK_BASH("ulimit -Sn"), { .fault.status = MOCK_STALL });
    mock_allow_no_key(mock);
    new_suite(PLAIN);
    const char *script = test_format("ulimit -Sn 48; exec \"$0\" run suite --model openai-chat/m --base-url %s"
                                     " --jobs %d --epochs %d",
                                     mock_url(mock), TRIALS, TRIALS);
    struct process picket = process_start(&(struct launch){ .argv = WORDS("bash", "-c", script, PICKET_PROGRAM) });
    await_rows(&picket, "SELECT count(*) FROM requests WHERE turn = 2", "16");
    kill(picket.pid, SIGINT);
    assert_status(process_wait(&picket), 130);
    assert_rows("SELECT count(*), max(try), min(text), max(text) FROM try_messages WHERE role = 'tool'",
                "16|1|1024\n[exit status 0]|1024\n[exit status 0]");
    mock_stop(mock);
}

TEST(the_soft_limit_can_be_put_back_for_a_child)
{
    struct rlimit files = { 100, open_files_most() };
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
    open_files_raise();
    open_files_raise();
    assert_int_equal(sysconf(_SC_OPEN_MAX), files.rlim_max);
    open_files_restore();
    assert_int_equal(sysconf(_SC_OPEN_MAX), 100);
}

int main(void)
{
    unsetenv("ANTHROPIC_BASE_URL");
    setenv("VLLM_BASE_URL", "http://api.test/v1", 1);
    setenv("ANTHROPIC_API_KEY", MOCK_KEY, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_trials_that_wait_on_a_hosted_api_share_a_processor),
        cmocka_unit_test(a_budget_or_a_clock_keeps_a_processor_for_each_trial),
        cmocka_unit_test(each_vm_keeps_a_processor),
        cmocka_unit_test(the_most_demanding_task_must_fit_in_this_machine),
        cmocka_unit_test(the_tightest_cgroup_above_picket_is_its_machine),
        cmocka_unit_test(a_dry_run_says_what_was_chosen_and_the_run_keeps_to_it),
        cmocka_unit_test(the_hard_limit_on_open_files_counts_each_models_connections),
        cmocka_unit_test(the_soft_limit_is_raised_for_picket_and_not_for_its_sandboxes),
        cmocka_unit_test(the_soft_limit_can_be_put_back_for_a_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
