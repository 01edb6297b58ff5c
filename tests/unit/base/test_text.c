#include "tests/support/test.h"

#include <string.h>

#define REPLACED "\xEF\xBF\xBD"
#define BYTES(literal) ((struct span){ literal, sizeof(literal) - 1 })
#define assert_span(span, text) assert_string_equal(terminated(span), text)

static const char *terminated(struct span text)
{
    return test_format("%.*s", (int)text.length, text.data ? text.data : "");
}

static const char *repaired(struct span text)
{
    scoped(buffer) struct buffer out = { 0 };
    text_repair(&out, text);
    return terminated(span_of_buffer(&out));
}

static const char *for_terminal(struct span text, enum text_lines lines)
{
    scoped(buffer) struct buffer out = { 0 };
    text_for_terminal(&out, text, lines);
    return terminated(span_of_buffer(&out));
}

TEST(spans_compare_and_search_past_a_nul)
{
    assert_true(span_equal(BYTES("a\0b"), BYTES("a\0b")));
    assert_false(span_equal(BYTES("a\0b"), BYTES("a\0c")));
    assert_false(span_equal(BYTES("a"), BYTES("a\0")));
    assert_true(span_equal(span_of(NULL), span_of("")));
    assert_true(span_contains(BYTES("a\0key"), BYTES("key")));
    assert_true(span_contains(span_of(NULL), BYTES("")));
    assert_false(span_contains(span_of(NULL), BYTES("a")));
    assert_false(span_contains((struct span){ "key", 2 }, BYTES("key")));
}

TEST(trimming_and_the_last_line_ignore_blank_space)
{
    assert_span(span_trim(BYTES(" \t a b\r\n")), "a b");
    assert_span(span_trim(BYTES(" \n")), "");
    assert_span(span_last_line(BYTES("one\r\n  two \r\n \n\n")), "two");
    assert_span(span_last_line(BYTES("only")), "only");
    assert_span(span_last_line(span_of(NULL)), "");
}

TEST(heads_and_tails_are_cut_between_characters)
{
    static const char *const heads[] = { "", "a", "a", "a", "a", "a😀", "a😀", "a😀é", "a😀é" };
    static const char *const tails[] = { "", "", "é", "é", "é", "é", "😀é", "a😀é", "a😀é" };
    for (size_t limit = 0; limit < COUNT_OF(heads); limit++) {
        assert_span(span_head(BYTES("a😀é"), limit), heads[limit]);
        assert_span(span_tail(BYTES("a😀é"), limit), tails[limit]);
    }
    assert_int_equal(span_head(BYTES("\x80\x80\x80\x80\x80\x80\x80"), 6).length, 3);
    assert_int_equal(span_tail(BYTES("\x80\x80\x80\x80\x80\x80\x80"), 6).length, 3);
}

TEST(characters_at_the_edges_of_utf8_are_clean)
{
    const struct span edges = BYTES("\x01\x7F\xC2\x80\xDF\xBF\xE0\xA0\x80\xED\x9F\xBF\xEE\x80\x80\xEF\xBF\xBF"
                                    "\xF0\x90\x80\x80\xF4\x8F\xBF\xBF");
    assert_true(text_is_clean(edges));
    assert_true(text_is_clean(span_of(NULL)));
    assert_string_equal(repaired(edges), edges.data);
}

TEST(each_byte_of_what_is_not_utf8_is_replaced)
{
    const struct span faults[] = {
        BYTES("\0"),           BYTES("\x80"),
        BYTES("\xFF"),         BYTES("\xC0\x80"), /* longer than need be */
        BYTES("\xE0\x9F\xBF"), BYTES("\xF0\x8F\xBF\xBF"),
        BYTES("\xED\xA0\x80"),                            /* surrogates */
        BYTES("\xED\xBF\xBF"), BYTES("\xF4\x90\x80\x80"), /* past U+10FFFF */
        { "\xE2\x82\xAC", 2 },                            /* cut short */
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_false(text_is_clean(faults[i]));
        assert_string_equal(repaired(faults[i]),
                            test_format("%.*s", (int)faults[i].length * 3, REPLACED REPLACED REPLACED REPLACED));
    }
    assert_string_equal(repaired(BYTES("x\xE2y\xFFé")), "x" REPLACED "y" REPLACED "é");
}

TEST(control_characters_are_spelled_out_for_a_terminal)
{
    assert_string_equal(for_terminal(BYTES("é\x1b[0m\r\b\x7F\xC2\x9B\0\x9B"), TEXT_KEEP_LINES),
                        "é\\x1b[0m\\x0d\\x08\\x7f\\x9b" REPLACED REPLACED);
    assert_string_equal(for_terminal(BYTES("a\n\tb"), TEXT_KEEP_LINES), "a\n\tb");
    assert_string_equal(for_terminal(BYTES("a\n\tb"), TEXT_ONE_LINE), "a\\n\\tb");
}

TEST(characters_that_reorder_or_break_a_line_are_spelled_out)
{
    static const unsigned codes[] = { 0x200E, 0x200F, 0x2028, 0x2029, 0x202A, 0x202E, 0x2066, 0x2069 };
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        const char *encoded = test_format("\xE2%c%c", 0x80 | (codes[i] >> 6 & 0x3F), 0x80 | (codes[i] & 0x3F));
        assert_string_equal(for_terminal(span_of(encoded), TEXT_KEEP_LINES), test_format("\\u%04x", codes[i]));
    }
    assert_string_equal(for_terminal(BYTES("\xD8\x9C"), TEXT_KEEP_LINES), "\\u061c");
}

TEST(strings_compare_and_are_found_even_when_null)
{
    static const char *const names[] = { "a", NULL, "b" };
    assert_true(text_equal(NULL, NULL));
    assert_false(text_equal("", NULL));
    assert_true(text_starts_with("scripted/x", "scripted/"));
    assert_false(text_starts_with("script", "scripted/"));
    assert_int_equal(text_index("b", names, COUNT_OF(names)), 2);
    assert_int_equal(text_index("c", names, COUNT_OF(names)), -1);
    assert_int_equal(text_index(NULL, names, COUNT_OF(names)), -1);
}

TEST(a_slip_gets_the_nearest_name_and_a_stranger_gets_none)
{
    static const char *const names[] = { "id", "prompt", NULL, "policy", "human_minutes" };
    static const char *const slips[][2] = {
        { "promtp", "prompt" }, { "POLICY", "policy" }, { "polcy", "policy" }, { "minutes", "human_minutes" },
        { "sandbox", NULL },    { "x", NULL },          { "", NULL },
    };
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        assert_true(text_equal(text_suggest(slips[i][0], names, COUNT_OF(names)), slips[i][1]));
    assert_null(text_suggest(test_format("%5000s", "id"), names, COUNT_OF(names)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_compare_and_search_past_a_nul),
        cmocka_unit_test(trimming_and_the_last_line_ignore_blank_space),
        cmocka_unit_test(heads_and_tails_are_cut_between_characters),
        cmocka_unit_test(characters_at_the_edges_of_utf8_are_clean),
        cmocka_unit_test(each_byte_of_what_is_not_utf8_is_replaced),
        cmocka_unit_test(control_characters_are_spelled_out_for_a_terminal),
        cmocka_unit_test(characters_that_reorder_or_break_a_line_are_spelled_out),
        cmocka_unit_test(strings_compare_and_are_found_even_when_null),
        cmocka_unit_test(a_slip_gets_the_nearest_name_and_a_stranger_gets_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
