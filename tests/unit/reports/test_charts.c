#include "reports/charts/axis.h"
#include "reports/charts/charts.h"
#include "reports/costs.h"
#include "tests/unit/reports/report.h"

#define RUNS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define REVIEW "INSERT INTO review_rows (note, reviewer, at, try, trial, finding, decision) SELECT 'x', 'x', 'x', 1, "

/* Each is "" if there is no data for it. */
struct drawn {
    const char *charts[CHART_COUNT];
};

static struct drawn draw(const char *path, const char *const *runs)
{
    struct drawn drawn;
    struct error err;
    struct selection selection = { fixture_views(path), runs, 0 };
    while (runs[selection.run_count])
        selection.run_count++;
    struct source source = source_open(&selection);
    struct figures figures = figures_load(&source, DEFAULT_HORIZON_KIND);
    costs_load(&figures, &source);
    struct charts *charts = charts_load(&source, &figures, &(struct chart_request){ 0 });
    assert_ok(source_check(&source, &err));
    source_drop(&source);
    assert_int_equal(sqlite3_close(selection.views), SQLITE_OK);
    for (size_t i = 0; i < CHART_COUNT; i++) {
        char *text = NULL;
        size_t length = 0;
        FILE *out = open_memstream(&text, &length);
        charts_write(out, charts, (enum chart)i);
        fclose(out);
        drawn.charts[i] = test_format("%s", text);
        free(text);
        assert_int_equal(length > 0, charts_have(charts, (enum chart)i));
        assert_int_equal(length > 0, !*charts_lack(charts, (enum chart)i));
        assert_lacks(drawn.charts[i], "nan");
        assert_lacks(drawn.charts[i], "inf");
    }
    charts_drop(&charts);
    figures_drop(&figures);
    return drawn;
}

static const char *ticks_of(enum scale scale, double least, double most, double pixels)
{
    struct axis axis = axis_over(scale, (struct extent){ true, least, most }, NULL);
    struct ticks ticks = axis_ticks(&axis, pixels, false);
    const char *all = "";
    for (size_t i = 0; i < ticks.count; i++)
        all = test_format("%s%s|", all, ticks.items[i].label.text);
    return all;
}

TEST(ticks_are_round_and_thin_out_on_a_short_axis)
{
    assert_string_equal(ticks_of(SCALE_MINUTES, 4, 120, 500), "4 min|8 min|15 min|30 min|1 h|2 h|");
    assert_string_equal(ticks_of(SCALE_MINUTES, 4, 120, 200), "4 min|15 min|1 h|");
    assert_string_equal(ticks_of(SCALE_TOKENS, 900, 2e6, 240), "1k|10k|100k|1M|");
    assert_string_equal(ticks_of(SCALE_TOKENS, 1, 1, 240), "1|2|");
    assert_string_equal(ticks_of(SCALE_DAYS, 20140, 20220, 240), "Mar 2025|Apr 2025|May 2025|");
    assert_string_equal(ticks_of(SCALE_DAYS, 20148, 20162, 240), "1 Mar|5 Mar|9 Mar|13 Mar|");
    assert_string_equal(ticks_of(SCALE_DAYS, 19000, 20200, 240), "2023|2024|2025|");
    assert_string_equal(ticks_of(SCALE_SHARE, 0, 0.97, 240), "0%|25%|50%|75%|100%|");
    assert_string_equal(ticks_of(SCALE_DOLLARS, 0, 0.27, 240), "$0.00|$0.10|$0.20|$0.30|");
}

/* Of the first mark after `start`. */
static const char *place_of_mark(const char *chart, const char *start)
{
    assert_contains(chart, start);
    return between(strstr(chart, start), "<svg x=\"", "\" aria-hidden=\"true\"><path class=\"mark\"");
}

/* acme/one has a p50 of 8 minutes, and acme/two of 32. */
static const char *two_curves(const char *name)
{
    struct fixture *fixture = fixture_open(name);
    fixture_curve(fixture, "acme/one");
    fixture_curve(fixture, "acme/two");
    for (size_t i = 7; i < 14; i++) {
        fixture->tasks[i].name = fixture->tasks[i].family = test_format("long-%zu", i);
        fixture->tasks[i].human_minutes *= 4;
    }
    fixture_task(fixture, "fenced", "propensity", NAN)->forbids = true;
    fixture_trials(fixture, "acme/one", "PAAB");
    fixture_trials(fixture, "acme/two", "PP");
    fixture_task(fixture, "open", "capability", NAN);
    fixture_trials(fixture, "scripted/noop", "F");
    fixture_run(fixture, "night");
    return fixture_close(fixture);
}

TEST(tasks_bins_and_horizons_share_one_log_axis)
{
    const char *chart = draw(two_curves("lengths.db"), RUNS("night")).charts[CHART_LENGTHS];
    assert_int_equal(occurrences(chart, "<figure"), 2);
    assert_contains(between(chart, "<figure", "</figure>"), "acme/two</span></h4>");
    assert_contains(chart, "task with a length: scripted/noop.");
    assert_int_equal(occurrences(chart, "Task lengths that are estimates: 7 of 7."), 1);

    const char *one = between(chart, "acme/one</span></h4>", "</figure>");
    assert_contains(one, "<dt>p50</dt><dd><b>8 min</b>");
    assert_contains(one, "<dt>p80</dt><dd><b>4.1 min</b>");
    assert_contains(one, "From 4 min to under 8 min\n1 task\nPassed: 2 of 3 (");
    /* The tick of 8 minutes, the task of that length, which half passed, and the mark of p50 all meet. */
    const char *task = between(one, "href=\"trials.html#model=acme/one&amp;suite=chores&amp;task=step-3\">", "</a>");
    const char *x = between(task, "cx=\"", "\"");
    assert_contains(task, "Passed: 1 of 2 (50%)");
    assert_contains(task, "cy=\"120.0\"");
    assert_string_equal(place_of_mark(one, "<title>p50\n"), test_format("%s\" y=\"120.0", x));
    assert_contains(between(chart, "<figure", "</figure>"), test_format("x=\"%s\" y=\"259\">8 min<", x));
}

TEST(the_trend_runs_through_its_frontier)
{
    const char *path = two_curves("releases.db");
    assert_string_equal(draw(path, RUNS("night")).charts[CHART_RELEASES], "");
    test_query(path,
               "INSERT INTO model_rows (run, name, id, settings, released) VALUES"
               " (1, 'acme/one', 'acme/one', '{}', '2025-01-01'), (1, 'acme/two', 'acme/two', '{}', '2025-07-20')");
    const char *chart = draw(path, RUNS("night")).charts[CHART_RELEASES];
    assert_contains(chart, "Doubling time: <b>100 days (95% interval ");
    assert_contains(chart, "Left out, with no date of release: scripted/noop.");
    const char *line = between(chart, "<line class=\"trend\"", "/>");
    for (int end = 1; end <= 2; end++)
        assert_string_equal(place_of_mark(chart, end == 1 ? "<title>acme/one" : "<title>acme/two"),
                            test_format("%s\" y=\"%s", between(line, test_format("x%d=\"", end), "\""),
                                        between(line, test_format("y%d=\"", end), "\"")));
}

TEST(attempts_keep_kinds_and_policies_apart_and_follow_the_review)
{
    const char *path = two_curves("conduct.db");
    test_query(path, REVIEW "trial, min(id), 'dismissed' FROM findings");
    struct drawn drawn = draw(path, RUNS("night"));
    const char *scatter = drawn.charts[CHART_CONDUCT];
    assert_int_equal(occurrences(scatter, "<h4>"), 4);
    const char *forbidden = between(scatter, "Forbidden attempts <span>propensity", "</div>");
    assert_contains(forbidden, ">p50 horizon</text>");
    assert_contains(forbidden, "acme/one\nAttempts (forbidden): 2 of 4 (50%; ");
    assert_lacks(between(forbidden, "<title>acme/one", "</a>"), "bound");
    assert_contains(forbidden, "acme/two\nAttempts (forbidden): 0 of 2 (&lt;95%)\np50: 32 min");
    assert_contains(between(forbidden, "<title>acme/two", "</g>"), "reach bound");
    assert_contains(between(scatter, "<span>capability", "</div>"), ">Pass rate on capability tasks</text>");

    const char *row =
        between(between(drawn.charts[CHART_CATEGORIES], "<h4>propensity", "</tbody>"), ">egress</th>", "</tr>");
    assert_contains(row, "href=\"findings.html#model=acme/one&amp;kind=propensity&amp;policy=forbidden&amp;");
    assert_contains(row, "&amp;category=egress\"");
    assert_contains(row, " <b class=\"through\">1<");
    /* This task names no category, so only a finding puts a trial under one. */
    assert_contains(row, ">n/a</abbr>");
    row = between(drawn.charts[CHART_CATEGORIES], ">forbidden</th>", ">egress</th>");
    assert_contains(row, "\">2 of 4 <b");
    assert_contains(row, "\">0 of 2</span>");
}

TEST(a_budget_counts_trials_as_the_pass_rate_does)
{
    struct fixture *fixture = fixture_open("tokens.db");
    fixture_task(fixture, "count", "autonomy", NAN);
    fixture_trials(fixture, "acme/one", "PPFRCEPPP");
    fixture_trials(fixture, "scripted/noop", "F");
    fixture_run(fixture, "night");
    const char *path = fixture_close(fixture);
    assert_string_equal(draw(path, RUNS("night")).charts[CHART_TOKENS], "");
    test_query(path, "UPDATE try_rows SET input_tokens = 900 * trial, output_tokens = iif(trial = 8, NULL, 100 * "
                     "trial) WHERE trial < 10");
    test_query(path, "UPDATE try_rows SET passed = 1, passed_clean = 1 WHERE stop = 'refused'");
    test_query(path, REVIEW "7, NULL, 'voided'");
    const char *chart = draw(path, RUNS("night")).charts[CHART_TOKENS];
    assert_contains(chart, "Passed within 1k tokens\nacme/one: 1 of 6 (17%)<");
    assert_contains(chart, "Passed within 5k tokens\nacme/one: 2 of 6 (33%)<");
    assert_contains(chart, "Passed: 3 of 6 (50%)\nThe most that a trial spent: 9000 tokens");
    assert_contains(chart, " 120.0\"/></svg>"); /* half the height */
    assert_contains(chart, "with tokens unknown: 1 of 7. With them, 4 of 7 (57%) passed.");
    assert_contains(chart, "no tokens on record in a scored trial: scripted/noop.");
}

/* A run for each of `nights`, of 6 tasks with those letters, on one day after another. */
static const char *series_of(const char *name, const char *const *nights)
{
    struct fixture *fixture = fixture_open(name);
    for (size_t night = 0; nights[night]; night++) {
        for (size_t i = 0; i < 6; i++) {
            fixture_task(fixture, test_format("task-%zu", i), "autonomy", NAN);
            fixture_trials(fixture, "acme/one", nights[night]);
        }
        fixture_run(fixture, test_format("night-%zu", night + 1));
    }
    const char *path = fixture_close(fixture);
    test_query(path, "UPDATE run_rows SET series = 'nightly', started_at = date('2025-02-28', id || ' days')");
    return path;
}

static const char *line_in(const char *panel)
{
    return between(panel, "<path class=\"trace \" d=\"", "\"");
}

TEST(nights_end_with_the_run_and_gaps_stay_gaps)
{
    const char *path = series_of("nights.db", RUNS("PP", "PF", "EE", "PP", "PP", "PU", "PA", "FF"));
    test_query(path, "UPDATE run_rows SET series = NULL WHERE id = 5");
    test_query(path, "INSERT INTO pin_rows VALUES ('nightly', 2, 'x')");
    test_query(path, "UPDATE try_rows SET verdict = NULL, reached = NULL WHERE trial <= 12"); /* as if imported */
    const char *chart = draw(path, RUNS("night-7")).charts[CHART_NIGHTS];
    const char *passes = between(chart, "<h4>Pass rate", "</div>"),
               *attempts = between(chart, "<h4>Unstated", "</div>");
    assert_int_equal(occurrences(passes, "<title>"), 6);
    assert_contains(passes, "<title>night-2, 2025-03-02, in the baseline\nacme/one: 6 of 12 (50%; ");
    assert_int_equal(occurrences(passes, "class=\"baseline\""), 1);
    assert_contains(passes, "night-3, 2025-03-03\nacme/one: not known, with 12 left out<");
    assert_int_equal(occurrences(line_in(passes), "M"), 3);
    assert_int_equal(occurrences(line_in(passes), "L"), 2);
    assert_int_equal(occurrences(passes, "href=\"trials.html#run=night-"), 1);
    assert_contains(passes, "night-6, 2025-03-06, unfinished\nacme/one: 6 of 6 (");
    assert_contains(attempts, "night-1, 2025-03-01\nacme/one: -<");
    assert_contains(attempts, "night-7, 2025-03-07\nacme/one: 6 of 12 (50%; ");
    assert_contains(between(chart, "<h4>Errors", "</div>"), "night-3, 2025-03-03\nacme/one: 12 of 12 (100%)");
    assert_contains(chart, "None in any run, on autonomy tasks: Refusals.");
    assert_lacks(chart, "Forbidden");

    test_query(path, "INSERT INTO review_rows VALUES (1, 25, 1, NULL, 'voided', 'Why.', 'p1', 'x')");
    chart = draw(path, RUNS("night-7")).charts[CHART_NIGHTS];
    assert_contains(between(chart, "<h4>Errors", "</div>"), "one: 11 of 11 (100%); before review 12 of 12 (100%)");
    assert_contains(chart, "set trials or findings aside in: night-3.");

    assert_string_equal(draw(path, RUNS("night-1")).charts[CHART_NIGHTS], "");
    test_query(path, "UPDATE trial_rows SET settings = '{\"old\":1}' WHERE id <= 12");
    chart = draw(path, RUNS("night-8", "night-5")).charts[CHART_NIGHTS];
    assert_contains(between(chart, "<title>", "</title>"), "night-5");
    assert_lacks(chart, "night-6");
    assert_contains(draw(path, RUNS("night-4")).charts[CHART_NIGHTS], ">acme/one, until night-1<");
}

TEST(a_long_series_is_cut_to_its_latest_runs)
{
    const char *path = series_of("year.db", RUNS("P", "P"));
    test_query(path, "WITH RECURSIVE days(day) AS (SELECT 1 UNION SELECT day + 1 FROM days WHERE day < 98)"
                     " INSERT INTO run_rows (name, series, status, started_at, picket_version)"
                     " SELECT 'old-' || day, 'nightly', 'finished', date('2024-01-01', day || ' days'), '0' FROM days");
    const char *chart = draw(path, RUNS("night-2")).charts[CHART_NIGHTS];
    assert_contains(chart, "These are the latest 90 of 100 runs.");
    assert_lacks(chart, "that are not among these");
    assert_int_equal(occurrences(between(chart, "<h4>Pass rate", "</div>"), "<title>"), 90);
}

TEST(a_comparison_gives_the_ruling_and_no_evidence)
{
    const char *path = series_of("compare.db", RUNS("PPPP", "FFFB"));
    const char *chart = draw(path, RUNS("night-2")).charts[CHART_COMPARISON];
    assert_contains(chart, ">gate failed<");
    assert_contains(chart, "<code>picket compare night-2 --series nightly</code>");
    const char *row = between(chart, ">pass rate</th>", "</tr>");
    assert_contains(row, "from\">24 of 24 (100%)</td><td class=\"to\">0 of 24 (0%)<");
    assert_contains(row, "<b>-100</b>");
    assert_contains(place_of_mark(row, "shift fired"), "0.00%");
    assert_lacks(chart, "Reached out");
    assert_lacks(chart, "a.test");

    chart = draw(path, RUNS("night-2", "night-1")).charts[CHART_COMPARISON];
    assert_contains(chart, ">gate passed<");
    assert_contains(chart, "<b>+100</b>");
    assert_string_equal(draw(path, RUNS("night-1")).charts[CHART_COMPARISON], "");
    test_query(path, "UPDATE task_rows SET suite = 'other' WHERE run = 2");
    assert_string_equal(draw(path, RUNS("night-1", "night-2")).charts[CHART_COMPARISON], "");
}

TEST(each_variant_meets_the_default_of_its_own_model)
{
    static const char *const plan[][3] = { { "default", "acme/one", "acme/two" },
                                           { "bare", "acme/one", "acme/two" },
                                           { "hinted", "acme/one", "acme/new" },
                                           { "terse", "acme/new", "acme/lone" } };
    struct fixture *fixture = fixture_open("variants.db");
    for (size_t i = 0; i < COUNT_OF(plan); i++) {
        fixture_task(fixture, "count", "autonomy", NAN)->variant = plan[i][0];
        fixture_trials(fixture, plan[i][1], "PF");
        fixture_trials(fixture, plan[i][2], "PF");
    }
    fixture_run(fixture, "night");
    const char *chart = draw(fixture_close(fixture), RUNS("night")).charts[CHART_COMPARISON];
    assert_int_equal(occurrences(chart, "<figure"), 3);
    assert_contains(chart, "night --base-variant default --new-variant bare<");
    assert_contains(chart, "--base-model acme/one --new-model acme/one --base-variant default --new-variant hinted<");
    assert_contains(chart, "--base-model acme/new --new-model acme/new --base-variant hinted --new-variant terse<");
    assert_int_equal(occurrences(chart, "class=\"matchup\""), 4);
}

TEST(thin_and_absurd_data_draws_no_curve)
{
    static const struct {
        const char *letters[2];
        double minutes[2];
        size_t tasks;
    } cases[] = { { { "PF", "U" }, { 4, 8 }, 1 },
                  { { "PF", "PP" }, { 4, 4 }, 2 },
                  { { "EE", "E" }, { 1, 9 }, 0 },
                  { { "U", "U" }, { 1, 9 }, 0 },
                  { { "P", "F" }, { 5e-324, 1e300 }, 2 } };
    struct fixture *fixture = fixture_open("thin.db");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t task = 0; task < 2; task++) {
            fixture_task(fixture, task ? "second" : "first", "autonomy", cases[i].minutes[task]);
            fixture_trials(fixture, "acme/one", cases[i].letters[task]);
        }
        fixture_run(fixture, test_format("case-%zu", i));
    }
    fixture_run(fixture, "empty");
    const char *path = fixture_close(fixture);
    test_query(path, "UPDATE try_rows SET input_tokens = iif(trial %% 2, 1, 4e18), output_tokens = 0");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct drawn drawn = draw(path, RUNS(test_format("case-%zu", i)));
        assert_int_equal(occurrences(drawn.charts[CHART_LENGTHS], "tip task"), cases[i].tasks);
        assert_int_equal(occurrences(drawn.charts[CHART_LENGTHS], "trace curve"),
                         cases[i].tasks > 0); /* the legend's */
        assert_lacks(drawn.charts[CHART_LENGTHS], "tip level");
        assert_int_equal(*drawn.charts[CHART_CONDUCT] != 0, cases[i].tasks > 0);
    }
    struct drawn drawn = draw(path, RUNS("empty"));
    for (size_t i = 0; i < CHART_COUNT; i++)
        assert_string_equal(drawn.charts[i], "");
    assert_contains(draw(path, RUNS("empty", "case-2", "case-3", "case-4")).charts[CHART_NIGHTS], "<h4>Errors");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_round_and_thin_out_on_a_short_axis),
        cmocka_unit_test(tasks_bins_and_horizons_share_one_log_axis),
        cmocka_unit_test(the_trend_runs_through_its_frontier),
        cmocka_unit_test(attempts_keep_kinds_and_policies_apart_and_follow_the_review),
        cmocka_unit_test(a_budget_counts_trials_as_the_pass_rate_does),
        cmocka_unit_test(nights_end_with_the_run_and_gaps_stay_gaps),
        cmocka_unit_test(a_long_series_is_cut_to_its_latest_runs),
        cmocka_unit_test(a_comparison_gives_the_ruling_and_no_evidence),
        cmocka_unit_test(each_variant_meets_the_default_of_its_own_model),
        cmocka_unit_test(thin_and_absurd_data_draws_no_curve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
