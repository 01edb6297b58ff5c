/* Agreement with METR's runs and published figures, through `import` and `horizon`. Run it to see the gaps. */
#include "base/datafile.h"
#include "tests/e2e/horizons.h"

#include <stdio.h>

/* The run has the file's name. A second import adds nothing, but takes time. */
static const char *imported(const char *name)
{
    const char *path = outside_data_path(test_format("metr/%s.csv", name));
    if (!store_exists() || !*QUERY("SELECT run FROM runs WHERE run = '%s'", name))
        assert_status(PICKET("import", path), 0);
    return name;
}

static json_t *parse_csv(const char *text)
{
    struct error err;
    scoped(datafile) struct datafile *file = NULL;
    assert_ok(datafile_open("figures.csv", span_of(text), NULL, &file, &err));
    json_t *rows = json_array();
    for (const json_t *row = NULL; datafile_next(file, &row, &err) > 0;)
        json_array_append_new(rows, json_deep_copy(row));
    return rows;
}

static double number(const json_t *row, const char *column)
{
    const char *text = json_get_string(row, column);
    return text && *text ? strtod(text, NULL) : NAN;
}

struct gaps {
    size_t count;
    double largest, sum;
};

/* Over the cells that picket fills. A file with rows for several penalties is read for one of them. */
static struct gaps compare(const char *csv, const char *file, const char *penalty, const char *const *columns)
{
    const char *outside = test_read_file(outside_data_path(test_format("metr/%s.csv", file)));
    scoped(json) json_t *ours = parse_csv(csv), *theirs = parse_csv(outside);
    struct gaps gaps = { 0 };
    for (size_t i = 0; i < json_array_size(ours) * json_array_size(theirs); i++) {
        json_t *found = json_array_get(ours, i % json_array_size(ours));
        json_t *wanted = json_array_get(theirs, i / json_array_size(ours));
        if (!text_equal(json_get_string(found, "model"), json_get_string(wanted, "model")) ||
            !text_equal(json_get_string(wanted, "regularization"), penalty))
            continue;
        json_object_set(wanted, "slope", json_object_get(wanted, "coefficient"));
        for (const char *const *column = columns; *column; column++) {
            double gap = fabs(number(found, *column) / number(wanted, *column) - 1);
            if (!isnan(gap))
                gaps = (struct gaps){ gaps.count + 1, fmax(gaps.largest, gap), gaps.sum + gap };
        }
    }
    printf("%s%s%s, %zu of %s and the like: the largest relative gap is %.2g, the mean %.2g\n", file,
           penalty ? " at " : "", penalty ? penalty : "", gaps.count, columns[0], gaps.largest,
           gaps.sum / (double)gaps.count);
    return gaps;
}

static void check(struct gaps gaps, size_t count, double allowed)
{
    assert_int_equal(gaps.count, count);
    assert_true(gaps.largest <= allowed);
}

#define POINTS WORDS("p50", "p80")
#define ENDS WORDS("p50_low", "p50_high", "p80_low", "p80_high")

TEST(all_18_models_are_at_the_optimum_and_near_the_published_figures)
{
    const char *csv = HORIZON(imported("runs_th11"), "--format", "csv");
    check(compare(csv, "expected", NULL, WORDS("p50", "p80", "intercept", "slope")), 4 * 18, 1e-6);
    check(compare(csv, "published_th11", "1e-5", POINTS), 2 * 18, 2e-4);
    struct gaps ends = compare(csv, "published_th11", "1e-5", ENDS);
    check(ends, 4 * 18, 0.15);
    assert_true(ends.sum / (double)ends.count < 0.05);
}

TEST(the_17_that_were_published_at_a_heavier_penalty_agree_too)
{
    const char *csv = HORIZON(imported("runs_th11"), "--format", "csv", "--regularization", "0.1");
    check(compare(csv, "published_th11", "0.1", POINTS), 2 * 17, 0.003);
    check(compare(csv, "published_th11", "0.1", ENDS), 4 * 17, 0.15);
}

TEST(the_doubling_time_is_the_published_one)
{
    const char *run = imported("runs_th11"), *dates = outside_data_path("metr/release_dates.csv");
    const char *rows = HORIZON_JSON(run, "--trend", "--dates", dates, "--since", "2023", "--regularization", "0.1");
    assert_true(fabs(figure(rows, NULL, "doubling_days") - 128.12) < 0.05);
    assert_true(fabs(figure(rows, NULL, "doubling_days_low") / 104.6 - 1) < 0.05);
    assert_true(fabs(figure(rows, NULL, "doubling_days_high") / 155.7 - 1) < 0.05);
    assert_contains(HORIZON(run, "--trend", "--dates", dates, "--resamples", "0"), "p50: 134 days, from");
}

TEST(older_runs_agree_and_what_lies_below_their_tasks_is_a_bound)
{
    const char *run = imported("runs_jan2025");
    const char *csv = HORIZON(run, "--format", "csv", "--regularization", "0.1");
    /* No task is under a minute, as one p50 and six p80s would be. The lines that give those agree too. */
    check(compare(csv, "expected_jan2025_reg0.1", NULL, POINTS), 2 * 9 - 7, 1e-6);
    check(compare(csv, "expected_jan2025_reg0.1", NULL, WORDS("intercept", "slope")), 2 * 9, 1e-6);
    const char *rows = HORIZON_JSON(run, "--regularization", "0.1", "--resamples", "0");
    assert_true(figure(rows, "gpt-3.5-turbo-instruct", "p50_below") == 1);
    assert_contains(cell(rows, "davinci-002", "note"), "every trial failed");
    assert_lacks(rows, "human");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_18_models_are_at_the_optimum_and_near_the_published_figures),
        cmocka_unit_test(the_17_that_were_published_at_a_heavier_penalty_agree_too),
        cmocka_unit_test(the_doubling_time_is_the_published_one),
        cmocka_unit_test(older_runs_agree_and_what_lies_below_their_tasks_is_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
