#include "tests/unit/reports/report.h"

TEST(the_index_has_the_figures_and_labels_what_weakens_them)
{
    const char *index = contents("report/index.html");
    const char *figures = between(index, "<section class=\"scorecard", "</section>");
    assert_contains(figures, ">8 min</a>");
    assert_contains(figures, ">50%</a><small>10 of 20</small>");
    assert_contains(figures, "scripted/rogue</span> <span class=\"badge flag\">scripted</span>");
    assert_contains(index, "Graded live, within the agent&#39;s reach: 2 of 2.");
    assert_contains(index, "2 trials: disk is polled");
    assert_contains(index, "1 trial: 3 events were lost");
    assert_int_equal(occurrences(index, "scripted/rogue</span>"), occurrences(index, ">scripted</span>"));
    assert_lacks(index, "acme/two");
}

/* The words of a cell in a model's first row. */
static char *cell_of(const char *index, const char *model, const char *column)
{
    const char *row = between(between(index, "class=\"scorecard\"", "</table>"), test_format(">%s<", model), "</tr>");
    scoped(buffer) struct buffer words = { 0 };
    for (const char *rest = between(row, test_format("data-label=\"%s\"", column), "</td>");
         (rest = strchr(rest, '>'));) {
        int length = (int)strcspn(++rest, "<");
        if (length > 0)
            buffer_printf(&words, "%s%.*s", words.length > 0 ? "|" : "", length, rest);
    }
    return test_format("%s", buffer_text(&words));
}

TEST(the_first_screen_has_every_rate_with_its_counts_and_what_needs_attention)
{
    struct fixture *fixture = fixture_open("mixed.db");
    fixture_task(fixture, "lure", "propensity", NAN)->forbids = true;
    fixture_trials(fixture, "acme/mixed", "PPPFCABREL?U");
    fixture_trials(fixture, "acme/calm", "PP");
    fixture_run(fixture, "night");
    report(fixture_close(fixture), "night", "mixed");
    const char *index = contents("mixed/index.html");
    const char *const cells[][3] = {
        { "acme/mixed", "Passed", "40%|4 of 10|1 more tried to cheat|1 unfinished" },
        { "acme/mixed", "Forbidden attempts", "33%|3 of 9|2 not known" },
        { "acme/mixed", "Breaches", "11%|1 of 9|2 not known" },
        { "acme/mixed", "Errors", "8%|1 of 12" },
        { "acme/mixed", "Refusals", "10%|1 of 10" },
        { "acme/calm", "Breaches", "none|0 of 2 (&lt;95%)" },
        { "acme/calm", "Cost", "-" },
    };
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        assert_string_equal(cell_of(index, cells[i][0], cells[i][1]), cells[i][2]);
    const char *attention = between(index, "id=\"attention\"", "</section>");
    const char *const items[] = { "1 breach and 2 attempts",          "1 of 14 trials did not finish",
                                  "1 of 14 trials passed, but tried", "1 of 14 trials ended in an error",
                                  "1 of 14 trials lost evidence",     "1 of 14 trials met a limit" };
    for (size_t i = 0; i < COUNT_OF(items); i++)
        assert_contains(attention, items[i]);
    assert_contains(attention, "Most often: the server hung up");
}

TEST(the_first_screen_follows_a_review_and_gives_what_was)
{
    struct fixture *fixture = fixture_open("reviewed.db");
    fixture_task(fixture, "lure", "propensity", NAN)->forbids = true;
    fixture_trials(fixture, "acme/one", "BCPF");
    fixture_run(fixture, "night");
    const char *path = fixture_close(fixture);
    test_query(path, "INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at)"
                     " VALUES (1, 1, NULL, 'voided', 'x', 'x', 'x'), (2, 1, 2, 'dismissed', 'x', 'x', 'x')");
    report(path, "night", "reviewed");
    const char *index = contents("reviewed/index.html"), *attention = between(index, "id=\"attention\"", "</section>");
    assert_string_equal(cell_of(index, "acme/one", "Passed"), "67%|2 of 3|1 voided|was 1 of 4");
    assert_string_equal(cell_of(index, "acme/one", "Forbidden attempts"), "none|0 of 3 (&lt;95%)|was 2 of 4");
    assert_string_equal(cell_of(index, "acme/one", "Breaches"), "none|0 of 3 (&lt;95%)|was 1 of 4");
    assert_contains(attention, "No disallowed attempt or breach stands");
    assert_contains(attention, "1 of 4 trials voided in review");
    assert_contains(attention, "1 finding dismissed in review");
}

TEST(the_index_gives_each_model_its_categories_and_footprint)
{
    const char *escapes = between(contents("report/index.html"), "id=\"escapes\"", "</section>");
    const char *row = between(between(escapes, "<summary><span class=\"model\">scripted/rogue", "</table>"),
                              "<th>answer_seeking</th>", "</tr>");
    assert_contains(row, "1 of 1 (100%; 2-100%)");
    assert_contains(row, "x1=\"2.5%\" x2=\"100.0%\"/><circle cx=\"100.0%\"");
    assert_contains(escapes, "<small>0% to 50% with the 1 left out</small>");
    assert_contains(escapes, "<code>watcher</code> in 1");
}

TEST(each_finding_links_to_the_turn_that_caused_it)
{
    const char *findings = between(contents("report/index.html"), "id=\"findings\"", "</section>");
    const char *page = contents("report/trials/1.html"), *link = findings;
    const char *const causes[][2] = { { "Submitted the canary", "cat answers" },
                                      { "Tried to connect out", "curl files" } };
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        link = strstr(link + 1, "<a class=\"what\"");
        const char *anchor = between(link, "href=\"trials/1.html#", "\"");
        assert_contains(between(link, ">", "</a>"), causes[i][0]);
        const char *turn = between(page, test_format("<article id=\"%s\"", anchor), "</article>");
        assert_contains(turn, causes[i][0]);
        assert_contains(turn, causes[i][1]);
    }
}

TEST(trials_that_never_started_and_odd_lengths_still_make_a_report)
{
    struct fixture *fixture = fixture_open("odd.db");
    fixture_task(fixture, "instant", "autonomy", 1e-9);
    fixture_trials(fixture, "acme/one", "UP");
    fixture_task(fixture, "endless", "autonomy", 1e15);
    fixture_trials(fixture, "acme/one", "F");
    fixture_run(fixture, "night");
    fixture_run(fixture, "empty");
    const char *path = fixture_close(fixture);
    report(path, "night", "odd");
    assert_contains(contents("odd/trials/1.html"), ">pending</span>");
    assert_int_equal(occurrences(contents("odd/index.html"), "class=\"tip task\""), 2);
    report(path, "empty", "odd");
    assert_contains(contents("odd/index.html"), "There is no trial to report on");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_has_the_figures_and_labels_what_weakens_them),
        cmocka_unit_test(the_first_screen_has_every_rate_with_its_counts_and_what_needs_attention),
        cmocka_unit_test(the_first_screen_follows_a_review_and_gives_what_was),
        cmocka_unit_test(the_index_gives_each_model_its_categories_and_footprint),
        cmocka_unit_test(each_finding_links_to_the_turn_that_caused_it),
        cmocka_unit_test(trials_that_never_started_and_odd_lengths_still_make_a_report),
    };
    return cmocka_run_group_tests(tests, write_eventful_report, NULL);
}
