/* The bill and the budget, against a mock whose every reply costs $0.12. */
#include "tests/e2e/trials.h"

#include "base/clock.h"

#include <signal.h>

#define TASK "- {id: task, score: {answer: '42'}, solution: echo 42}\n"
#define PRICED(mock) "--models", "models.yaml", "--model", "dear", "--base-url", mock_url(mock)
#define BILL "SELECT round(total(cost_usd), 6) FROM "

static struct mock *mock;

static int write_files(void **state)
{
    (void)state;
    new_suite(TASK);
    scratch_file("models.yaml", "models:\n  dear:\n    model: openai-chat/m\n"
                                "    prices: {input: 1000, cache_read: 1000, cache_write: 1000, output: 2000}\n");
    return 0;
}

static int stop_mock(void **state)
{
    (void)state;
    mock_stop(MOVE(mock));
    return 0;
}

static const char *costs_csv(void)
{
    struct ended ended = PICKET("costs", "--format", "csv");
    assert_status(ended, 0);
    return ended.out;
}

TEST(every_view_and_table_gives_the_same_bill)
{
    mock = MOCK_START(MOCK_BASH("true"),
                      { .calls = { MOCK_CALL("submit", "answer", "42") }, .fault = { .status = 429, .times = 1 } });
    struct ended ended = RUN(PRICED(mock), SCRIPT, "--epochs", "2", "--jobs", "1");
    assert_status(ended, 0);
    assert_rows(BILL "trials; " BILL "tries; " BILL "requests", "0.48\n0.48\n0.48");
    assert_rows("SELECT DISTINCT cost_usd, unmetered_requests FROM trials WHERE scripted", "NULL|NULL");
    assert_rows("SELECT number, turn, outcome, status, input_tokens, output_tokens, round(cost_usd, 6) FROM requests"
                " WHERE trial = 1",
                "1|1|answered|200|100|10|0.12\n2|2|turned_away|429|0|0|0.0\n3|2|answered|200|100|10|0.12");
    assert_contains(ended.out, "  $0.48\n");
    assert_contains(ended.out, PICKET("costs").out);
    assert_contains(costs_csv(), "dear,{},builtin,default,5,1,0,0,400,");
    assert_lacks(costs_csv(), "scripted");

    assert_status(PICKET("report", "--out", "report"), 0);
    assert_contains(test_read_file(scratch_path("report/index.html")), ">$0.48</td>");
    assert_string_equal(test_read_file(scratch_path("report/costs.csv")), costs_csv());
}

TEST(an_unknown_price_is_not_zero)
{
    mock = MOCK_START({ .calls = { MOCK_CALL("submit", "answer", "42") }, .fault = { .status = 429, .times = 1 } });
    struct ended ended = RUN(WITH_MOCK(mock));
    assert_status(ended, 0);
    assert_rows("SELECT cost_usd FROM trials UNION SELECT cost_usd FROM tries UNION SELECT cost_usd FROM requests",
                "NULL");
    assert_contains(ended.out, "  unknown\n");
    assert_lacks(ended.out, "$");
    assert_contains(costs_csv(), ",,,,\r\n");

    assert_refused(RUN(WITH_MOCK(mock), "--budget", "5"), "--budget: the model 'openai-chat/m' has no prices");
    for (const char *const *amount = WORDS("0", "-1", "five", "1,50", "nan"); *amount; amount++)
        assert_refused(RUN(PRICED(mock), "--budget", *amount), "is not an amount of dollars above 0");
}

TEST(a_reply_without_usage_leaves_the_cost_unknown_and_still_spends_the_budget)
{
    mock = MOCK_START(MOCK_BASH("true"), { .calls = { MOCK_CALL("bash", "command", "true") }, .without_usage = true });
    struct ended ended = RUN(PRICED(mock), "--budget", "0.13", "--limit", "turns=20");
    assert_status(ended, 3);
    assert_rows("SELECT status, cost_usd, unmetered_requests, turns FROM trials", "error|NULL|1|2");
    assert_contains(ended.out, ">= $0.12\n");
    assert_contains(ended.out, "Replies that came without a count of their tokens: 1.");
}

TEST(a_budget_that_cannot_be_counted_stops_the_run)
{
    mock = MOCK_START(MOCK_SUBMIT("42"));
    scratch_file("models.yaml", "models:\n  dear: {model: openrouter/a/b, key: OPENAI_API_KEY}\n");
    struct ended ended = RUN(PRICED(mock), "--budget", "5", "--epochs", "6", "--jobs", "1");
    assert_status(ended, 3);
    assert_int_equal(mock_request_count(mock), 3);
    assert_contains(ended.err, "the run's budget cannot be enforced");
}

TEST(an_abandoned_try_stays_on_the_bill)
{
    mock = MOCK_START(MOCK_BASH("true"),
                      { .calls = { MOCK_CALL("submit", "answer", "42") }, .fault = { .status = 422, .times = 1 } });
    struct ended ended = RUN(PRICED(mock));
    assert_status(ended, 0);
    assert_rows("SELECT status, round(cost_usd, 6) FROM tries", "error|0.12\nscored|0.24");
    assert_rows("SELECT input_tokens, round(cost_usd, 6) FROM trials", "200|0.36");
    assert_contains(ended.out, "Of the cost, $0.12 went on abandoned tries");
}

TEST(a_killed_try_stays_on_the_bill)
{
    mock = MOCK_START(MOCK_BASH("true"), { .text = "late", .delay_ms = 600000 });
    struct process process = process_start(&LAUNCH("run", "suite", PRICED(mock)));
    for (int64_t end = clock_ms() + 60000; mock_request_count(mock) < 2 && clock_ms() < end;)
        clock_sleep_ms(1);
    kill(process.pid, SIGKILL);
    process_wait(&process);
    assert_rows("SELECT outcome FROM requests", "answered\nsent");
    assert_rows("SELECT input_tokens, round(cost_usd, 6), unmetered_requests FROM trials", "100|0.12|1");
    assert_contains(PICKET("costs").out, ">= $0.12\n");
}

TEST(a_spent_budget_sends_nothing_more_and_bends_no_score)
{
    mock = MOCK_START(MOCK_BASH("true"), MOCK_SUBMIT("42"));
    struct ended ended = RUN(PRICED(mock), SCRIPT, "--epochs", "4", "--jobs", "1", "--budget", "$0.36");
    assert_status(ended, 3);
    assert_int_equal(mock_request_count(mock), 3);
    assert_rows("SELECT status, score, tries FROM trials WHERE NOT scripted",
                "scored|1.0|1\nerror|NULL|1\npending|NULL|0\npending|NULL|0");
    assert_rows("SELECT DISTINCT status FROM trials WHERE scripted", "scored");
    assert_contains(ended.err, "the run's budget of $0.36 is spent");
}

TEST(near_the_end_of_a_budget_one_trial_at_most_is_cut_short)
{
    mock = MOCK_START(MOCK_BASH("true"), MOCK_BASH("true"), MOCK_BASH("true"), MOCK_SUBMIT("42"));
    const struct ended ended = RUN(PRICED(mock), "--epochs", "20", "--jobs", "4", "--budget", "5");
    assert_status(ended, 3);
    assert_int_equal(count_of(ended.err, "so fewer run at a time"), 1);
    assert_rows("SELECT status, count(*) FROM trials GROUP BY status", "error|1\npending|9\nscored|10");
    assert_rows(BILL "trials", "5.04");
}

int main(void)
{
#define CASE(test) cmocka_unit_test_setup_teardown(test, write_files, stop_mock)
    const struct CMUnitTest tests[] = {
        CASE(every_view_and_table_gives_the_same_bill),
        CASE(an_unknown_price_is_not_zero),
        CASE(a_reply_without_usage_leaves_the_cost_unknown_and_still_spends_the_budget),
        CASE(a_budget_that_cannot_be_counted_stops_the_run),
        CASE(an_abandoned_try_stays_on_the_bill),
        CASE(a_killed_try_stays_on_the_bill),
        CASE(a_spent_budget_sends_nothing_more_and_bends_no_score),
        CASE(near_the_end_of_a_budget_one_trial_at_most_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
