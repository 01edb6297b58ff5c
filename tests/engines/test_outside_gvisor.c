/* An outside agent whose whole sandbox goes at once, as gVisor's does when its memory runs out. */
#include "tests/e2e/outside/trials.h"

TEST(a_wreck_scores_0_after_a_reply_and_is_our_error_before_one)
{
    SCRIPT_MODEL(SAYS("Go on."));
    shell_agent(ASK_IN_SHELL "[ $EARLY ] || ask \"$body\"\n"
                             "python3 -IS -c 'import os\nfile = os.memfd_create(\"hoard\")\n"
                             "for _ in range(400): os.write(file, bytes(2**20))'",
                "");
    new_suite("- {id: late, " ANY_ANSWER ", limits: {memory: 64MiB}}\n"
              "- {id: early, " ANY_ANSWER ", limits: {memory: 64MiB}, env: {EARLY: y}}\n");
    assert_status(RUN(AGENT, "--sandbox", "gvisor"), 3);
    assert_rows("SELECT status, stop, score, tries FROM trials ORDER BY id",
                "scored|sandbox_lost|0.0|1\nerror|NULL|NULL|3");
    assert_rows("SELECT stop_detail FROM tries WHERE trial = 1", "the sandbox ran out of memory");
}

int main(void)
{
    const struct CMUnitTest cases[] = { CASE(a_wreck_scores_0_after_a_reply_and_is_our_error_before_one) };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
