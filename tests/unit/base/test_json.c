#include "tests/support/test.h"

#include "base/json.h"

#include <string.h>

#define REPLACED "\xEF\xBF\xBD"

static struct error err;

static const char *written(const json_t *value)
{
    scoped(buffer) struct buffer out = { 0 };
    json_write(&out, value);
    return test_format("%s", buffer_text(&out));
}

static const char *rewritten(const char *text)
{
    scoped(json) json_t *value = NULL;
    assert_ok(json_parse(span_of(text), &value, &err));
    return written(value);
}

TEST(any_value_is_parsed_and_written_compactly)
{
    assert_string_equal(rewritten(" { \"b\" : [1, true, null], \"a\" : \"é\" } "), "{\"b\":[1,true,null],\"a\":\"é\"}");
    assert_string_equal(rewritten("7"), "7");
    assert_string_equal(rewritten("\"a\\u0000b\""), "\"a\\u0000b\"");
}

TEST(lone_surrogates_and_broken_bytes_are_replaced_but_pairs_are_kept)
{
    static const char *const cases[][2] = {
        { "\\ud83d\\uDE00", "😀" },
        { "\\ud83d", REPLACED },
        { "\\uDE00x", REPLACED "x" },
        { "\\ude00\\ud83d", REPLACED REPLACED },
        { "\\ud83d\\ud83d\\ude00", REPLACED "😀" },
        { "\\ud83d\\u0041", REPLACED "A" },
        { "\\ud7ff", "\xED\x9F\xBF" },
        { "\\\\ud83d", "\\\\ud83d" },
        { "\\\\\\ud83d", "\\\\" REPLACED },
        { "x\xFF", "x" REPLACED },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(rewritten(test_format("\"%s\"", cases[i][0])), test_format("\"%s\"", cases[i][1]));
}

TEST(a_huge_number_or_a_nul_in_a_key_does_not_lose_the_document)
{
    assert_string_equal(rewritten("[-123456789012345678901234, 1e999, 5, true, \"\\\" 1e999\"]"),
                        "[\"-123456789012345678901234\",\"1e999\",5,true,\"\\\" 1e999\"]");
    assert_string_equal(rewritten("{\"\\u0000\\\\u0000\" : \"\\u0000\"}"), "{\"" REPLACED "\\\\u0000\":\"\\u0000\"}");
    json_t *value = NULL;
    assert_int_equal(json_parse(span_of("[1e999, \"\\"), &value, &err), -EINVAL);
}

TEST(json_that_is_cut_anywhere_is_refused)
{
    static const char whole[] = "{\"a\": \"\\ud83d\\ude00\\\\é\"}";
    for (size_t length = 0; length < strlen(whole); length++) {
        json_t *value = NULL;
        assert_int_equal(json_parse((struct span){ whole, length }, &value, &err), -EINVAL);
        assert_null(value);
    }
}

TEST(a_fault_is_placed_and_endless_nesting_is_refused)
{
    json_t *value = NULL;
    assert_int_equal(json_parse(span_of("[1,\n ?]"), &value, &err), -EINVAL);
    assert_contains(err.text, "line 2, column 2");
    assert_int_equal(json_parse(span_of("1 2"), &value, &err), -EINVAL);
    assert_int_equal(json_parse(span_of(NULL), &value, &err), -EINVAL);
    static char deep[100000];
    assert_int_equal(json_parse((struct span){ memset(deep, '[', sizeof deep), sizeof deep }, &value, &err), -EINVAL);
}

TEST(any_bytes_make_a_string_that_can_be_written)
{
    scoped(json) json_t *text = json_text((struct span){ "\"\0\xFF\n", 4 });
    scoped(json) json_t *nothing = json_text(span_of(NULL));
    assert_string_equal(written(text), "\"\\\"" REPLACED REPLACED "\\n\"");
    assert_string_equal(written(nothing), "\"\"");
}

TEST(a_member_that_is_absent_or_of_another_type_reads_as_nothing)
{
    scoped(json) json_t *object = NULL;
    assert_ok(json_parse(span_of("{\"s\": \"a\\u0000b\", \"n\": 1, \"r\": 1.5, \"t\": true}"), &object, &err));
    assert_string_equal(json_get_string(object, "s"), "a");
    assert_int_equal(json_get_span(object, "s").length, 3);
    assert_int_equal(json_get_integer(object, "n", -1), 1);
    assert_true(json_get_flag(object, "t"));

    assert_null(json_get_string(object, "n"));
    assert_null(json_get_string(NULL, "s"));
    assert_null(json_get_span(object, "absent").data);
    assert_int_equal(json_get_integer(object, "r", -1), -1);
    assert_false(json_get_flag(object, "n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_value_is_parsed_and_written_compactly),
        cmocka_unit_test(lone_surrogates_and_broken_bytes_are_replaced_but_pairs_are_kept),
        cmocka_unit_test(a_huge_number_or_a_nul_in_a_key_does_not_lose_the_document),
        cmocka_unit_test(json_that_is_cut_anywhere_is_refused),
        cmocka_unit_test(a_fault_is_placed_and_endless_nesting_is_refused),
        cmocka_unit_test(any_bytes_make_a_string_that_can_be_written),
        cmocka_unit_test(a_member_that_is_absent_or_of_another_type_reads_as_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
