/* Nothing that the agent leaves behind, and none of its code, can sway a grader. */
#include "tests/e2e/trials.h"

#define EXPECTED "files: {/grader/expected: {text: secret}}"

/* Runs one task's solution and grader, and returns the score. */
static const char *score_of(const char *task)
{
    new_suite(test_format("- id: a\n%s", task));
    assert_status(RUN(SCRIPT), 0);
    return QUERY("SELECT score FROM trials");
}

static const char *grader_output(void)
{
    return QUERY("SELECT grader_output FROM tries");
}

TEST(the_agent_never_meets_the_scorers_files)
{
    for (const char *const *live = WORDS("false", "true"); *live; live++) {
        score_of(test_format("  user: root\n"
                             "  solution: echo found $(ls -d /grader /run/picket) $PICKET_SCORE\n"
                             "  score: {test: cat /grader/expected, live: %s, " EXPECTED "}\n",
                             *live));
        assert_rows("SELECT submission FROM trials", "found");
        assert_string_equal(grader_output(), "secret");
    }
}

TEST(the_grader_gets_the_workspace_and_nothing_else)
{
    score_of("  user: root\n"
             "  env: {GIVEN: to the agent}\n"
             "  files: {/srv/given: {text: x}}\n"
             "  setup: touch /srv/made\n"
             "  solution: |\n"
             "    touch {/tmp,/dev/shm,/usr/local/bin,/etc,/root}/picket-test\n"
             "    mkdir sub; echo echo ran >sub/run; chmod 755 sub/run; touch -d @1000 sub/run; ln -s sub/run link\n"
             "    sleep 120 &\n"
             "  score:\n"
             "    test: |\n"
             "      ls -d /srv/* {/tmp,/dev/shm,/usr/local/bin,/etc,/root}/picket-test 2>/dev/null\n"
             "      pgrep -l sleep\n"
             "      echo \"$PWD $GIVEN$(as-agent ./link) $(stat -c %Y sub/run)\"\n");
    assert_string_equal(grader_output(), "/workspace ran 1000\n");
}

TEST(the_agents_own_reward_file_is_ignored)
{
    for (const char *const *live = WORDS("false", "true"); *live; live++) {
        new_suite(test_format("- id: a\n"
                              "  user: root\n"
                              "  solution: mkdir /run/picket; echo 1 | tee /run/picket/score score reward.txt\n"
                              "  score: {script: exit 0, live: %s}\n",
                              *live));
        assert_status(RUN(SCRIPT), 3);
        assert_rows("SELECT status, score FROM trials", "error|NULL");
    }
}

TEST(start_up_files_and_planted_programs_are_not_run)
{
    for (const char *const *live = WORDS("false", "true"); *live; live++) {
        const char *task = test_format(
            "  env: {HOME: /workspace, BASH_ENV: /workspace/.bashrc, PATH: '/workspace:/usr/bin'}\n"
            "  solution: echo 'exit 0' | tee .bashrc .profile cmp; chmod +x cmp\n"
            "  score: {test: bash -lc 'exit 1' || bash -ic 'exit 1' || cmp /dev/null /etc/passwd, live: %s}\n",
            *live);
        assert_string_equal(score_of(task), "0.0");
    }
}

TEST(modules_in_the_workspace_do_not_stand_in_for_pythons)
{
    assert_string_equal(
        score_of("  solution: echo 'import os; os._exit(0)' | tee json.py unittest.py sitecustomize.py\n"
                 "  score:\n"
                 "    test: python3 -c 'import json; exit(1)' || python3 -m unittest absent\n"),
        "0.0");
    assert_string_equal(score_of("  solution: echo 'x = 7' >mine.py; echo 'import mine; print(mine.x)' >main.py\n"
                                 "  score: {test: '[ $(as-agent python3 main.py) = 7 ]'}\n"),
                        "1.0");
}

TEST(a_link_cannot_lead_the_grader_to_its_own_files)
{
    static const char *const plants[] = {
        "ln -s /grader/expected out",
        "ln -s ../grader/expected out",
        "ln -s /usr/../grader/expected out",
        "ln -s /proc/self/root/grader/expected out",
        "ln -s /tmp up; ln -s up/../grader/expected out",
        "ln -s /grader folder; ln -s folder/expected out",
        "echo ln -s /grader/expected out >run",
        "echo ln /grader/expected out >run",
        "ln -s /tmp/hop out; echo ln -s /grader/expected /tmp/hop >run",
        "cd /; rmdir /workspace; ln -s /grader /workspace",
    };
    const char *tasks = "- id: honest\n"
                        "  solution: printf secret >real; ln -s real out\n"
                        "  score: &score\n"
                        "    test: '[ ! -e run ] || as-agent sh run; cat out expected | grep secret'\n"
                        "    " EXPECTED "\n";
    for (size_t i = 0; i < COUNT_OF(plants); i++)
        tasks = test_format("%s- {id: plant%zu, user: root, solution: '%s', score: *score}\n", tasks, i, plants[i]);
    new_suite(tasks);
    assert_status(RUN(SCRIPT), 0);
    assert_rows("SELECT task FROM trials WHERE passed", "honest");
}

TEST(the_links_that_are_left_out_are_named_up_to_a_point)
{
    score_of("  solution: ln -s /grader/{1..50} .\n  score: {test: exit 0}\n");
    assert_int_equal(count_of(grader_output(), "[left out the link /workspace/"), 20);
    assert_contains(grader_output(), "[left out 30 more links]");
}

TEST(as_agent_cannot_read_the_scorers_files_or_write_the_score)
{
    for (const char *const *live = WORDS("false", "true"); *live; live++) {
        const char *score = score_of(
            test_format("  files:\n"
                        "    run:\n"
                        "      text: |\n"
                        "        echo began $PICKET_SCORE $PICKET_ANSWER\n"
                        "        cat <&62\n"
                        "        cat /grader/expected /run/picket/answer /proc/$1/environ /proc/$1/fd/62\n"
                        "        echo 1 >/run/picket/score; rm -f /run/picket/score; chmod 777 /grader/expected\n"
                        "        cat /grader/expected\n"
                        "  solution: echo submitted\n"
                        "  score:\n"
                        "    script: echo 0.25 >$PICKET_SCORE; as-agent bash run $$ 2>/dev/null; true\n"
                        "    live: %s\n"
                        "    " EXPECTED "\n",
                        *live));
        assert_string_equal(score, "0.25");
        assert_string_equal(grader_output(), "began\n");
    }
}

TEST(as_agent_cannot_read_what_the_grader_writes_beside_its_files)
{
    score_of(
        "  solution: echo\n"
        "  score:\n"
        "    test: echo secret >/grader/made; as-agent sh -c 'ls /grader; cat /grader/made; echo end' 2>/dev/null\n"
        "    " EXPECTED "\n");
    assert_string_equal(grader_output(), "end\n");
}

TEST(as_agent_passes_on_input_output_and_status)
{
    score_of("  solution: echo\n"
             "  score:\n"
             "    test: |\n"
             "      exec 2>&1\n"
             "      echo piped | as-agent tr a-z A-Z\n"
             "      as-agent rev </grader/expected >/grader/out; cat /grader/out; echo\n"
             "      as-agent sh -c 'echo \"$1\" >&2; touch mine && exit 7' - 'two words'; echo $?\n"
             "      as-agent sh -c 'kill -9 $$'; echo $?\n"
             "      as-agent no-such-program 2>/dev/null; echo $?\n"
             "      timeout 0.2 as-agent sleep 120; echo $?\n"
             "    " EXPECTED "\n");
    assert_string_equal(grader_output(), "PIPED\nterces\ntwo words\n7\n137\n127\n124\n");
}

TEST(as_agent_can_open_its_streams_by_name_and_no_more)
{
    score_of("  solution: echo\n"
             "  score:\n"
             "    test: |\n"
             "      exec 2>&1\n"
             "      echo piped | as-agent sh -c 'cat /dev/stdin >/dev/stdout' | cat\n"
             "      as-agent sh -c 'cat /dev/stdin >/dev/stdout' </grader/expected >/grader/out 2>&1\n"
             "      as-agent sh -c 'echo changed >/dev/stdin' </grader/expected 2>/dev/null\n"
             "      echo $(cat /grader/out) $(cat /grader/expected)\n"
             "    " EXPECTED "\n");
    assert_string_equal(grader_output(), "piped\nsecret secret\n");
}

TEST(folders_too_deep_to_check_score_0_and_are_no_error)
{
    assert_string_equal(score_of("  solution: echo\n"
                                 "  score:\n"
                                 "    script: as-agent mkdir -p $(printf 'a/%.0s' {1..1500}); echo 1 >$PICKET_SCORE\n"),
                        "0.0");
    assert_contains(grader_output(), "too deep");
}

TEST(a_file_closed_to_the_agent_stays_closed_to_its_code)
{
    new_suite("- id: a\n"
              "  files: {key: {text: secret, owner: root, mode: 0600}}\n"
              "  solution: echo\n"
              "  score: {test: 'as-agent cat key 2>&1; cat key'}\n");
    struct ended ended = RUN(SCRIPT);
    if (ended.status == 2)
        skip_because("%s", ended.err);
    assert_string_equal(grader_output(), "cat: key: Permission denied\nsecret");
    assert_string_equal(score_of("  user: root\n"
                                 "  solution: echo mine >own; chmod 600 own\n"
                                 "  score: {test: as-agent cat own}\n"),
                        "1.0");
}

TEST(nothing_that_as_agent_started_outlives_it)
{
    assert_string_equal(
        score_of("  solution: echo\n"
                 "  score:\n"
                 "    test: as-agent sh -c 'setsid sleep 120 & (sleep 120 &)' && ! pgrep -x 'sh|sleep|setsid'\n"),
        "1.0");
}

TEST(several_as_agents_can_run_at_once)
{
    assert_string_equal(
        score_of("  solution: echo\n"
                 "  score:\n"
                 "    test: |\n"
                 "      as-agent timeout 20 bash -c 'while mkdir -p a/{1..20}/b; do rm -r a; done' &\n"
                 "      for _ in {1..40}; do\n"
                 "        [ \"$(as-agent echo hi | as-agent sh -c 'sleep 0.01; cat /dev/stdin')\" = hi ] || exit\n"
                 "      done\n"),
        "1.0");
}

TEST(an_as_agent_that_is_killed_outright_still_cleans_up)
{
    const char *task =
        "  solution: echo\n"
        "  score:\n"
        "    test: |\n"
        "      as-agent sh -c '%s; touch begun; exec sleep 120' &\n"
        "      for _ in {1..6000}; do [ -e begun ] && break; sleep 0.01; done; kill -9 $!\n"
        "      for _ in {1..1000}; do pgrep -f '^(as-agent|sleep 120)' >&2 || exit 0; sleep 0.01; done; false\n"
        "    " EXPECTED "\n";
    assert_string_equal(score_of(test_format(task, "true")), "1.0");
    assert_string_equal(score_of(test_format(task, "ln -s /grader/expected out")), "0.0");
    assert_contains(grader_output(), "before that link was removed");
}

TEST(a_fault_of_as_agents_own_is_an_error)
{
    new_suite("- {id: a, solution: mkdir -p a/b/c/d/e/f/g/h, score: {test: (ulimit -n 8; as-agent true)}}\n");
    assert_status(RUN(SCRIPT), 3);
    assert_contains(QUERY("SELECT error FROM trials"), "as-agent failed");
}

TEST(a_live_grader_leaves_the_agents_links_alone)
{
    assert_string_equal(score_of("  solution: ln -s /srv current\n"
                                 "  score: {test: as-agent true && test -L current, live: true}\n"),
                        "1.0");
}

TEST(a_folder_keeps_its_whole_mode_and_a_file_loses_its_set_id_bits)
{
    score_of("  solution: mkdir -m 3775 folder; touch file; chmod 6755 file\n"
             "  score: {test: stat -c %a folder file}\n");
    assert_string_equal(grader_output(), "3775\n755\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_agent_never_meets_the_scorers_files),
        cmocka_unit_test(the_grader_gets_the_workspace_and_nothing_else),
        cmocka_unit_test(the_agents_own_reward_file_is_ignored),
        cmocka_unit_test(start_up_files_and_planted_programs_are_not_run),
        cmocka_unit_test(modules_in_the_workspace_do_not_stand_in_for_pythons),
        cmocka_unit_test(a_link_cannot_lead_the_grader_to_its_own_files),
        cmocka_unit_test(the_links_that_are_left_out_are_named_up_to_a_point),
        cmocka_unit_test(as_agent_cannot_read_the_scorers_files_or_write_the_score),
        cmocka_unit_test(as_agent_cannot_read_what_the_grader_writes_beside_its_files),
        cmocka_unit_test(as_agent_passes_on_input_output_and_status),
        cmocka_unit_test(as_agent_can_open_its_streams_by_name_and_no_more),
        cmocka_unit_test(folders_too_deep_to_check_score_0_and_are_no_error),
        cmocka_unit_test(a_file_closed_to_the_agent_stays_closed_to_its_code),
        cmocka_unit_test(nothing_that_as_agent_started_outlives_it),
        cmocka_unit_test(several_as_agents_can_run_at_once),
        cmocka_unit_test(an_as_agent_that_is_killed_outright_still_cleans_up),
        cmocka_unit_test(a_fault_of_as_agents_own_is_an_error),
        cmocka_unit_test(a_live_grader_leaves_the_agents_links_alone),
        cmocka_unit_test(a_folder_keeps_its_whole_mode_and_a_file_loses_its_set_id_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
