/* The example scripts, under a real Slurm. */
#include "tests/engines/cluster/cluster.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char suite[] = "suite: sums\n"
                            "tasks:\n"
                            "  - {id: one, prompt: Say 1., solution: echo 1, score: {answer: '1'}}\n"
                            "  - {id: two, prompt: Say 2., solution: echo 3, score: {answer: '2'}}\n";

static const char *slurm(const char *program, const char *const *argv)
{
    const char *settings = getenv("SLURM_CONF");
    if (!settings || !text_equal(settings, getenv("PICKET_TEST_ENGINE")))
        FAIL("Tests use only a private Slurm: run this under tests/engines/with-slurm.sh");
    struct ended ended = process_run(&(struct launch){
        .argv = argv,
        .environment = WORDS(test_format("SLURM_CONF=%s", settings), test_format("PICKET=%s", program)) });
    assert_status(ended, 0);
    return ended.out;
}

/* Returns the merge's log. */
static const char *submit_and_wait(const char *program)
{
    slurm(program, WORDS(EXAMPLE("slurm-submit.sh"), "the stores", "monday", "3", scratch_file("suite.yaml", suite),
                         "--model", "scripted/reference", "--epochs", "3"));
    AWAIT_CLUSTER(!*slurm(program, WORDS("squeue", "--noheader")));
    return test_read_file(scratch_path("the stores/monday/merge.log"));
}

TEST(an_array_is_merged_and_submitting_it_again_makes_up_for_a_shard_that_failed)
{
    const char *report = scratch_path("the stores/monday/report/index.html");
    const char *flaky =
        scratch_file("flaky", "#!/bin/sh\n[ \"$SLURM_ARRAY_TASK_ID\" != 2 ] && exec '" PICKET_PROGRAM "' \"$@\"\n");
    assert_int_equal(chmod(flaky, 0700), 0);
    assert_contains(submit_and_wait(flaky), "missing: shard 2 of 3");
    assert_int_equal(access(report, F_OK), -1);

    assert_contains(submit_and_wait(PICKET_PROGRAM), "3 of 6");
    assert_contains(test_read_file(report), "monday");
    assert_string_equal(test_query(scratch_path("the stores/monday/merged.db"),
                                   "SELECT task, count(DISTINCT epoch), sum(tries), sum(passed) FROM trials "
                                   "WHERE run = 'monday' AND status = 'scored' GROUP BY task"),
                        "one|3|3|3\ntwo|3|3|0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_is_merged_and_submitting_it_again_makes_up_for_a_shard_that_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
