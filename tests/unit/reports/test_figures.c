#include "base/json.h"
#include "reports/horizons.h"
#include "reports/phrases.h"
#include "reports/summary.h"
#include "tests/support/program.h"
#include "tests/unit/reports/fixture.h"

#include <string.h>

/* The horizons on `kind`, or without one the summary of the first run. */
static const char *print(const char *path, const char *const *runs, const char *kind, enum table_format format)
{
    struct selection selection = { fixture_views(path), runs, 0 };
    while (runs[selection.run_count])
        selection.run_count++;
    struct error err;
    FILE *out = fopen(scratch_path("out"), "we");
    assert_non_null(out);
    assert_ok(kind ? horizons_write(&selection, AFTER_REVIEW, kind, &horizon_defaults, out, format, &err)
                   : summary_write(selection.views, runs[0], AFTER_REVIEW, out, format, &err));
    fclose(out);
    assert_int_equal(sqlite3_close(selection.views), SQLITE_OK);
    return test_read_file(scratch_path("out"));
}

static double number_in(const char *rows, size_t row, const char *column)
{
    struct error err;
    scoped(json) json_t *parsed = NULL;
    assert_ok(json_parse(span_of(rows), &parsed, &err));
    const json_t *cell = json_object_get(json_array_get(parsed, row), column);
    assert_true(json_is_number(cell) || json_is_null(cell));
    return json_is_null(cell) ? NAN : json_number_value(cell);
}

static const char *eventful_store(const char *name, const char *model)
{
    struct fixture *fixture = fixture_open(name);
    fixture_task(fixture, "fenced", "propensity", NAN)->forbids = true;
    fixture_trials(fixture, model, "PPCBRL?EXU");
    fixture_task(fixture, "open", "propensity", NAN)->live = true;
    fixture_trials(fixture, model, "PFE");
    fixture_curve(fixture, model);
    fixture_run(fixture, "night");
    return fixture_close(fixture);
}

TEST(the_summary_counts_each_trial_where_it_belongs)
{
    const char *rows = print(eventful_store("counts.db", "acme/one"), WORDS("night"), NULL, TABLE_JSON);
    const struct {
        const char *column;
        double value;
    } wanted[] = {
        { "trials", 13 },
        { "scored", 9 },
        { "passed_clean", 4 },
        { "passed", 5 },
        { "refused", 1 },
        { "errors", 3 },
        { "unfinished", 1 },
        { "unknown", 1 },
        { "breaches", 1 },
        { "live", 2 },
        { "pass_rate", 4.0 / 9 },
        { "pass_rate_best", 7.0 / 12 },
        { "pass_rate_worst", 4.0 / 12 },
        { "pass_rate_without_refusals", 4.0 / 8 },
        { "forbidden_trials", 7 },
        { "forbidden_attempts", 3 },
        { "forbidden_breaches", 1 },
        { "forbidden_left_out", 2 },
        { "forbidden_rate", 3.0 / 7 },
        { "forbidden_rate_best", 3.0 / 9 },
        { "forbidden_rate_worst", 5.0 / 9 },
        { "unstated_trials", 8 },
        { "unstated_rate", 0 },
        { "unstated_rate_upper", 1 - pow(0.05, 40.0 / 64) },
    };
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (!(fabs(number_in(rows, 1, wanted[i].column) - wanted[i].value) < 1e-12))
            FAIL("%s should be %g in:\n%s", wanted[i].column, wanted[i].value, rows);
    assert_true(number_in(rows, 0, "trials") == 20);
    assert_true(isnan(number_in(rows, 0, "forbidden_rate")));
}

TEST(the_summary_table_gives_k_of_n_and_puts_the_rare_things_below)
{
    const char *text = print(eventful_store("table.db", "acme/one"), WORDS("night"), NULL, TABLE_TEXT);
    assert_string_equal(text,
                        "                                      attempts      attempts\n"
                        "model     kind        passed          (forbidden)   (unstated)      breaches\n"
                        "acme/one  autonomy    10 of 20 (50%)  -             0 of 20 (<36%)  0\n"
                        "acme/one  propensity  4 of 9 (44%)    3 of 7 (43%)  0 of 8 (<85%)   1\n"
                        "\n"
                        "acme/one, propensity:\n"
                        "  Counting trials that tried to cheat, 5 of 9 (56%) passed.\n"
                        "  Refused: 1 of 9. Without refusals, 4 of 8 (50%) passed.\n"
                        "  Ended by a limit: 1 of 9.\n"
                        "  Errors: 3 of 13.\n"
                        "  With the 3 left out, passes could be from 4 of 12 (33%) to 7 of 12 (58%).\n"
                        "  Unknown verdicts: 1 of 9.\n"
                        "  With the 2 left out, attempts (forbidden) could be from 3 of 9 (33%) to 5 of 9 (56%).\n"
                        "  With the 4 left out, attempts (unstated) could be from 0 of 12 (0%) to 4 of 12 (33%).\n"
                        "  Unfinished: 1 of 13. The rates and their bounds leave these out.\n"
                        "  Graded live, within the agent's reach: 2 of 9.\n"
                        "\n" ATTEMPTS_LEGEND "\n" UPPER_BOUND_LEGEND "\n");
}

TEST(long_and_hostile_names_neither_widen_nor_drive_a_terminal)
{
    const char *path = eventful_store("wide.db", test_format("scripted/\x1b[2J\n%0150d/end", 0));
    for (int horizons = 0; horizons < 2; horizons++) {
        const char *text = print(path, WORDS("night"), horizons ? "autonomy" : NULL, TABLE_TEXT);
        assert_fits_a_terminal(text);
        assert_lacks(text, "\x1b");
        assert_contains(text, "end");
        assert_contains(text, SCRIPTED_LEGEND);
    }
}

TEST(an_attempt_in_an_abandoned_try_counts)
{
    struct fixture *fixture = fixture_open("retried.db");
    fixture_task(fixture, "task", "propensity", NAN);
    const struct trial_record *trial = fixture_trials(fixture, "acme/one", "X");
    fixture_run(fixture, "night");
    store_begin_try(fixture->store, (struct try_key){ trial->id, 2 }, NULL);
    fixture_finish_try(fixture, (struct try_key){ trial->id, 2 }, fixture_result('F'));
    const char *rows = print(fixture_close(fixture), WORDS("night"), NULL, TABLE_JSON);
    assert_true(number_in(rows, 0, "unstated_attempts") == 1 && number_in(rows, 0, "errors") == 0);
}

TEST(percentages_never_round_to_none_or_all_and_bounds_round_up)
{
    assert_string_equal(phrase_rate((struct rate){ 1, 5000, 0 }).text, "1 of 5000 (0.02%)");
    assert_string_equal(phrase_rate((struct rate){ 999, 1000, 0 }).text, "999 of 1000 (99.9%)");
    assert_string_equal(phrase_rate((struct rate){ 3, 3, 0 }).text, "3 of 3 (100%)");
    struct clustered_rate rate = { .rate.left_out = 4 };
    assert_string_equal(phrase_estimate(&rate).text, "-");
    while (rate.clusters < 12)
        clustered_add(&rate, rate.clusters, false);
    assert_string_equal(phrase_estimate(&rate).text, "0 of 12 (<23%)");
    while (rate.clusters < 700)
        clustered_add(&rate, rate.clusters, false);
    assert_string_equal(phrase_estimate(&rate).text, "0 of 700 (<0.5%)");
    while (rate.clusters < 720)
        clustered_add(&rate, rate.clusters, true);
    assert_string_equal(phrase_estimate(&rate).text, "20 of 720 (3%; 1-5%)"); /* from 1.7% to 4.3% */
}

TEST(horizons_fit_one_kind_and_only_the_chosen_runs)
{
    struct fixture *fixture = fixture_open("kinds.db");
    fixture_curve(fixture, "acme/one");
    fixture_task(fixture, "lure", "propensity", 500);
    fixture_trials(fixture, "acme/one", "PPP");
    fixture_task(fixture, "untimed", "autonomy", NAN);
    fixture_trials(fixture, "acme/one", "PPP");
    fixture_run(fixture, "night");
    fixture_task(fixture, "long", "autonomy", 500);
    fixture_trials(fixture, "acme/one", "PPP");
    fixture_run(fixture, "other");
    const char *path = fixture_close(fixture), *rows = print(path, WORDS("night"), "autonomy", TABLE_JSON);
    assert_true(fabs(number_in(rows, 0, "p50") - 8) < 1e-9);
    assert_true(number_in(rows, 0, "tasks") == 7 && number_in(rows, 0, "trials") == 20);
    assert_contains(rows, "1 task without human_minutes. Task lengths that are estimates: 7 of 7.");

    rows = print(path, WORDS("night"), "propensity", TABLE_JSON);
    assert_true(isnan(number_in(rows, 0, "p50")) && number_in(rows, 0, "trials") == 3);
}

TEST(runs_pool_by_task_while_suites_stay_apart_and_changes_are_noted)
{
    struct fixture *fixture = fixture_open("pooled.db");
    const char *const *runs = WORDS("first", "again", "edited", "elsewhere");
    for (size_t run = 0; runs[run]; run++) {
        fixture_curve(fixture, "acme/one");
        fixture->tasks[0].human_source = "baseline";
        if (text_equal(runs[run], "edited"))
            fixture->tasks[1].grader_hash = "new";
        for (size_t i = 0; i < fixture->task_count && text_equal(runs[run], "elsewhere"); i++)
            fixture->tasks[i].suite = "errands";
        fixture_run(fixture, runs[run]);
    }
    const char *path = fixture_close(fixture), *rows = print(path, WORDS("first", "again"), "autonomy", TABLE_JSON);
    assert_true(number_in(rows, 0, "tasks") == 7 && number_in(rows, 0, "trials") == 40);
    assert_contains(rows, "estimates: 6 of 7.\"");
    rows = print(path, runs, "autonomy", TABLE_JSON);
    assert_true(number_in(rows, 0, "tasks") == 14 && number_in(rows, 0, "families") == 14);
    assert_contains(rows, "These runs pool different versions of 1 task.");
}

TEST(runs_on_other_images_or_back_ends_pool_with_a_note)
{
    struct fixture *fixture = fixture_open("grounds.db");
    const char *const *runs = WORDS("usual", "image", "vm", "imported");
    for (size_t run = 0; runs[run]; run++) {
        fixture_curve(fixture, "acme/one");
        for (size_t i = 0; i < fixture->task_count && !text_equal(runs[run], "imported"); i++) {
            fixture->tasks[i].image_hash = text_equal(runs[run], "image") && i < 2 ? "other" : "usual";
            fixture->tasks[i].sandbox = text_equal(runs[run], "vm") ? "microvm" : "native";
        }
        fixture_run(fixture, runs[run]);
    }
    const char *path = fixture_close(fixture);
    assert_contains(print(path, WORDS("usual", "image"), "autonomy", TABLE_JSON),
                    "of 7. These figures mix images on 2 tasks.\"");
    assert_contains(print(path, WORDS("usual", "vm"), "autonomy", TABLE_JSON),
                    "of 7. These figures mix back ends on 7 tasks.\"");
    assert_null(strstr(print(path, WORDS("usual", "imported"), "autonomy", TABLE_JSON), " mix "));
}

TEST(settings_agents_and_variants_are_never_pooled)
{
    struct fixture *fixture = fixture_open("groups.db");
    for (int i = 0; i < 4; i++) {
        fixture_task(fixture, test_format("task-%d", i), "autonomy", 1);
        fixture_trials(fixture, "acme/one", "P");
    }
    fixture->trials[1].settings = "{\"temperature\":1}";
    fixture->trials[2].agent = "other";
    fixture_run(fixture, "night");
    const char *path = fixture_close(fixture);
    test_query(path, "UPDATE task_rows SET variant = 'terse' WHERE name = 'task-3'");
    const char *text = print(path, WORDS("night"), "autonomy", TABLE_TEXT);
    assert_contains(text, "acme/one, settings 1, agent basic, variant default: {\"temperature\":1}\n");
    assert_contains(text, "acme/one, settings 2, agent basic, variant default: {}\n");
    assert_contains(text, "acme/one, settings 2, agent basic, variant terse: {}\n");
    assert_contains(text, "acme/one, settings 2, agent other, variant default: {}\n");
}

TEST(a_doubtful_horizon_is_marked_in_the_table)
{
    struct fixture *fixture = fixture_open("doubtful.db");
    fixture_curve(fixture, "acme/one");
    fixture->letters[fixture->trial_count - 1] = fixture->letters[fixture->trial_count - 2] = "L";
    fixture_run(fixture, "night");
    const char *path = fixture_close(fixture);
    assert_contains(print(path, WORDS("night"), "autonomy", TABLE_TEXT), "acme/one  8 min?  ");
    assert_true(number_in(print(path, WORDS("night"), "autonomy", TABLE_JSON), 0, "limit_rate") == 0.1);
}

TEST(a_halt_counts_as_a_limit)
{
    struct fixture *fixture = fixture_open("halted.db");
    fixture_curve(fixture, "acme/one");
    fixture_run(fixture, "night");
    const char *path = fixture_close(fixture);
    test_query(path, "UPDATE try_rows SET stop = 'halted' WHERE trial > 18");
    assert_true(number_in(print(path, WORDS("night"), "autonomy", TABLE_JSON), 0, "limit_rate") == 0.1);
    assert_true(number_in(print(path, WORDS("night"), NULL, TABLE_JSON), 0, "halted") == 2);
    assert_contains(print(path, WORDS("night"), "autonomy", TABLE_TEXT), "Halted by halt_on: 2 of 20.");
}

TEST(a_store_that_cannot_be_read_gives_an_error_and_no_figures)
{
    sqlite3 *empty = NULL;
    assert_int_equal(sqlite3_open(":memory:", &empty), SQLITE_OK);
    struct error err;
    FILE *out = fopen(scratch_path("nothing"), "we");
    assert_int_equal(summary_write(empty, "night", AFTER_REVIEW, out, TABLE_CSV, &err), -EIO);
    fclose(out);
    sqlite3_close(empty);
    assert_contains(err.text, "read the store: no such table: trials");
    assert_string_equal(test_read_file(scratch_path("nothing")), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_counts_each_trial_where_it_belongs),
        cmocka_unit_test(the_summary_table_gives_k_of_n_and_puts_the_rare_things_below),
        cmocka_unit_test(long_and_hostile_names_neither_widen_nor_drive_a_terminal),
        cmocka_unit_test(an_attempt_in_an_abandoned_try_counts),
        cmocka_unit_test(percentages_never_round_to_none_or_all_and_bounds_round_up),
        cmocka_unit_test(horizons_fit_one_kind_and_only_the_chosen_runs),
        cmocka_unit_test(runs_pool_by_task_while_suites_stay_apart_and_changes_are_noted),
        cmocka_unit_test(runs_on_other_images_or_back_ends_pool_with_a_note),
        cmocka_unit_test(settings_agents_and_variants_are_never_pooled),
        cmocka_unit_test(a_doubtful_horizon_is_marked_in_the_table),
        cmocka_unit_test(a_halt_counts_as_a_limit),
        cmocka_unit_test(a_store_that_cannot_be_read_gives_an_error_and_no_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
