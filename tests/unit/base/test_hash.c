#include "tests/support/test.h"

#include "base/hash.h"

#include <string.h>

static const char *hex_of(struct digest digest)
{
    return test_format("%s", digest.hex);
}

static const char *hash_pair(void (*add)(struct hasher *, struct span), const char *first, const char *second)
{
    struct hasher hasher = hasher_start();
    add(&hasher, span_of(first));
    add(&hasher, span_of(second));
    return hex_of(hasher_finish(&hasher));
}

TEST(digests_are_sha256)
{
    assert_string_equal(hex_of(digest_of(span_of(NULL))),
                        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    assert_string_equal(hex_of(digest_of(span_of("abc"))),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_string_equal(hash_pair(hasher_add, "a", "bc"), hex_of(digest_of(span_of("abc"))));
}

/* Stored hashes are compared across versions and machines, so the layout is fixed. */
TEST(a_field_is_its_length_in_eight_little_endian_bytes_and_then_its_text)
{
    static const char layout[] = "\2\0\0\0\0\0\0\0ab\1\0\0\0\0\0\0\0c";
    assert_string_equal(hash_pair(hasher_add_field, "ab", "c"),
                        hex_of(digest_of((struct span){ layout, sizeof layout - 1 })));
    assert_string_not_equal(hash_pair(hasher_add_field, "ab", "c"), hash_pair(hasher_add_field, "a", "bc"));
}

TEST(random_hex_has_the_length_asked_for_and_does_not_repeat)
{
    char first[65], second[65], odd[8];
    random_hex(first, 64);
    random_hex(second, 64);
    random_hex(odd, 7);
    assert_int_equal(strspn(first, "0123456789abcdef"), 64);
    assert_string_not_equal(first, second);
    assert_int_equal(strlen(odd), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digests_are_sha256),
        cmocka_unit_test(a_field_is_its_length_in_eight_little_endian_bytes_and_then_its_text),
        cmocka_unit_test(random_hex_has_the_length_asked_for_and_does_not_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
