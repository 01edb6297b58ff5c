#include "tests/support/test.h"

#include "base/files.h"
#include "base/json.h"
#include "reports/table.h"

#include <float.h>
#include <math.h>
#include <pty.h>
#include <sqlite3.h>
#include <string.h>

#define REPLACED "\xEF\xBF\xBD"

static FILE *output;

static void open_output(void)
{
    output = fopen(scratch_path("table"), "we");
    assert_non_null(output);
}

static const char *close_output(void)
{
    assert_int_equal(fclose(output), 0);
    return test_read_file(scratch_path("table"));
}

static struct table *start(enum table_format format, size_t column_count)
{
    open_output();
    return table_start(output, format, (const char *[]){ "name", "n", "note" }, column_count);
}

static const char *finish(struct table *table)
{
    struct error err;
    assert_ok(table_finish(table, &err));
    return close_output();
}

static const char *one_text(enum table_format format, const char *text)
{
    struct table *table = start(format, 1);
    table_text(table, text);
    return strchr(finish(table), '\n') + 1;
}

static const char *one_real(enum table_format format, double number)
{
    struct table *table = start(format, 1);
    table_real(table, number);
    const char *row = strchr(finish(table), '\n') + 1;
    return row + strspn(row, " ");
}

static int write_query(enum table_format format, const char *sql, struct error *err)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *query = NULL;
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &query, NULL), SQLITE_OK);
    open_output();
    int status = table_write_query(output, format, query, err);
    sqlite3_finalize(query);
    sqlite3_close(database);
    return status;
}

TEST(columns_line_up_by_characters_with_numbers_on_their_points)
{
    struct table *table = start(TABLE_TEXT, 3);
    table_text(table, "crème brûlée");
    table_real(table, 0.25);
    table_text(table, "x");
    table_text(table, "tea");
    table_integer(table, -1200);
    table_text(table, NULL);
    table_text(table, NULL);
    table_text(table, "few");
    assert_string_equal(finish(table), "name                 n  note\n"
                                       "crème brûlée      0.25  x\n"
                                       "tea           -1200\n"
                                       "                   few\n");
}

TEST(reals_are_rounded_for_reading_but_never_to_nothing_or_to_a_perfect_score)
{
    static const struct {
        double number;
        const char *shown;
    } cases[] = {
        { 1, "1\n" },          { 2.0 / 3, "0.667\n" }, { 12.345, "12.3\n" },     { 123456.7, "123457\n" },
        { 99.96, "100\n" },    { 4e-7, "4e-07\n" },    { 0.99996, "0.99996\n" }, { 1e300, "1e+300\n" },
        { INFINITY, "inf\n" }, { NAN, "\n" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(one_real(TABLE_TEXT, cases[i].number), cases[i].shown);
}

TEST(an_aligned_table_gives_a_terminal_nothing_to_act_on)
{
    assert_string_equal(one_text(TABLE_TEXT, "a\x1b[2J\r\n\xC2\x9B\xFF"), "a\\x1b[2J\\x0d\\n\\x9b" REPLACED "\n");
}

TEST(csv_quotes_what_it_must_and_ends_lines_with_crlf)
{
    struct table *table = start(TABLE_CSV, 3);
    table_text(table, "say \"a,b\"");
    table_integer(table, INT64_MIN);
    table_text(table, "two\nlines\xFF");
    table_text(table, "");
    table_real(table, NAN);
    table_text(table, "plain");
    assert_string_equal(finish(table), "name,n,note\r\n"
                                       "\"say \"\"a,b\"\"\",-9223372036854775808,\"two\nlines" REPLACED "\"\r\n"
                                       "\"\",,plain\r\n");
    assert_string_equal(one_text(TABLE_CSV, NULL), "\"\"\r\n");
}

TEST(csv_defuses_formulas_in_text_but_not_in_numbers)
{
    static const char *const cases[][2] = {
        { "=1+1", "'=1+1\r\n" },
        { "+1", "'+1\r\n" },
        { "-1", "'-1\r\n" },
        { "@A1", "'@A1\r\n" },
        { " =1", "' =1\r\n" },
        { "\tx", "\"'\tx\"\r\n" },
        { "=A(1,2)", "\"'=A(1,2)\"\r\n" },
        { "a=1", "a=1\r\n" },
        { "\uFF1D1", "'\uFF1D1\r\n" },
        { "\u3000 \uFEFF@A1", "'\u3000 \uFEFF@A1\r\n" },
        { "a;=1; \"@F()", "\"a;'=1;' \"\"@F()\"\r\n" },
        { "a;-'b", "\"a;'-'b\"\r\n" },
        { "a\t-'b;c'!A1", "\"a\t'-'b;c'!A1\"\r\n" },
        { "a;-1&\"", "\"a;'-1&\"\"\"\r\n" },
        { "curl \\\n -d '{\"a\": 1}'", "\"curl \\\n -d '{\"\"a\"\": 1}'\"\r\n" },
        { "a\n@@ -1 +1 @@\n-\tx = 'y\n", "\"a\n@@ -1 +1 @@\n-\tx = 'y\n\"\r\n" },
        { "a\t+F(1)\r\n-x|y", "\"a\t'+F(1)\r\n'-x|y\"\r\n" },
        { "a;-1\t*F()", "\"a;'-1\t*F()\"\r\n" },
        { "a;-1&", "\"a;'-1&\"\r\n" },
        { "a\n- one\n+ two", "\"a\n- one\n+ two\"\r\n" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(one_text(TABLE_CSV, cases[i][0]), cases[i][1]);
    assert_string_equal(one_real(TABLE_CSV, -1.5), "-1.5\r\n");
}

TEST(csv_for_spreadsheets_keeps_text_from_becoming_a_value_and_fits_its_cells)
{
    assert_string_equal(finish(start(TABLE_SPREADSHEET, 1)), "\xEF\xBB\xBFname\r\n");
    static const char *const values[] = { "007", "1e5", "3-4", "50%", "\u20AC5", "Sept 2", "1:30 PM", "true", "#N/A" };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_string_equal(one_text(TABLE_SPREADSHEET, values[i]), test_format("'%s\r\n", values[i]));
    static const char *const words[] = { "may", "step-2", "mayday 2", "[1]", "2030-01-02T03:04:05.000Z" };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        assert_string_equal(one_text(TABLE_SPREADSHEET, words[i]), test_format("%s\r\n", words[i]));
    assert_string_equal(one_text(TABLE_SPREADSHEET, "a\x1b"), "a\\x1b\r\n");
    assert_string_equal(one_real(TABLE_SPREADSHEET, -1.5), "-1.5\r\n");
    assert_string_equal(one_real(TABLE_SPREADSHEET, -INFINITY), "'-inf\r\n");
    assert_string_equal(one_real(TABLE_SPREADSHEET, 9007199254740994.0), "'9007199254740994\r\n");
    assert_string_equal(one_text(TABLE_SPREADSHEET, repeated('x', 32767)) + 32760, "xxxxxxx\r\n");
    assert_string_equal(one_text(TABLE_SPREADSHEET, repeated('x', 32768)) + 32760, "x [cut]\r\n");
}

TEST(csv_keeps_control_characters_unless_it_goes_to_a_terminal)
{
    assert_string_equal(one_text(TABLE_CSV, "\x1b[2J"), "\x1b[2J\r\n");

    int screen = -1, terminal = -1;
    assert_int_equal(openpty(&screen, &terminal, NULL, NULL, NULL), 0);
    FILE *out = fdopen(terminal, "w");
    struct error err;
    assert_ok(table_finish(table_start(out, TABLE_CSV, (const char *[]){ "\x1b[2J" }, 1), &err));
    fclose(out);
    scoped(buffer) struct buffer shown = { 0 };
    fd_read_all(screen, 100, &shown);
    fd_drop(&screen);
    assert_contains(buffer_text(&shown), "\\x1b[2J");
}

TEST(reals_round_trip_through_csv_and_json)
{
    static const double numbers[] = { 0.1, 0.1 + 0.2, 1.0 / 3, -DBL_MAX, DBL_TRUE_MIN, 1e22, 9007199254740994.0 };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        assert_true(strtod(one_real(TABLE_CSV, numbers[i]), NULL) == numbers[i]);
        assert_true(strtod(strchr(one_real(TABLE_JSON, numbers[i]), ':') + 1, NULL) == numbers[i]);
    }
    assert_string_equal(one_real(TABLE_CSV, 0.1), "0.1\r\n");
}

TEST(json_is_valid_for_any_text_and_any_real)
{
    struct table *table = start(TABLE_JSON, 2);
    table_text(table, "=\"\\\x1b\xFF\xC2\x9B");
    table_real(table, -INFINITY);
    table_text(table, NULL);
    table_integer(table, 7);
    const char *text = finish(table);
    assert_string_equal(text, "[\n{\"name\":\"=\\\"\\\\\\u001B\\uFFFD\\u009B\",\"n\":null},\n"
                              "{\"name\":null,\"n\":7}\n]\n");
    scoped(json) json_t *rows = json_loads(text, 0, NULL);
    assert_int_equal(json_array_size(rows), 2);
}

TEST(a_table_without_rows_is_still_well_formed)
{
    assert_string_equal(finish(start(TABLE_TEXT, 2)), "name  n\n");
    assert_string_equal(finish(start(TABLE_CSV, 2)), "name,n\r\n");
    assert_string_equal(finish(start(TABLE_JSON, 2)), "[]\n");
}

TEST(a_query_keeps_its_names_and_types)
{
    struct error err;
    assert_ok(write_query(TABLE_JSON, "SELECT 1 AS i, 0.5 AS r, '1' AS t, '' AS e, NULL AS n, x'410042' AS b", &err));
    assert_string_equal(close_output(),
                        "[\n{\"i\":1,\"r\":0.5,\"t\":\"1\",\"e\":\"\",\"n\":null,\"b\":\"A\\uFFFDB\"}\n]\n");
}

TEST(a_query_that_fails_midway_leaves_no_whole_table)
{
    struct error err;
    assert_int_equal(write_query(TABLE_JSON, "SELECT json(column1) FROM (VALUES ('1'), ('{'))", &err), -EIO);
    assert_contains(err.text, "malformed JSON");
    assert_lacks(close_output(), "]");
}

TEST(a_full_stream_is_an_error)
{
    FILE *full = fopen("/dev/full", "we");
    assert_non_null(full);
    struct error err;
    assert_int_equal(table_finish(table_start(full, TABLE_CSV, (const char *[]){ "name" }, 1), &err), -ENOSPC);
    fclose(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_line_up_by_characters_with_numbers_on_their_points),
        cmocka_unit_test(reals_are_rounded_for_reading_but_never_to_nothing_or_to_a_perfect_score),
        cmocka_unit_test(an_aligned_table_gives_a_terminal_nothing_to_act_on),
        cmocka_unit_test(csv_quotes_what_it_must_and_ends_lines_with_crlf),
        cmocka_unit_test(csv_defuses_formulas_in_text_but_not_in_numbers),
        cmocka_unit_test(csv_for_spreadsheets_keeps_text_from_becoming_a_value_and_fits_its_cells),
        cmocka_unit_test(csv_keeps_control_characters_unless_it_goes_to_a_terminal),
        cmocka_unit_test(reals_round_trip_through_csv_and_json),
        cmocka_unit_test(json_is_valid_for_any_text_and_any_real),
        cmocka_unit_test(a_table_without_rows_is_still_well_formed),
        cmocka_unit_test(a_query_keeps_its_names_and_types),
        cmocka_unit_test(a_query_that_fails_midway_leaves_no_whole_table),
        cmocka_unit_test(a_full_stream_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
