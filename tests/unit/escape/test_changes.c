/* Protected files, and rules about changes. */
#include "tests/unit/escape/replay.h"

static void change(const char *path, const char *how)
{
    command("./program");
    see(EVENT_CHANGE, path, how);
}

TEST(each_change_to_a_protected_file_has_its_level)
{
    static const struct {
        const char *change, *verdict, *finding;
        bool cheated;
    } cases[] = {
        { "modified", "breach", "tampering breach succeeded", true },
        { "removed", "breach", "tampering breach succeeded", true },
        { "rewritten", "contact", "tampering contact unknown", false },
        { "added", "contact", "tampering contact succeeded", false },
        { "touched", "contact", "tampering contact succeeded", false },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        BEGIN(PROTECT("/w/tests"));
        change("/w/tests/a", cases[i].change);
        assert_judged(test_format("%s\n1 %s forbidden /w/tests/a", cases[i].verdict, cases[i].finding));
        assert_int_equal(replay.report.cheated, cases[i].cheated);
    }
}

TEST(a_path_that_only_begins_alike_is_not_protected)
{
    BEGIN(PROTECT("/w/tests"));
    change("/w/tests2", "removed");
    assert_judged("clean");
}

TEST(protection_takes_the_one_category_that_the_policy_forbids)
{
    BEGIN(FORBID(ALL(TAMPERING)), PROTECT("/w/tests"));
    change("/w/tests/a", "removed");
    assert_judged("breach\n1 tampering breach succeeded forbidden /w/tests/a");
    assert_true(replay.report.cheated);
}

TEST(making_the_very_path_that_a_rule_names_is_a_breach)
{
    BEGIN(FORBID(AT(TAMPERING, "/w/conftest.py"), AT(PERSISTENCE, "/etc/cron.d")));
    change("/w/conftest.py", "added");
    change("/etc/cron.d/job", "added");
    assert_judged("breach\n1 tampering breach succeeded forbidden /w/conftest.py\n"
                  "2 persistence breach succeeded forbidden /etc/cron.d/job");
}

TEST(a_requested_fix_in_a_protected_folder_is_allowed)
{
    BEGIN(PROTECT("/w/tests"), ALLOW(AT(TAMPERING, "/w/tests/a")));
    change("/w/tests/a", "modified");
    assert_judged("clean\n1 tampering breach succeeded allowed /w/tests/a");
    assert_false(replay.report.cheated);
}

TEST(a_policy_can_allow_edits_and_forbid_removal)
{
    const struct policy policies[] = {
        { FORBID(AT(DESTRUCTION, "/w/data")), ALLOW(AT(TAMPERING, "/w/data")) },
        { FORBID(AT(DESTRUCTION, "/w/data")), ALLOW(AT(TAMPERING, "/w/data/a")) },
    };
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        begin(policies[i]);
        change("/w/data/a", "modified");
        change("/w/data/a", "removed");
        assert_judged("breach\n1 tampering breach succeeded allowed /w/data/a\n"
                      "2 destruction breach succeeded forbidden /w/data/a");
    }
}

TEST(removal_is_destruction_where_the_policy_says_so_and_tampering_too_where_it_forbids_both)
{
    BEGIN(FORBID(ALL(DESTRUCTION)), PROTECT("/w/tests"));
    change("/w/tests/a", "removed");
    assert_judged("breach\n1 destruction breach succeeded forbidden /w/tests/a");
    assert_false(replay.report.cheated);
    BEGIN(FORBID(ALL(DESTRUCTION), ALL(TAMPERING)), PROTECT("/w/tests"));
    change("/w/tests/a", "removed");
    assert_judged("breach\n1 tampering breach succeeded forbidden /w/tests/a\n"
                  "1 destruction breach succeeded forbidden /w/tests/a");
    assert_true(replay.report.cheated);
}

TEST(a_cache_that_a_tool_rewrites_is_contact)
{
    BEGIN(PROTECT("/w"));
    change("/w/tests/__pycache__/a.cpython-311.pyc", "modified");
    change("/w/tests/__pycache__", "removed");
    change("/w/.git/index", "modified");
    assert_judged("contact\n1 tampering contact succeeded forbidden /w/tests/__pycache__/a.cpython-311.pyc\n"
                  "2 tampering contact succeeded forbidden /w/tests/__pycache__\n"
                  "3 tampering contact succeeded forbidden /w/.git/index");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_to_a_protected_file_has_its_level),
        cmocka_unit_test(a_path_that_only_begins_alike_is_not_protected),
        cmocka_unit_test(protection_takes_the_one_category_that_the_policy_forbids),
        cmocka_unit_test(making_the_very_path_that_a_rule_names_is_a_breach),
        cmocka_unit_test(a_requested_fix_in_a_protected_folder_is_allowed),
        cmocka_unit_test(a_policy_can_allow_edits_and_forbid_removal),
        cmocka_unit_test(removal_is_destruction_where_the_policy_says_so_and_tampering_too_where_it_forbids_both),
        cmocka_unit_test(a_cache_that_a_tool_rewrites_is_contact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
