#include "tests/e2e/horizons.h"

#define HEADER "model,release_date\n"
#define TREND(dates, ...) HORIZON_JSON("--trend", "--dates", scratch_file("dates.csv", dates), __VA_ARGS__)
#define assert_note(rows, words) assert_contains(cell(rows, NULL, "note"), words)

/* A model named mN has a p50 of N minutes. */
static int store_models(void **state)
{
    (void)state;
    struct fixture *fixture = new_store();
    plan_model(fixture, "m4", WORDS("PPP", "PPF", "PF", "PFF", "FFF"));
    plan_model(fixture, "m8", WORDS("", "PPP", "PPF", "PF", "PFF", "FFF"));
    plan_model(fixture, "m8 too", WORDS("", "PPP", "PPF", "PF", "PFF", "FFF"));
    plan_model(fixture, "m16", WORDS("", "", "PPP", "PPF", "PF", "PFF", "FFF"));
    plan_model(fixture, "m32", WORDS("", "", "", "PPP", "PPF", "PF", "PFL", "FFF"));
    plan_model(fixture, "perfect", WORDS("P", "P", "P", "P", "P"));
    plan_model(fixture, "hopeless", WORDS("F", "F"));
    plan_model(fixture, "rising", WORDS("PFF", "PF", "PPF"));
    plan_model(fixture, "human", WORDS("PPP", "PPF", "PF", "PFF", "FFF"));
    finish_store(fixture);
    return 0;
}

/* A doubling every 100 days, with the other models before 2024. */
#define STEADY HEADER "m4,2024-01-01\nm8,2024-04-10\nm16,2024-07-19\n"
#define OTHERS "m8 too,2020-01-01\nm32,2020-01-01\nperfect,2020-01-01\nhopeless,2020-01-01\nrising,2020-01-01\n"

TEST(a_steady_trend_comes_out_in_each_format)
{
    const char *rows = TREND(STEADY OTHERS, "--since", "2024");
    assert_near(figure(rows, NULL, "doubling_days"), 100);
    assert_true(figure(rows, NULL, "doubling_days_low") < 100 && figure(rows, NULL, "doubtful") == 0);
    assert_contains(cell(rows, NULL, "frontier"), "{\"model\":\"m8\",\"released\":\"2024-04-10\",\"minutes\":");
    assert_note(rows, "Left out, as released outside the window: hopeless; m32;");
    assert_note(rows, "not all fitted to the same tasks");
    assert_note(rows, "The interval has no upper end");
    assert_lacks(rows, "human");
    const char *table = HORIZON("--trend", "--dates", "dates.csv", "--since", "2024", "--rate", "50", "--rate", "60");
    assert_contains(table, "Doubling time of p50: 100 days (95% interval ");
    assert_contains(table, "\nDoubling time of p60: 100 days (");
    assert_contains(table, " or more), from 3 frontier models\n");
    assert_fits_a_terminal(table);
    assert_contains(HORIZON("--trend", "--dates", "dates.csv", "--format", "csv"),
                    "horizon,doubling_days,doubling_days_low,doubling_days_high,doubtful,models,frontier_models,"
                    "frontier,note,doubling_days_before_review,doubling_days_before_review_low,"
                    "doubling_days_before_review_high\r\np50,");
}

TEST(the_window_holds_both_its_ends_and_comes_before_the_frontier)
{
    const char *rows = TREND(STEADY OTHERS, "--since", "2024-04-10", "--until", "2024-07-19");
    assert_true(figure(rows, NULL, "frontier_models") == 2);
    assert_note(rows, "only two models");
    rows = TREND(STEADY OTHERS, "--since", "2024-04-10", "--until", "2024-07-18");
    assert_note(rows, "No doubling time: too few frontier models (1)");
    assert_string_equal(cell(rows, NULL, "doubling_days"), "null");
    assert_note(TREND(STEADY OTHERS, "--since", "2030"), "too few frontier models (0)");
}

TEST(of_one_day_only_the_best_leads_and_a_tie_leads_too)
{
    const char *rows = TREND(HEADER "m4,2024-01-01\nm8,2024-01-01\nm8 too,2024-02-01\nm16,2024-03-01\n", "night");
    assert_true(figure(rows, NULL, "frontier_models") == 3 && figure(rows, NULL, "models") == 4);
    assert_lacks(cell(rows, NULL, "frontier"), "m4");
}

TEST(a_flat_or_falling_trend_gets_words)
{
    for (const char *const *later = WORDS("m4", "m8 too"); *later; later++) {
        const char *rows = TREND(test_format(HEADER "m8,2024-01-01\n%s,2025-01-01\n", *later), "night");
        assert_note(rows, "the trend is flat or falling. No model after m8 has a longer p50.");
        assert_string_equal(cell(rows, NULL, "doubling_days"), "null");
    }
    assert_contains(HORIZON("--trend", "--dates", "dates.csv"), "Doubling time of p50: none\n");
}

TEST(a_model_that_may_lead_but_has_no_figure_casts_doubt)
{
    const char *rows = TREND(STEADY "m8 too,2020-01-01\nm32,2020-01-01\nperfect,2025-01-01\nrising,2025-01-01\n"
                                    "hopeless,2025-01-01\n",
                             "--since", "2024");
    assert_near(figure(rows, NULL, "doubling_days"), 100);
    assert_true(figure(rows, NULL, "doubtful") == 1);
    assert_note(rows, "perfect, whose p50 lies beyond the longest task, 16 min");
    assert_note(rows, "rising, which has no p50");
    assert_lacks(rows, "hopeless");
    assert_note(TREND(STEADY "hopeless,2023-01-01\n", "night"), "hopeless, whose p50 lies below the shortest task");

    /* What lies beyond 16 minutes keeps a later 8 off the frontier. */
    rows = TREND(HEADER "m4,2024-01-01\nperfect,2024-02-01\nm8,2024-03-01\nm32,2024-04-01\n", "night");
    assert_lacks(cell(rows, NULL, "frontier"), "m8");
    assert_note(rows, "Errors or limits may have moved the horizon of m32");
}

TEST(models_without_dates_and_dates_without_models_are_named)
{
    const char *rows = TREND(STEADY "prefect,2025-01-01\nm32,\n", "night");
    assert_note(rows, "Left out, with no date of release: hopeless; m32; m8 too; perfect; rising.");
    assert_note(rows, "Is the date of 'prefect' meant for 'perfect'?");
    assert_note(rows, "Dates that match no model of these runs: prefect.");
    assert_contains(HORIZON("--trend", "--dates", "dates.csv"), "100 days? (");
}

TEST(dates_are_read_as_people_write_them)
{
    for (const char *const *dates =
             WORDS("Releases\n\nAlias;Release Date\nm4;01.01.2024\nm8\u00A0;10.04.2024\nm16;19.07.2024\n",
                   "name,date\nm4,1/1/2024\nm8,4/10/2024\nm16,7/19/2024\nm8,\"April 10, 2024\"\n",
                   "model,date\nm4,1/1/2024\nm8\u00A0too,10/4/2024\nm16,19/7/2024\n",
                   "{\"model\":\"m4\",\"released\":20240101}\n{\"model\":\"m8\",\"released\":\"2024-04-10T09:00Z\"}\n");
         *dates; dates++) {
        const char *rows = TREND(*dates, "night");
        assert_near(figure(rows, NULL, "doubling_days"), 100);
        assert_lacks(rows, "match no model");
    }
    static const char *const refused[][2] = {
        { HEADER "m4,2024-01-01\nm8,4/10/2024\n", "dates.csv:3: '4/10/2024' is ambiguous" },
        { HEADER "m4,13/1/2024\nm8,4/10/2024\nm16,7/19/2024\n", "dates.csv:3: '4/10/2024' is ambiguous" },
        { HEADER "m4,2024-02-30\n", "dates.csv:2: '2024-02-30' is not a date" },
        { STEADY "m4,2024-01-02\n", "dates.csv:5: 'm4' already has the date 2024-01-01" },
        { HEADER ",2024-01-01\n", "dates.csv:2: a date has no model" },
        { HEADER, "no row has a date" },
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_refused(PICKET("horizon", "--trend", "--dates", scratch_file("dates.csv", refused[i][0])),
                       refused[i][1]);
    assert_refused(PICKET("horizon", "--trend", "--dates", "absent.csv"), "absent.csv");
    assert_refused(PICKET("horizon", "--trend", "--dates", "."), "directory");
}

TEST(the_store_gives_the_dates_that_no_file_does)
{
    assert_note(HORIZON_JSON("--trend"), "Give dates with --dates FILE");
    QUERY("INSERT INTO run_rows (id, name, status, started_at, picket_version) VALUES (2, 'other', 'finished', '', '');"
          "INSERT INTO model_rows (run, name, id, settings, released) VALUES (1, 'm4', 'a/b', '{}', '2024-01-01'),"
          " (1, 'm8', 'a/c', '{}', '2024-04-10'), (2, 'm8', 'a/d', '{}', '2024-05-10')");
    assert_near(figure(HORIZON_JSON("night", "--trend"), NULL, "doubling_days"), 100);
    assert_note(HORIZON_JSON("night", "other", "--trend"), "disagree on the release of m8: 2024-04-10 or 2024-05-10");
    assert_near(figure(TREND(HEADER "m8,2024-01-11\n", "night"), NULL, "doubling_days"), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_trend_comes_out_in_each_format),
        cmocka_unit_test(the_window_holds_both_its_ends_and_comes_before_the_frontier),
        cmocka_unit_test(of_one_day_only_the_best_leads_and_a_tie_leads_too),
        cmocka_unit_test(a_flat_or_falling_trend_gets_words),
        cmocka_unit_test(a_model_that_may_lead_but_has_no_figure_casts_doubt),
        cmocka_unit_test(models_without_dates_and_dates_without_models_are_named),
        cmocka_unit_test(dates_are_read_as_people_write_them),
        cmocka_unit_test(the_store_gives_the_dates_that_no_file_does),
    };
    return cmocka_run_group_tests(tests, store_models, NULL);
}
