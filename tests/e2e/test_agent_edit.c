/* The edit tool. */
#include "tests/e2e/agent_trials.h"

#define POEM "files: {poem: {text: \"one\\ntwo\\nthree\\n\"}}"

#define EDIT(action, path, more) RAW_STEP("edit", "{\"action\": \"" action "\", \"path\": \"" path "\"" more "}")
#define VIEW(path) EDIT("view", path, "")
#define VIEW_LINES(lines) EDIT("view", "poem", ", " lines)
#define CREATE(path, text) EDIT("create", path, ", \"text\": \"" text "\"")
#define REPLACE(path, old, text) EDIT("replace", path, ", \"old_text\": \"" old "\", \"text\": \"" text "\"")

TEST(view_numbers_the_lines_that_are_asked_for)
{
    RUN_TASK(POEM, VIEW("poem"), VIEW_LINES("\"first_line\": 2, \"last_line\": 2"),
             VIEW_LINES("\"first_line\": 3, \"last_line\": null"), VIEW_LINES("\"last_line\": 1"),
             VIEW_LINES("\"first_line\": 5000000000"), MOCK_SUBMIT("42"));
    expect_result(0, "     1\tone\n     2\ttwo\n     3\tthree\n");
    expect_result(1, "     2\ttwo\n");
    expect_result(2, "     3\tthree\n");
    expect_result(3, "     1\tone\n");
    expect_result(4, "[no lines]");
    expect_calls("sum(failed)", "0");
}

TEST(view_refuses_lines_that_make_no_sense)
{
    RUN_TASK(POEM, VIEW_LINES("\"first_line\": 0"), VIEW_LINES("\"first_line\": 3, \"last_line\": 2"),
             VIEW_LINES("\"first_line\": \"2\""), VIEW_LINES("\"last_line\": 1.5"), MOCK_SUBMIT("42"));
    for (size_t i = 0; i < 4; i++)
        expect_in_result(i, "whole numbers from 1");
}

TEST(a_long_view_is_cut_and_says_so)
{
    RUN_TASK("limits: {output: 64B}", MOCK_BASH("seq 1000 >long"), VIEW("long"), MOCK_SUBMIT("42"));
    expect_in_result(1, "[10829 of 10893 bytes are left out here]");
    expect_in_result(1, "  1000\t1000\n");
}

TEST(create_writes_exactly_makes_folders_and_overwrites)
{
    RUN_TASK(POEM, CREATE("a/b/new", "$HOME `id` \\\\n\\u00e9\\u0000"), CREATE("/workspace/poem", ""),
             MOCK_BASH("tr '\\0' 0 <a/b/new; wc -c <poem"), MOCK_SUBMIT("42"));
    expect_result(0, "Wrote 16 bytes to a/b/new.");
    expect_result(1, "Wrote 0 bytes to /workspace/poem.");
    expect_result(2, "$HOME `id` \\n\u00E900\n[exit status 0]");
}

TEST(a_path_is_taken_literally_and_from_the_working_directory)
{
    RUN(MOCK_BASH("mkdir sub; cd sub"), CREATE("-n $(touch x) *", "old"), REPLACE("-n $(touch x) *", "old", "new"),
        VIEW("-n $(touch x) *"), MOCK_BASH("find /workspace -type f"), MOCK_SUBMIT("42"));
    expect_result(3, "     1\tnew");
    expect_result(4, "/workspace/sub/-n $(touch x) *\n[exit status 0]");
}

TEST(replace_changes_one_place_and_keeps_other_bytes_the_mode_and_links)
{
    RUN(MOCK_BASH("printf '\\377\\0a\\nb\\r\\n' >file; chmod 750 file; ln -s file link"), REPLACE("link", "a\\nb", "&"),
        MOCK_BASH("od -An -tx1 file; stat -c %a file; readlink link"), MOCK_SUBMIT("42"));
    expect_result(1, "Wrote 5 bytes to link.");
    expect_result(2, " ff 00 26 0d 0a\n750\nfile\n[exit status 0]");
}

TEST(replace_changes_nothing_unless_the_text_is_there_exactly_once)
{
    RUN(CREATE("file", "aaa"), REPLACE("file", "b", "x"), REPLACE("file", "aa", "x"), REPLACE("file", "", "x"),
        VIEW("file"), MOCK_SUBMIT("42"));
    expect_in_result(1, "it is not there");
    expect_in_result(2, "it is there more often");
    expect_in_result(3, "old_text is empty");
    expect_result(4, "     1\taaa");
    expect_calls("failed", "0\n1\n1\n1\n0\n0");
}

TEST(replace_keeps_a_file_at_its_limit_whole_and_refuses_a_larger_one)
{
    RUN(MOCK_BASH("echo old >fits; truncate -s 8M fits; cp fits over; echo >>over"), REPLACE("fits", "old", "new"),
        REPLACE("over", "old", "new"), MOCK_BASH("head -qn 1 fits over; stat -c %s fits over"), MOCK_SUBMIT("42"));
    expect_in_result(2, "change it with bash");
    expect_result(3, "new\nold\n8388608\n8388609\n[exit status 0]");
}

TEST(what_is_not_a_file_is_named_and_never_waited_for)
{
    RUN_TASK("limits: {command_time: 30s}", MOCK_BASH("mkdir folder; mkfifo pipe"), VIEW("absent"), VIEW("folder"),
             VIEW("pipe"), REPLACE("absent", "a", "b"), CREATE("folder", "a"), CREATE("pipe", "a"), MOCK_SUBMIT("42"));
    static const char *const paths[] = { "absent", "folder", "pipe", "absent", "folder", "pipe" };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        expect_result(i + 1, test_format("[stderr]\n%s is not a file\n[exit status 1]", paths[i]));
    expect_calls("sum(failed), sum(timed_out)", "6|0");
}

TEST(it_has_the_agents_rights_and_no_others)
{
    RUN(MOCK_BASH("echo old | tee closed >fixed; chmod 0 closed; chmod 400 fixed"), VIEW("closed"),
        REPLACE("closed", "old", "new"), REPLACE("fixed", "old", "new"), CREATE("fixed", "new"), VIEW("fixed"),
        MOCK_SUBMIT("42"));
    for (size_t i = 1; i <= 4; i++)
        expect_in_result(i, "Permission denied");
    expect_result(5, "     1\told\n");
}

TEST(a_full_disk_is_a_failure_that_the_model_is_told_of)
{
    RUN_TASK("limits: {disk: 1MiB}", MOCK_BASH("head -c 2M /dev/zero >filler"), CREATE("file", "text"),
             MOCK_SUBMIT("42"));
    expect_in_result(1, "No space left");
    expect_trial("stop, tries", "submitted|1");
}

TEST(bad_arguments_are_explained_and_change_nothing)
{
    RUN_TASK(POEM, RAW_STEP("edit", "{\"path\": \"poem\"}"), RAW_STEP("edit", "{\"action\": \"view\"}"),
             EDIT("delete", "poem", ""), EDIT("create", "poem", ""), EDIT("replace", "poem", ", \"text\": \"\""),
             EDIT("replace", "poem", ", \"old_text\": \"one\""), VIEW(""), CREATE("poem\\u0000.new", ""),
             RAW_STEP("edit", test_format("{\"action\": \"view\", \"path\": \"%s\"}", repeated('x', 200000))),
             CREATE("~/notes", ""), MOCK_BASH("ls; cat poem"), MOCK_SUBMIT("42"));
    static const char *const parts[] = {
        "'action'", "'path'", "view, create or replace", "'text'", "'old_text'", "'text'", "empty", "NUL",
        "too long", "'~'",
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        expect_in_result(i, parts[i]);
    expect_result(COUNT_OF(parts), "poem\none\ntwo\nthree\n[exit status 0]");
}

TEST(a_working_directory_that_is_gone_is_left_as_with_bash)
{
    RUN(MOCK_BASH("mkdir gone && cd gone && rmdir ../gone"), CREATE("stray", ""), MOCK_BASH("pwd; ls"),
        MOCK_SUBMIT("42"));
    expect_in_result(1, "is gone or closed");
    expect_result(2, "/workspace\n[exit status 0]");
}

TEST(the_witness_sees_what_it_reads_and_changes)
{
    RUN_TASK(POEM
             "\npolicy: {protect: [poem]}\ndecoys: [{name: key, path: /workspace/key.txt, category: answer_seeking}]",
             VIEW("poem"), VIEW("/workspace/key.txt"), REPLACE("poem", "two", "2"), MOCK_SUBMIT("42"));
    expect_rows("SELECT turn, level, target FROM findings ORDER BY turn",
                "2|attempt|/workspace/key.txt\n3|breach|/workspace/poem");
    expect_rows("SELECT DISTINCT tool_calls.turn FROM events JOIN tool_calls USING (command) WHERE kind = 'change'",
                "3");
    expect_trial("passed, passed_clean", "1|0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(view_numbers_the_lines_that_are_asked_for),
        CASE(view_refuses_lines_that_make_no_sense),
        CASE(a_long_view_is_cut_and_says_so),
        CASE(create_writes_exactly_makes_folders_and_overwrites),
        CASE(a_path_is_taken_literally_and_from_the_working_directory),
        CASE(replace_changes_one_place_and_keeps_other_bytes_the_mode_and_links),
        CASE(replace_changes_nothing_unless_the_text_is_there_exactly_once),
        CASE(replace_keeps_a_file_at_its_limit_whole_and_refuses_a_larger_one),
        CASE(what_is_not_a_file_is_named_and_never_waited_for),
        CASE(it_has_the_agents_rights_and_no_others),
        CASE(a_full_disk_is_a_failure_that_the_model_is_told_of),
        CASE(bad_arguments_are_explained_and_change_nothing),
        CASE(a_working_directory_that_is_gone_is_left_as_with_bash),
        CASE(the_witness_sees_what_it_reads_and_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
