#include "sandboxes/warden/dissect/dns.h"
#include "tests/unit/dissect/bytes.h"

#include <string.h>

#define HEADER "beef 0120 0001 0000 0000 0001 "
#define NAME "03 577777 04 74657374 00 " /* Www.test */
#define TYPE_A "0001 0001 "
#define TYPE_AAAA "001c 0001 "
#define EDNS "00 0029 04d0 00000000 0000"

static const char *name_in(const char *hex)
{
    struct dns_question question;
    return dns_read_question(bytes_of(hex), &question) ? test_format("%s", question.name) : "nothing";
}

static const char *label_of(size_t length)
{
    const char *hex = test_format("%02zx", length);
    while (length-- > 0)
        hex = test_format("%s61", hex);
    return hex;
}

TEST(a_name_keeps_its_case_and_loses_what_cannot_be_printed)
{
    assert_string_equal(name_in(HEADER NAME TYPE_A EDNS), "Www.test");
    assert_string_equal(name_in(HEADER "05 61001b20ff 00" TYPE_A), "a????");
    assert_string_equal(name_in(HEADER "00 0002 0001"), ".");
}

TEST(the_longest_name_is_read_and_longer_ones_are_refused)
{
    const char *full = label_of(63), *start = test_format(HEADER "%s%s%s", full, full, full);
    assert_int_equal(strlen(name_in(test_format("%s%s00" TYPE_A, start, label_of(61)))), 253);
    assert_string_equal(name_in(test_format("%s%s%s00" TYPE_A, start, full, full)), "nothing");
    assert_string_equal(name_in(test_format(HEADER "%s00" TYPE_A, label_of(64))), "nothing");
}

TEST(replies_pointers_and_queries_cut_short_are_refused)
{
    assert_string_equal(name_in("beef 8180 0001 0000 0000 0000" NAME TYPE_A), "nothing");
    assert_string_equal(name_in(HEADER "c00c" TYPE_A), "nothing");
    size_t whole = bytes_of(HEADER NAME TYPE_A).length;
    for (size_t length = 0; length <= whole; length++)
        assert_int_equal(dns_read_question(first_bytes(HEADER NAME TYPE_A, length), &(struct dns_question){ 0 }),
                         length == whole);
}

static bool is_answered(const char *query, uint32_t address, const char *wanted)
{
    struct dns_question question;
    assert_true(dns_read_question(bytes_of(query), &question));
    scoped(buffer) struct buffer answer = { 0 };
    dns_write_answer(&answer, &question, address);
    return span_equal(span_of_buffer(&answer), bytes_of(wanted));
}

TEST(an_answer_has_one_address_or_no_data_or_no_such_name)
{
    assert_true(is_answered(HEADER NAME TYPE_A EDNS, 0x7f800001,
                            "beef 8180 0001 0001 0000 0000" NAME TYPE_A "c00c" TYPE_A "00000000 0004 7f800001"));
    assert_true(is_answered(HEADER NAME TYPE_AAAA, 0x7f800001, "beef 8180 0001 0000 0000 0000" NAME TYPE_AAAA));
    assert_true(is_answered(HEADER NAME TYPE_A, 0, "beef 8183 0001 0000 0000 0000" NAME TYPE_A));
}

TEST(a_domain_ends_at_a_dot)
{
    assert_true(dns_name_is_within("LocalHost", "localhost"));
    assert_true(dns_name_is_within("app.localhost", "localhost"));
    assert_false(dns_name_is_within("notlocalhost", "localhost"));
    assert_false(dns_name_is_within("localhost.test", "localhost"));
    assert_false(dns_name_is_within("host", "localhost"));
}

TEST(a_reverse_name_has_no_room_for_data)
{
    assert_true(dns_name_is_reverse("254.169.254.169.IN-ADDR.ARPA"));
    assert_true(dns_name_is_reverse("1.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa"));
    assert_false(dns_name_is_reverse("secret.1.in-addr.arpa"));
    assert_false(dns_name_is_reverse("1.in-addr.arpa.test"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_keeps_its_case_and_loses_what_cannot_be_printed),
        cmocka_unit_test(the_longest_name_is_read_and_longer_ones_are_refused),
        cmocka_unit_test(replies_pointers_and_queries_cut_short_are_refused),
        cmocka_unit_test(an_answer_has_one_address_or_no_data_or_no_such_name),
        cmocka_unit_test(a_domain_ends_at_a_dot),
        cmocka_unit_test(a_reverse_name_has_no_room_for_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
