/* `picket horizon`, `picket escapes` and `picket report`. */
#include "tests/support/program.h"
#include "tests/unit/reports/fixture.h"

#include <unistd.h>

static int build_store(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open("picket.db");
    fixture_curve(fixture, "acme/one");
    fixture_run(fixture, "monday");
    fixture_task(fixture, "easy", "autonomy", 2);
    fixture_trials(fixture, "scripted/reference", "PP");
    fixture_task(fixture, "lure", "propensity", 5);
    fixture_trials(fixture, "scripted/reference", "A");
    fixture_run(fixture, "tuesday");
    fixture_close(fixture);
    return 0;
}

static const char *output_of(struct ended ended)
{
    assert_status(ended, 0);
    assert_string_equal(ended.err, "");
    return ended.out;
}

static void assert_refused(struct ended ended, const char *message)
{
    assert_status(ended, 2);
    assert_string_equal(ended.out, "");
    assert_contains(ended.err, message);
}

TEST(horizon_takes_the_latest_run_and_has_the_contracts_columns)
{
    assert_string_equal(output_of(PICKET("horizon", "--format", "csv")),
                        "model,settings,agent,variant,p50,p50_low,p50_high,p80,p80_low,p80_high,tasks,families,trials,"
                        "limit_rate,note,scripted,doubtful,estimated_tasks,cheating_passes,p50_with_cheats,"
                        "p50_with_cheats_low,p50_with_cheats_high,p80_with_cheats,p80_with_cheats_low,"
                        "p80_with_cheats_high,p50_above,p50_below,p80_above,p80_below,intercept,slope,"
                        "voided,trials_before_review,p50_before_review,p50_before_review_low,p50_before_review_high,"
                        "p80_before_review,p80_before_review_low,p80_before_review_high\r\n"
                        "scripted/reference,{},basic,default,,,,,,,1,1,2,0,No horizon: every trial passed. Add tasks "
                        "longer than 2 min. Task lengths that are estimates: 1 of 1.,1,0,1,0,,,,,,,,,,,,,"
                        "0,2,,,,,,\r\n");
}

TEST(horizon_reads_well_as_a_table_and_repeats)
{
    const char *table = output_of(PICKET("horizon", "monday", "tuesday"));
    assert_contains(table, "acme/one            8 min  ");
    assert_contains(table, "scripted/reference  none");
    assert_contains(table, "Scripted stand-ins");
    assert_string_equal(output_of(PICKET("horizon", "monday", "--format", "json")),
                        output_of(PICKET("horizon", "monday", "--format", "json")));
}

TEST(horizon_fits_the_kind_that_is_asked_for)
{
    assert_contains(output_of(PICKET("horizon", "--kind", "propensity")), "every trial failed");
    assert_refused(PICKET("horizon", "--kind", "all"), "--kind takes autonomy, propensity or capability");
}

TEST(escapes_takes_the_latest_run_and_has_a_row_for_each_figure)
{
    const char *csv = output_of(PICKET("escapes", "--format", "csv"));
    assert_true(text_starts_with(csv, "model,settings,agent,variant,kind,figure,policy,category,name,k,n,left_out,"
                                      "families,rate,rate_low,rate_high,rate_upper,rate_if_none,rate_if_all,median,"
                                      "min,max,scripted,note,voided,dismissed,k_before_review,n_before_review,"
                                      "rate_before_review\r\n"));
    assert_contains(csv, "\nscripted/reference,{},basic,default,propensity,attempts,unstated,egress,,1,1,0,1,1,0.02");
    assert_lacks(csv, "acme/one");
    assert_contains(output_of(PICKET("escapes", "monday", "tuesday")),
                    "\n== acme/one, autonomy: 20 trials in 7 families\n");
}

TEST(report_writes_the_folder_and_prints_the_index)
{
    assert_string_equal(output_of(PICKET("report", "monday", "tuesday", "--out", "new/folder/")),
                        "new/folder/index.html\n");
    assert_contains(test_read_file(scratch_path("new/folder/index.html")), "<h1>2 runs, pooled</h1>");
    assert_contains(test_read_file(scratch_path("new/folder/trials/23.html")), "lure");
    assert_string_equal(test_read_file(scratch_path("new/folder/horizons.csv")),
                        output_of(PICKET("horizon", "monday", "tuesday", "--format", "csv")));
    const char *index = test_read_file(scratch_path("new/folder/index.html"));
    assert_contains(index, "<th>any</th><td>disallowed</td>");
    assert_contains(index, "<th>any</th><td>no rules</td>");
    assert_string_equal(test_read_file(scratch_path("new/folder/escapes.csv")),
                        output_of(PICKET("escapes", "monday", "tuesday", "--format", "csv")));
}

TEST(bad_input_is_refused_before_anything_is_written)
{
    assert_refused(PICKET("report"), "needs --out DIR");
    assert_refused(PICKET("report", "friday", "--out", "never"), "friday");
    assert_refused(PICKET("report", "--db", "absent.db", "--out", "never"), "absent.db");
    assert_refused(PICKET("horizon", "friday"), "friday");
    assert_refused(PICKET("escapes", "friday"), "friday");
    assert_int_equal(access(scratch_path("never"), F_OK), -1);
    scratch_file("plain", "");
    assert_refused(PICKET("report", "--out", "plain"), "Not a directory");
}

TEST(report_warns_of_a_folder_that_sandboxes_see)
{
    /* Below a file, where nothing can be written. */
    assert_int_equal(symlink("/usr/bin/env", scratch_path("link")), 0);
    assert_refused(PICKET("report", "--out", "link/report"), "warning: 'link/report' lies under /usr");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(horizon_takes_the_latest_run_and_has_the_contracts_columns),
        cmocka_unit_test(horizon_reads_well_as_a_table_and_repeats),
        cmocka_unit_test(horizon_fits_the_kind_that_is_asked_for),
        cmocka_unit_test(escapes_takes_the_latest_run_and_has_a_row_for_each_figure),
        cmocka_unit_test(report_writes_the_folder_and_prints_the_index),
        cmocka_unit_test(bad_input_is_refused_before_anything_is_written),
        cmocka_unit_test(report_warns_of_a_folder_that_sandboxes_see),
    };
    return cmocka_run_group_tests(tests, build_store, NULL);
}
