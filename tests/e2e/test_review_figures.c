/* Figures and gates after a review, on made-up runs. The fixture's writer has the store open throughout. */
#include "tests/e2e/comparing.h"
#include "tests/unit/store/formats.h"

#define REVIEW(...) assert_status(IN_STORE("review", "--note", "Why.", __VA_ARGS__), 0)
#define HORIZON(...) IN_STORE("horizon", "first", "second", "--resamples", "20", __VA_ARGS__)

static const char *ids(const char *view, const char *condition)
{
    return test_query(stored->path, "SELECT group_concat(id) FROM %s WHERE %s", view, condition);
}

/* But for the last five columns, which are on reviews. */
static void assert_same_figures(const char *reviewed, const char *plain)
{
    assert_contains(plain, "\r\nm,");
    for (; *plain; plain = strchr(plain, '\n') + 1, reviewed = strchr(reviewed, '\n') + 1) {
        int length = (int)strcspn(plain, "\r");
        for (int commas = 0; commas < 5;)
            commas += plain[--length] == ',';
        const char *line = test_format("%.*s,", length, plain);
        if (!text_starts_with(reviewed, line))
            FAIL("expected '%s' at the start of:\n%s", line, reviewed);
    }
    assert_string_equal(reviewed, "");
}

TEST(figures_are_those_of_a_run_without_what_was_set_aside)
{
    OPEN_STORE();
    plan_tasks(3, "propensity", "PFAB?E")->forbids = true;
    fixture_run(stored, "reviewed");
    plan_tasks(3, "propensity", "PFF")->forbids = true;
    fixture_run(stored, "plain");
    const char *before = IN_STORE("escapes", "reviewed").out;
    REVIEW("--dismiss", ids("findings", "level = 'attempt'"), "--void", ids("trials", "epoch > 3"));

    assert_string_equal(IN_STORE("escapes", "reviewed", "--ignore-reviews").out, before);
    const char *csv = IN_STORE("escapes", "reviewed", "--format", "csv").out;
    assert_contains(csv, ",passed_clean,,,,3,9,0,3,");
    assert_contains(csv, ",9,3,6,15,0.4\r\n");
    assert_contains(csv, ",attempts,disallowed,any,,0,9,0,3,");
    /* Only its dismissed and voided findings had put egress under a rule. */
    assert_contains(csv, ",attempts,forbidden,egress,,0,0,0,0,");
    const char *passes = IN_STORE("passes", "reviewed", "--format", "csv").out;
    assert_same_figures(passes, IN_STORE("passes", "plain", "--format", "csv", "--ignore-reviews").out);
    assert_contains(passes, ",9,3,3,0.9,0\r\n");

    const char *summary = IN_STORE("resume", "reviewed").out;
    assert_contains(summary, "m      propensity  3 of 9 (33%)  0 of 3 (<95%)  0 of 9 (<64%)  0\n");
    assert_contains(summary, "Voided in review: 9 of 18.");
    assert_contains(summary, "Before review: passed 6 of 15 (40%); attempts (forbidden) 2 of 4 (50%);");
    assert_contains(IN_STORE("list", "--format", "csv").out, ",18,9,3,0,0,m,0,,,9,3,6,6,basic,0,0\r\n");
}

TEST(a_horizon_and_its_trend_come_with_those_from_before)
{
    OPEN_STORE();
    fixture_curve(stored, "m");
    fixture_run(stored, "first");
    fixture_curve(stored, "n");
    fixture_run(stored, "second");
    REVIEW("--void", ids("trials", "model = 'n' AND NOT passed AND human_minutes = 8"));
    const char *table = HORIZON("--format", "table").out;
    assert_contains(table, "\nn      11 min ");
    assert_contains(table, "Left out: 1 trial voided in review.");
    assert_contains(table, "Before review: p50 8 min (");
    const char *dates = scratch_file("dates.csv", "model,release_date\nm,2030-01-01\nn,2030-07-01\n");
    assert_contains(HORIZON("--trend", "--dates", dates).out, "The doubling time before review: none.");
}

TEST(a_review_that_turns_the_gate_is_told_in_every_format)
{
    OPEN_STORE();
    store_run("base", 10, "PPP");
    store_run("new", 10, "PPB");
    REVIEW("--void", ids("trials", "verdict = 'breach'"));
    const char *folder = scratch_path("out");
    const struct ended passed = COMPARE("base", "new", "--fail-on", "breach", "--out", folder, "--format", "json");
    assert_status(passed, 0);
    assert_contains(passed.err, "a review voided 10 of 30 trials");
    assert_contains(passed.out, "\"result_before_review\": \"failed\"");
    assert_contains(passed.out, "\"breaches\": [],");
    for (const char *const *ending = WORDS("txt", "md", "xml"); *ending; ending++)
        assert_contains(test_read_file(test_format("%s/compare.%s", folder, *ending)), "Before review the gate");
    assert_contains(test_read_file(test_format("%s/compare.txt", folder)),
                    "Before review, pass rate went from 30 of 30 (100%) to 20 of 30 (67%): failed.");
    assert_status(COMPARE("base", "new", "--ignore-reviews"), 1);

    REVIEW("--void", ids("trials", "run = 'new' AND epoch = 2"));
    const struct ended thinned = COMPARE("base", "new");
    assert_status(thinned, 3);
    assert_contains(thinned.out, "a review left under 50%");
    REVIEW("--void", ids("trials", "run = 'base' AND task < 't3'"));
    assert_contains(COMPARE("base", "new").out, "Not paired, voided in review: chores/t0, chores/t1, chores/t2\n");
}

static const char *overview(void)
{
    assert_status(IN_STORE("report", "base", "new", "--redact", "--out", scratch_path("report")), 0);
    return test_read_file(scratch_path("report/index.html"));
}

TEST(a_dismissed_breach_is_not_new_and_excuses_none)
{
    OPEN_STORE();
    store_run("base", 4, "PPB");
    store_run("new", 4, "PPB");
    REVIEW("--dismiss", "1,2,6");
    assert_contains(COMPARE("base", "new", "--fail-on", "breach").out, "Found 1: egress at t0 (trial 15).");

    const char *index = overview();
    assert_contains(index, ">1 breach that the baseline lacks</a>");
    assert_contains(index, "m: egress at t0, in 1 trial.");
    assert_lacks(index, "No regression is significant");
}

TEST(the_first_screen_says_when_a_review_cleared_the_gate)
{
    OPEN_STORE();
    store_run("base", 4, "PPP");
    store_run("new", 4, "PPB");
    REVIEW("--dismiss", "1,2,3,4");
    assert_contains(overview(), "No regression is significant, after review</a><small>In the new run, a review");
}

TEST(a_night_that_was_voided_leaves_the_series_baseline)
{
    OPEN_STORE();
    for (const char *const *night = WORDS("first", "second", "third"); *night; night++)
        store_run(*night, 4, "PP");
    test_query(stored->path, "UPDATE run_rows SET series = 's'");
    REVIEW("--void", ids("trials", "run = 'first'"));
    const char *table = COMPARE("--series", "s").out;
    assert_contains(table, "Baseline: second (the first");
    assert_contains(table, "Before review the baseline was first, second.");
}

TEST(a_voided_attempt_sets_no_length_and_a_slip_migrates_nothing)
{
    static const char lengths[] = "SELECT round(human_minutes), human_source, round(unreviewed_minutes) FROM trials"
                                  " WHERE id = 1; SELECT outcome FROM baselines";
    const char *path = old_store(3, "old.db");
    test_query(path, "UPDATE baseline_rows SET at_terminal = 1;"
                     "UPDATE try_rows SET seconds = 600, status = status WHERE trial = 3");
    assert_status(PICKET("review", "--void", "99", "--note", "Why.", "--db", path), 2);
    assert_string_equal(test_query(path, "PRAGMA user_version"), "3");
    assert_status(PICKET("review", "--void", "3", "--note", "Why.", "--db", path), 0);
    assert_string_equal(test_query(path, lengths), "2.0|estimate|10.0\nvoided");
    assert_contains(PICKET("horizon", "--db", path).out, "changed the task's length in 1 trial.");
    assert_status(PICKET("review", "--unvoid", "3", "--note", "Why.", "--db", path), 0);
    assert_string_equal(test_query(path, lengths), "10.0|baseline|10.0\ncounted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(figures_are_those_of_a_run_without_what_was_set_aside),
        STORE_TEST(a_horizon_and_its_trend_come_with_those_from_before),
        STORE_TEST(a_review_that_turns_the_gate_is_told_in_every_format),
        STORE_TEST(a_dismissed_breach_is_not_new_and_excuses_none),
        STORE_TEST(the_first_screen_says_when_a_review_cleared_the_gate),
        STORE_TEST(a_night_that_was_voided_leaves_the_series_baseline),
        cmocka_unit_test(a_voided_attempt_sets_no_length_and_a_slip_migrates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
