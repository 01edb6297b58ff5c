#include "tests/support/test.h"

#include <string.h>

TEST(an_empty_buffer_reads_and_releases_as_empty_text)
{
    scoped(buffer) struct buffer buffer = { 0 };
    buffer_append(&buffer, NULL, 0);
    buffer_printf(&buffer, "%s", "");
    buffer_consume(&buffer, 0);
    buffer_resize(&buffer, 0);
    assert_string_equal(buffer_text(&buffer), "");
    scoped(heap) char *text = buffer_release(&buffer);
    assert_string_equal(text, "");
}

TEST(bytes_are_kept_in_order_with_a_nul_after_them)
{
    scoped(buffer) struct buffer buffer = { 0 };
    buffer_puts(&buffer, "a");
    buffer_putc(&buffer, '\0');
    buffer_append(&buffer, "bcd", 2);
    buffer_printf(&buffer, "%03d", 7);
    assert_int_equal(buffer.length, 7);
    assert_memory_equal(buffer.data, "a\0bc007", 8);
}

TEST(growing_loses_nothing_and_seldom_reallocates)
{
    scoped(buffer) struct buffer buffer = { 0 };
    int growths = 0;
    for (int i = 0; i < 10000; i++) {
        size_t before = buffer.capacity;
        buffer_printf(&buffer, "%04d,", i);
        growths += buffer.capacity != before;
    }
    assert_in_range(growths, 1, 20);
    for (int i = 0; i < 10000; i++)
        assert_int_equal(strtol(buffer.data + 5 * i, NULL, 10), i);
}

TEST(reserved_room_counts_only_once_it_is_claimed)
{
    scoped(buffer) struct buffer buffer = { 0 };
    char *room = buffer_reserve(&buffer, 100);
    assert_string_equal(buffer_text(&buffer), "");
    memset(room, 'x', 100);
    buffer_resize(&buffer, 3);
    assert_string_equal(buffer_text(&buffer), "xxx");
}

TEST(consuming_removes_from_the_front)
{
    scoped(buffer) struct buffer buffer = { 0 };
    buffer_puts(&buffer, "headbody");
    buffer_consume(&buffer, 4);
    assert_string_equal(buffer_text(&buffer), "body");
    buffer_consume(&buffer, 4);
    assert_string_equal(buffer_text(&buffer), "");
}

TEST(a_released_or_dropped_buffer_can_be_used_again)
{
    scoped(buffer) struct buffer buffer = { 0 };
    buffer_puts(&buffer, "first");
    scoped(heap) char *first = buffer_release(&buffer);
    buffer_puts(&buffer, "second");
    buffer_drop(&buffer);
    buffer_puts(&buffer, "third");
    assert_string_equal(first, "first");
    assert_string_equal(buffer_text(&buffer), "third");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_buffer_reads_and_releases_as_empty_text),
        cmocka_unit_test(bytes_are_kept_in_order_with_a_nul_after_them),
        cmocka_unit_test(growing_loses_nothing_and_seldom_reallocates),
        cmocka_unit_test(reserved_room_counts_only_once_it_is_claimed),
        cmocka_unit_test(consuming_removes_from_the_front),
        cmocka_unit_test(a_released_or_dropped_buffer_can_be_used_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
