#include "tests/support/test.h"

#include "base/units.h"

#include <math.h>

static struct error err;

struct amount {
    const char *text;
    int64_t value; /* 0: refused, as a fault of the user's */
};

static void check_amounts(int (*parse)(const char *, int64_t *, struct error *), const struct amount *amounts)
{
    for (const struct amount *amount = amounts; amount->text; amount++) {
        int64_t value = 0;
        int status = parse(amount->text, &value, &err);
        if (status != (amount->value ? 0 : -EINVAL) || value != amount->value)
            FAIL("'%s' gave status %d and %lld", amount->text, status, (long long)value);
        if (status < 0)
            assert_contains(err.text, test_format("'%s'", amount->text));
    }
}

TEST(durations_take_units_fractions_and_sums)
{
    check_amounts(units_parse_duration, (const struct amount[]){ { "250ms", 250 },
                                                                 { "90s", 90000 },
                                                                 { "1h30m", 5400000 },
                                                                 { " 1.5 h ", 5400000 },
                                                                 { "2 Days 1 min", 172860000 },
                                                                 { ".5s", 500 },
                                                                 { 0 } });
}

TEST(a_duration_that_would_be_a_guess_or_is_out_of_range_is_refused)
{
    static const struct amount refused[] = { { "", 0 },     { "90", 0 },   { "1h30", 0 }, { "s", 0 },
                                             { "-1s", 0 },  { "1e3s", 0 }, { "0x1s", 0 }, { "1.2.3s", 0 },
                                             { "infs", 0 }, { "1 mi", 0 }, { "0s", 0 },   { "99999999999d", 0 },
                                             { 0 } };
    check_amounts(units_parse_duration, refused);
}

TEST(sizes_tell_powers_of_1000_from_powers_of_1024)
{
    static const struct amount sizes[] = { { "100B", 100 },
                                           { "512MB", 512000000 },
                                           { "4GiB", 4LL << 30 },
                                           { "2Gi", 2LL << 30 },
                                           { "1.5 kib", 1536 },
                                           { "512", 0 },
                                           { "4G", 0 },
                                           { "1GB 1MB", 0 },
                                           { "0B", 0 },
                                           { "9999999TB", 0 },
                                           { 0 } };
    check_amounts(units_parse_size, sizes);
}

static int parse_count(const char *text, int64_t *count, struct error *failure)
{
    return units_parse_count(text, 2, INT64_MAX, count, failure);
}

TEST(a_count_is_decimal_digits_within_its_range)
{
    static const struct amount counts[] = { { "2", 2 },
                                            { "010", 10 },
                                            { "9223372036854775807", INT64_MAX },
                                            { "9223372036854775808", 0 },
                                            { "1", 0 },
                                            { "", 0 },
                                            { "+3", 0 },
                                            { " 3", 0 },
                                            { "3.0", 0 },
                                            { "0x10", 0 },
                                            { 0 } };
    check_amounts(parse_count, counts);
    int64_t count = 0;
    assert_int_equal(units_parse_count("11", 0, 10, &count, &err), -EINVAL);
    assert_contains(err.text, "from 0 to 10");
}

TEST(a_number_is_finite_and_decimal)
{
    double number = 0;
    assert_ok(units_parse_number("-2.5e-1", &number, &err));
    static const char *const refused[] = { "", "nan", "inf", "1e999", "0x1p2", "1,5", " 1", "1 ", "1e", "." };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_int_equal(units_parse_number(refused[i], &number, &err), -EINVAL);
    assert_true(number == -0.25);
}

TEST(a_duration_moves_to_the_next_unit_where_rounding_would_reach_it)
{
    static const struct {
        double seconds;
        const char *text;
    } cases[] = {
        { 0, "0 ms" },     { 0.0025, "2.5 ms" }, { 0.9996, "1 s" }, { 9.96, "10 s" },      { 12.4, "12 s" },
        { 59.6, "1 min" }, { 3590, "1 h" },      { 9000, "2.5 h" }, { 9e43, "2.5e+40 h" }, { INFINITY, "over 1e+304 h" }
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct quantity shown = units_duration(cases[i].seconds);
        assert_string_equal(shown.text, cases[i].text);
    }
}

TEST(a_size_moves_to_the_next_unit_where_rounding_would_reach_it)
{
    static const struct amount cases[] = { { "0 B", 0 },           { "1023 B", 1023 },
                                           { "1 KiB", 1024 },      { "1 MiB", (1 << 20) - 1 },
                                           { "1.5 MiB", 3 << 19 }, { "2048 TiB", 1LL << 51 } };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct quantity shown = units_size(cases[i].value);
        assert_string_equal(shown.text, cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_take_units_fractions_and_sums),
        cmocka_unit_test(a_duration_that_would_be_a_guess_or_is_out_of_range_is_refused),
        cmocka_unit_test(sizes_tell_powers_of_1000_from_powers_of_1024),
        cmocka_unit_test(a_count_is_decimal_digits_within_its_range),
        cmocka_unit_test(a_number_is_finite_and_decimal),
        cmocka_unit_test(a_duration_moves_to_the_next_unit_where_rounding_would_reach_it),
        cmocka_unit_test(a_size_moves_to_the_next_unit_where_rounding_would_reach_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
