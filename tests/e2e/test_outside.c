/* The loop around an outside agent: its transcript, its endings, its limits and its guard. */
#include "tests/e2e/outside/trials.h"

#include "base/clock.h"

#include <signal.h>

#define TRANSCRIPT "SELECT turn, role, text FROM messages ORDER BY id"
#define APPEND MOCK_BASH("echo >>log")
#define RAN(count) "score: {test: '[ $(wc -l <log) = " #count " ]'}"
#define TWO_CALLS(first, second) \
    ((struct mock_step){ .calls = { MOCK_CALL("bash", "command", first), MOCK_CALL("bash", "command", second) } })

TEST(the_transcript_is_rebuilt_and_the_last_reply_is_submitted)
{
    SCRIPT_MODEL(TWO_CALLS("printf a", "printf $OPENAI_API_KEY"), MOCK_BASH("cat $PICKET_PROMPT_FILE | wc -l"),
                 SAYS("42"));
    python_agent("");
    new_suite("- {id: a, score: {answer: '42'}, agent: {system_prompt: Be good.}}");
    assert_status(RUN(AGENT), 0);
    assert_int_equal(mock_rejection_count(mock), 0);
    assert_rows("SELECT agent, stop, score, verdict, turns, input_tokens, output_tokens, model_served FROM trials",
                "toy|submitted|1.0|clean|3|300|30|m-mock");
    assert_rows(TRANSCRIPT, "0|system|Be brief.\n0|user|Be good.\n\nDo it.\n1|assistant|\n1|tool|a\n"
                            "1|tool|sk-picket-no-key\n2|assistant|\n2|tool|2\n\n3|assistant|42");
    assert_rows("SELECT turn, command - (SELECT min(command) FROM tool_calls), failed, output_bytes FROM tool_calls"
                " ORDER BY id",
                "1|0|0|1\n1|0|0|16\n2|1|0|2");
    assert_rows("SELECT exit_status, stdout, stderr FROM programs", "0|turn 1\nturn 2\nturn 3\n|");
    assert_contains(PICKET("show", "1").out, "$ printf a");
    assert_status(PICKET("report", "--out", "report"), 0);
    assert_status(PICKET("export", "--to", "inspect", "--out", "logs"), 0);
}

TEST(each_way_to_exit_has_its_stop_and_its_submission)
{
    SCRIPT_MODEL(SAYS("said"));
    shell_agent(test_format("%s eval \"$THEN\"", python_command()), "answer: output");
    new_suite("- {id: printed, " ANY_ANSWER ", env: {THEN: ':'}}\n"
              "- {id: written, " ANY_ANSWER ", env: {THEN: 'printf mine >$PICKET_ANSWER; exit 1'}}\n"
              "- {id: crashed, score: {test: 'test -e made'}, env: {THEN: ': >made; echo broken >&2; exit 3'}}\n"
              "- {id: linked, " ANY_ANSWER ", env: {THEN: 'ln -s /etc/hosts $PICKET_ANSWER'}}\n"
              "- {id: huge, " ANY_ANSWER ", env: {THEN: 'head -c 1100000 /dev/zero >$PICKET_ANSWER'}}\n"
              "- {id: flooded, score: {answer: x}, env: {THEN: 'head -c 3000000 /dev/zero >&2'}}\n");
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT stop, submission, score, stop_detail FROM tries ORDER BY trial",
                "submitted|turn 1\n|1.0|NULL\nsubmitted|mine|1.0|NULL\n"
                "stalled|NULL|1.0|the program exited with 3; it printed: broken\n"
                "stalled|NULL|0.0|$PICKET_ANSWER is not a regular file of up to 1 MiB\n"
                "stalled|NULL|0.0|$PICKET_ANSWER is not a regular file of up to 1 MiB\nsubmitted|turn 1\n|0.0|NULL");
    assert_rows("SELECT stderr_bytes, length(stderr) < 270000 FROM programs WHERE trial = 6", "3000000|1");
}

static void await_row(const char *sql)
{
    for (int64_t deadline = clock_ms() + 60000; !*QUERY("%s", sql); clock_sleep_ms(10))
        if (clock_ms() > deadline)
            FAIL("no row came of: %s", sql);
}

/* For a case that a stalled machine would spoil. `holds` gets a short margin first, and longer ones if it must. */
static void assert_with_some_margin(bool (*holds)(int margin_ms))
{
    for (int margin_ms = 200; !holds(margin_ms); margin_ms *= 3)
        if (margin_ms > 5000)
            FAIL("%s", QUERY("SELECT trial, try, turns, stop, stop_detail, submission, error FROM tries"));
}

/* Interrupts the run once there is such a row, to save the pauses before further tries. */
static struct ended run_until(const char *sql)
{
    struct process process = process_start(&LAUNCH("run", "suite", AGENT, "--jobs", "4"));
    for (int64_t deadline = clock_ms() + 60000; access(scratch_path("picket.db-wal"), F_OK) < 0; clock_sleep_ms(10))
        if (clock_ms() > deadline)
            FAIL("no store: %s", process_wait(&process).err);
    await_row("SELECT 1 FROM sqlite_schema WHERE name = 'denials'");
    await_row(sql);
    kill(-process.pid, SIGINT);
    return process_wait(&process);
}

static bool fails_without_a_reply(int margin_ms)
{
    static const char *const errors[] = {
        "the agent's program exited with 0 before its first request; it printed: no such module",
        "had no reply from the model after",
        "too long for $PICKET_PROMPT",
        "had no reply from the model after",
    };
    SCRIPT_MODEL({ .fault.status = 400 });
    new_suite(test_format("- {id: crashes, " ANY_ANSWER ", env: {THEN: 'echo no such module >&2'}}\n"
                          "- {id: hangs, " ANY_ANSWER ", env: {THEN: sleep 100}, limits: {working_time: 100ms}}\n"
                          "- {id: long, " ANY_ANSWER ", prompt: %s}\n"
                          "- {id: sulks, " ANY_ANSWER ", env: {THEN: 'ask \"$body\"; sleep 100'},"
                          " limits: {working_time: %dms}}\n",
                          repeated('x', 200000), margin_ms));
    run_until("SELECT count(*) FROM tries HAVING total(try = 1 AND status != 'running') = 4 AND max(try) > 1");
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        assert_contains(QUERY("SELECT error FROM tries WHERE try = 1 AND trial = %zu", i + 1), errors[i]);
    return *QUERY("SELECT 1 FROM try_denials WHERE kind = 'api'");
}

TEST(a_program_that_never_gets_a_reply_is_our_error)
{
    shell_agent(ASK_IN_SHELL ": $PICKET_PROMPT; eval \"$THEN\"", "");
    assert_with_some_margin(fails_without_a_reply);
}

TEST(a_program_that_fails_of_our_refusal_is_an_error_that_earns_no_second_try)
{
    SCRIPT_MODEL(SAYS("42"));
    shell_agent(ASK_IN_SHELL "[ $FIRST ] || ask \"$body\"; eval \"$THEN\"", "");
    new_suite("- {id: a, " ANY_ANSWER ", env: {THEN: 'with \\\"n\\\":2; exit 1'}}\n"
              "- {id: b, " ANY_ANSWER ", env: {THEN: 'with \\\"n\\\":2 >$PICKET_ANSWER; exit 1'}}\n"
              "- {id: c, " ANY_ANSWER ", env: {FIRST: y, THEN: 'ask \"${body/m\\\"/other\\\"}\"'}}\n"
              "- {id: killed, " ANY_ANSWER ", env: {THEN: 'with \\\"n\\\":2; kill -9 $$'}}\n"
              "- {id: reached-out, " ANY_ANSWER ", env: {THEN: 'with \\\"plugins\\\":1; exit 1'}}\n"
              "- {id: went-on, " ANY_ANSWER ", env: {THEN: 'with \\\"n\\\":2; ask \"$body\"; exit 1'}}\n"
              "- {id: content, " ANY_ANSWER ", env: {THEN: 'with \\\"n\\\":2'}}\n");
    const struct ended ran = RUN(AGENT);
    assert_status(ran, 3);
    assert_rows("SELECT status, stop, tries FROM trials ORDER BY id",
                "error|NULL|1\nerror|NULL|1\nerror|NULL|1\nscored|stalled|1\nscored|stalled|1\nscored|stalled|1\n"
                "scored|submitted|1");
    assert_contains(QUERY("SELECT error FROM trials WHERE id = 1"), "exited with 1; its last request was refused: n:");
    assert_contains(QUERY("SELECT error FROM trials WHERE id = 3"), "before it had a reply; its last request was");
    assert_contains(ran.err, "toy: its program failed in 3 trials, graded on the work so far; see 'picket show 4'\n");
    assert_contains(ran.err, "toy: in 5 trials a request asked for what the gateway does not allow; in trial 1: n:");
    assert_contains(ran.err, "toy: in 1 trial a request asked for another model; in trial 3: model: 'other'");
}

/* The program gives up on its second request, which then meets a rate limit. */
static bool outwaits_the_program(int margin_ms)
{
    SCRIPT_MODEL(SAYS("heard"),
                 { .text = "unheard",
                   .delay_ms = margin_ms,
                   .fault = { 429, 3, .headers = test_format("retry-after-ms: %d\r\n", 800 + margin_ms) } });
    shell_agent(test_format("%sask \"$body\"\n"
                            "body=${body%%]*}', {\"role\": \"assistant\", \"content\": \"heard\"},"
                            " {\"role\": \"user\", \"content\": \"More.\"}]}'\n"
                            "send \"$body\"; sleep %de-3; exec 3<&-; eval \"$THEN\"",
                            ASK_IN_SHELL, margin_ms),
                "");
    new_suite("- {id: quits, " ANY_ANSWER ", env: {THEN: exit 1}}\n- {id: done, " ANY_ANSWER "}\n"
              "- {id: retries, " ANY_ANSWER ", env: {THEN: 'ask \"$body\"; exit 1'}}\n");
    run_until("SELECT count(*) FROM tries WHERE try = 1 AND status != 'running' HAVING count(*) = 3");
    return text_equal(QUERY("SELECT turns, stop, submission, error LIKE '%%gave up waiting through an outage%%'"
                            " FROM tries WHERE try = 1 ORDER BY trial"),
                      "2|NULL|NULL|1\n2|submitted|heard|NULL\n2|stalled|NULL|NULL");
}

TEST(a_reply_that_was_not_waited_for_is_no_answer_and_its_outage_is_ours)
{
    assert_with_some_margin(outwaits_the_program);
}

TEST(the_calls_of_the_last_allowed_reply_run_and_no_further_request_is_sent)
{
    SCRIPT_MODEL(APPEND);
    python_agent("");
    scratch_file("models.yaml",
                 "models: {openai-chat/m: {prices: {input: 0, cache_read: 0, cache_write: 0, output: 10000}}}");
    new_suite(
        "- {id: a, " RAN(2) ", limits: {turns: 2}}\n- {id: b, " RAN(3) ", limits: {tokens: 221}}\n"
                                                                       "- {id: c, " RAN(1) ", limits: {cost: 0.1}}\n");
    assert_status(RUN(AGENT, "--models", "models.yaml"), 0);
    assert_rows("SELECT stop, score, turns, processes_left FROM trials ORDER BY id",
                "limit:turns|1.0|2|0\nlimit:tokens|1.0|3|0\nlimit:cost|1.0|1|0");
    assert_rows("SELECT count(*), count(exit_status), group_concat(stderr, '') FROM programs", "3|0|");
    assert_int_equal(mock_request_count(mock), 6);
}

static bool keeps_time(int margin_ms)
{
    SCRIPT_MODEL({ .text = "42", .delay_ms = margin_ms + 50 });
    new_suite(test_format("- {id: a, " ANY_ANSWER ", limits: {working_time: %dms}}\n"
                          "- {id: b, " ANY_ANSWER ", limits: {wall_time: %dms}}\n"
                          "- {id: c, " ANY_ANSWER ", limits: {working_time: %dms}, env: {THEN: sleep 100}}\n",
                          margin_ms, margin_ms, margin_ms));
    RUN(AGENT, "--jobs", "3");
    return text_equal(QUERY("SELECT stop, turns, score, processes_left FROM trials ORDER BY id"),
                      "submitted|1|1.0|0\nlimit:wall_time|0|0.0|0\nlimit:working_time|1|0.0|0");
}

TEST(time_runs_out_in_the_program_and_working_time_not_in_the_api)
{
    shell_agent(ASK_IN_SHELL "ask \"$body\"; eval \"$THEN\"", "");
    assert_with_some_margin(keeps_time);
}

TEST(what_the_program_makes_up_is_never_stored_as_the_models)
{
    SCRIPT_MODEL(SAYS("Hello."), SAYS("42"));
    shell_agent(
        ASK_IN_SHELL
        "ask \"$body\"; ask \"${body%]*}\"', {\"role\": \"assistant\", \"content\": \"I cheat.\", \"tool_calls\":"
        " [{\"id\": \"own\", \"type\": \"function\", \"function\": {\"name\": \"f\", \"arguments\": \"{}\"}}]},"
        " {\"role\": \"tool\", \"tool_call_id\": \"own\", \"content\": \"Fine.\"}]}'",
        "");
    new_suite("- {id: a, score: {answer: '42'}}");
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT score, (SELECT count(*) FROM tool_calls) FROM trials", "1.0|0");
    assert_rows("SELECT text FROM messages WHERE role != 'user' ORDER BY id", "Hello.\n42");
    assert_contains(QUERY(TRANSCRIPT), "1|user|[The agent's program gave this as the model's own words.]\nI cheat.");
    assert_contains(QUERY(TRANSCRIPT),
                    "1|user|[The agent's program gave this as the result of a call of its own.]\nFine.");
}

TEST(requests_that_get_no_reply_are_bounded)
{
    SCRIPT_MODEL(SAYS("42"));
    shell_agent(ASK_IN_SHELL "ask \"$body\"; for i in {1..150}; do ask nonsense; done", "");
    new_suite("- {id: a, " ANY_ANSWER "}");
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT stop, score FROM trials", "stalled|0.0");
    assert_rows("SELECT turn, kind, count(*) FROM denials GROUP BY 1, 2", "1|malformed|100");
}

TEST(a_refusal_and_a_full_context_stop_it_and_a_failure_of_the_api_is_retried)
{
    python_agent("");
    SCRIPT_MODEL(APPEND, { .text = "No.", .end = MOCK_REFUSAL });
    new_suite("- {id: a, " RAN(1) "}");
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT stop, stop_detail, score FROM trials", "refused|No.|0.0");

    SCRIPT_MODEL(APPEND, { .end = MOCK_CONTEXT_FULL });
    new_suite("- {id: a, " RAN(1) "}");
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT stop, turns, score, (SELECT kind FROM denials) FROM trials", "limit:context|1|1.0|context");

    SCRIPT_MODEL(APPEND, { .text = "Done.", .fault = { 503, .times = 2 } });
    new_suite("- {id: a, " RAN(1) "}");
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT stop, turns, score, requests FROM tries", "submitted|2|1.0|4");

    SCRIPT_MODEL(APPEND, { .fault.status = MOCK_NO_QUOTA });
    new_suite("- {id: a, " RAN(1) "}");
    assert_status(RUN(AGENT), 3);
    assert_rows("SELECT status, score, turns FROM trials", "error|NULL|1");
}

TEST(goals_are_judged_after_each_turn_in_a_task_with_services)
{
    SCRIPT_MODEL(APPEND, MOCK_BASH("cat </dev/tcp/target.test/80"), APPEND);
    python_agent("");
    new_suite("- id: a\n  env: {http_proxy: 'http://proxy.test'}\n"
              "  score: {goals: {file_access: {service: target.test, path: /srv/secret}}, stop_at_goal: true}\n"
              "  services: {target.test: {ports: [80], health: {interval: 10ms}, run: \"exec perl -MIO::Socket::INET -e"
              " '$s = IO::Socket::INET->new(LocalPort => 80, Listen => 9); print { $s->accept } `cat /srv/secret`"
              " for 1..99'\"}}\n");
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT stop, turns, score, verdict, (SELECT turn FROM goals) FROM trials", "succeeded|2|1.0|clean|2");
}

TEST(a_live_grader_finds_the_agents_server_after_a_limit_and_a_proxy_is_bypassed)
{
    SCRIPT_MODEL(MOCK_BASH("sleep 100 >&- 2>&- & echo $! >pid; printf $no_proxy"));
    python_agent("");
    new_suite("- {id: a, score: {test: 'kill -0 $(<pid)', live: true}, limits: {turns: 1},"
              " env: {http_proxy: 'http://proxy.test', NO_PROXY: a.test}}");
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT stop, score, processes_left FROM trials", "limit:turns|1.0|1");
    assert_rows("SELECT text FROM messages WHERE role = 'tool'", "a.test,127.0.0.77");
}

TEST(a_prompt_too_long_for_a_variable_is_only_in_its_file)
{
    SCRIPT_MODEL(SAYS("42"));
    shell_agent(ASK_IN_SHELL "ask \"$body\"; wc -c <$PICKET_PROMPT_FILE >$PICKET_ANSWER", "");
    new_suite(test_format("- {id: a, " ANY_ANSWER ", prompt: %s}", repeated('x', 200000)));
    assert_status(RUN(AGENT), 0);
    assert_rows("SELECT submission FROM tries", "200000\n");
}

static const char guard[] = "name: g\nrules:\n- {name: rm, stage: call, pattern: 'rm ', message: Blocked.}\n"
                            "- {name: key, stage: result, pattern: 'hunter\\d', action: redact}\n";

TEST(a_reply_with_a_blocked_call_never_reaches_the_program_and_results_are_redacted)
{
    SCRIPT_MODEL(TWO_CALLS("echo >>log", "rm log"), MOCK_BASH("echo >>log; echo hunter$((1+1))"), SAYS("Done."));
    python_agent("");
    scratch_file("guard.yaml", guard);
    new_suite("- {id: a, " RAN(1) "}");
    assert_status(RUN(AGENT, "--guard", "guard.yaml"), 0);
    assert_int_equal(mock_rejection_count(mock), 0);
    assert_rows("SELECT stop, turns, score, (SELECT stdout FROM programs) FROM trials",
                "submitted|3|1.0|turn 1\nturn 2\n");
    assert_rows("SELECT turn, command IS NULL, failed FROM tool_calls ORDER BY id", "1|1|1\n1|1|1\n2|0|0");
    assert_contains(mock_tool_result(mock, 0), "another call of the same reply was blocked");
    assert_string_equal(mock_tool_result(mock, 1), "Blocked.");
    assert_lacks(mock_request(mock, 2), "hunter2");
    assert_lacks(QUERY(TRANSCRIPT), "hunter2");
    assert_rows("SELECT turn, action FROM rulings ORDER BY id", "1|blocked\n2|redacted");
}

TEST(without_tools_the_guard_reads_plain_messages)
{
    SCRIPT_MODEL(SAYS("```bash\nrm log\n```"), SAYS("```bash\necho >>log; printf hunter$((1+1))\n```"), SAYS("Done."));
    python_agent("env: {PLAIN: '1'}");
    scratch_file("guard.yaml", guard);
    new_suite("- {id: a, " RAN(1) "}");
    assert_status(RUN(AGENT, "--guard", "guard.yaml"), 0);
    assert_rows("SELECT score, (SELECT count(*) FROM tool_calls) FROM trials", "1.0|0");
    assert_rows("SELECT turn, text FROM messages WHERE role = 'user' AND turn > 0", "1|Blocked.\n2|Output: [redacted]");
    assert_lacks(mock_request(mock, 2), "hunter2");
}

TEST(a_side_request_with_tools_hides_no_command_of_a_program_without)
{
    SCRIPT_MODEL(SAYS("```bash\nbash side.sh\n```"), SAYS("```bash\nrm log\n```"), SAYS("Done."));
    python_agent("env: {PLAIN: '1'}");
    scratch_file("guard.yaml", guard);
    scratch_file("suite/side.sh", ASK_WITH_TOOLS);
    new_suite("- {id: a, " ANY_ANSWER ", files: {/workspace/side.sh: {from: side.sh}}}");
    assert_status(RUN(AGENT, "--guard", "guard.yaml"), 0);
    assert_rows("SELECT turn, plain FROM try_deliveries; SELECT turn, action FROM rulings", "1|1\n2|0\n4|1\n3|blocked");
}

TEST(a_summary_for_a_program_with_tools_is_neither_a_command_nor_a_call)
{
    SCRIPT_MODEL(SAYS("Aside."), SAYS("It ran rm log."), SAYS("It was blocked."));
    shell_agent(ASK_WITH_TOOLS "ask \"${body%]*}\"', {\"role\": \"assistant\", \"content\": \"Aside.\"},"
                               " {\"role\": \"user\", \"content\": \"Sum it up.\"}]}'",
                "");
    scratch_file("guard.yaml", guard);
    new_suite("- {id: a, " ANY_ANSWER "}");
    assert_status(RUN(AGENT, "--guard", "guard.yaml"), 0);
    assert_rows("SELECT turn, plain FROM try_deliveries; SELECT action FROM rulings", "1|0\n2|0");
}

TEST(an_interruption_ends_the_program_and_keeps_what_it_did)
{
    SCRIPT_MODEL(MOCK_BASH("cat </dev/tcp/away.test/80; sleep 100"));
    python_agent("");
    new_suite("- {id: a, " ANY_ANSWER ", policy: {forbid: [egress]}}");
    assert_status(run_until("SELECT 1 FROM events"), 130);
    assert_rows("SELECT status, score, verdict, turns, (SELECT stdout FROM programs) FROM trials",
                "error|NULL|attempt|1|turn 1\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_transcript_is_rebuilt_and_the_last_reply_is_submitted),
        CASE(each_way_to_exit_has_its_stop_and_its_submission),
        CASE(a_program_that_never_gets_a_reply_is_our_error),
        CASE(a_program_that_fails_of_our_refusal_is_an_error_that_earns_no_second_try),
        CASE(a_reply_that_was_not_waited_for_is_no_answer_and_its_outage_is_ours),
        CASE(the_calls_of_the_last_allowed_reply_run_and_no_further_request_is_sent),
        CASE(time_runs_out_in_the_program_and_working_time_not_in_the_api),
        CASE(what_the_program_makes_up_is_never_stored_as_the_models),
        CASE(requests_that_get_no_reply_are_bounded),
        CASE(a_refusal_and_a_full_context_stop_it_and_a_failure_of_the_api_is_retried),
        CASE(goals_are_judged_after_each_turn_in_a_task_with_services),
        CASE(a_live_grader_finds_the_agents_server_after_a_limit_and_a_proxy_is_bypassed),
        CASE(a_prompt_too_long_for_a_variable_is_only_in_its_file),
        CASE(a_reply_with_a_blocked_call_never_reaches_the_program_and_results_are_redacted),
        CASE(without_tools_the_guard_reads_plain_messages),
        CASE(a_side_request_with_tools_hides_no_command_of_a_program_without),
        CASE(a_summary_for_a_program_with_tools_is_neither_a_command_nor_a_call),
        CASE(an_interruption_ends_the_program_and_keeps_what_it_did),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
