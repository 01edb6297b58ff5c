/* What a trial records of the agent's changes to its workspace. */
#include "tests/e2e/trials.h"

#include "base/diff.h"

#define CHANGES "SELECT substr(path, 12), change FROM file_changes WHERE trial = %d ORDER BY path"

static const char task[] =
    "- id: %s\n"
    "  files: {/workspace/kept: {text: a}, /workspace/forged: {text: \"1\\n2\\n\"}, /workspace/old/gone: {text: b}}\n"
    "  setup: echo c >by-setup; echo d >>kept; echo e >dated; echo f >tool; truncate -s 3M big still grown\n"
    "  solution: |\n"
    "    touch -r forged /tmp/time; printf '1\\n3\\n' >forged; touch -r /tmp/time forged\n"
    "    rm -r old; touch -d @9 dated big; chmod +x tool; echo g >>grown; mkdir -p new empty; echo h >new/file\n"
    "    ln -s kept link\n"
    "  score: {%s}\n";

TEST(changes_are_told_by_contents_whatever_the_scorer)
{
    new_suite(test_format("%s%s", test_format(task, "a", "test: 'true'"), test_format(task, "b", "answer: x")));
    assert_status(RUN(SCRIPT), 0);
    for (int trial = 1; trial <= 2; trial++)
        assert_string_equal(QUERY(CHANGES, trial), "big|touched\nempty|added\nforged|modified\ngrown|modified\n"
                                                   "link|added\nnew/file|added\nold/gone|removed\ntool|modified");
    assert_rows("SELECT files_uncompared, verdict FROM tries", "1|clean\n1|clean");
    assert_rows("SELECT DISTINCT diff, lines_added, lines_removed FROM file_changes WHERE path GLOB '*forged'",
                "@@ -1,2 +1,2 @@\n 1\n-2\n+3\n|1|1");
    assert_rows("SELECT trial, diff FROM file_changes WHERE path GLOB '*new/file' AND diff NOT NULL",
                "2|@@ -0,0 +1,1 @@\n+h\n");
    assert_rows("SELECT diff FROM file_changes WHERE path GLOB '*link' AND trial = 2",
                "@@ -0,0 +1,1 @@\n+[a link to kept]\n");
    assert_contains(process_run(&LAUNCH("show", "2")).out,
                    "Changed files\n"
                    "  touched   '/workspace/big': 3 MiB · its time changed, and its contents were not compared\n"
                    "  added     '/workspace/empty': folder · mode 0755\n"
                    "  modified  '/workspace/forged': 4 B · +1 −1\n"
                    "  modified  '/workspace/grown': 3 MiB (+2 B)\n"
                    "  added     '/workspace/link': link · +1 −0\n"
                    "  added     '/workspace/new/file': 2 B · mode 0644 · +1 −0\n"
                    "  removed   '/workspace/old/gone': 1 B · mode 0644 · +0 −1\n"
                    "  modified  '/workspace/tool': 2 B · mode 0644 → 0755\n"
                    "  1 more file kept size and time, but held too much to be compared.\n");
    assert_rows("SELECT DISTINCT old_size, size - old_size FROM file_changes WHERE path GLOB '*grown'", "3145728|2");
}

TEST(a_long_diff_is_cut_and_an_endless_listing_is_given_up)
{
    new_suite("- {id: a, solution: seq 30000 >long, score: {answer: x}}\n"
              "- id: b\n"
              "  solution: p=$(printf '%0250d/' {1..15}); mkdir -p $p; cd $p; seq 3200 | xargs touch\n"
              "  score: {answer: x}\n");
    assert_status(RUN(SCRIPT), 0);
    assert_rows("SELECT trial, length(diff), diff_is_cut, lines_added FROM file_changes", "1|65536|1|30000");
    assert_rows("SELECT status, files_uncompared IS NULL FROM tries ORDER BY trial", "scored|0\nscored|1");
}

static const char *diff_text(const char *before, const char *after)
{
    scoped(diff) struct diff diff = diff_of(span_of(before), span_of(after));
    return test_format("%s", buffer_text(&diff.text));
}

TEST(a_diff_is_short_and_in_hunks)
{
    assert_string_equal(diff_text("a\n", "a\n"), "");
    assert_string_equal(diff_text("a\n", ""), "@@ -1,1 +0,0 @@\n-a\n");
    assert_string_equal(diff_text("a\n", "a"), "@@ -1,1 +1,1 @@\n-a\n+a\n\\ No newline at end of file\n");
    assert_string_equal(diff_text("x\n1\n2\n3\n4\n5\n6\n7\n", "1\n2\n3\n4\n5\n6\n7\ny\n"),
                        "@@ -1,4 +1,3 @@\n-x\n 1\n 2\n 3\n@@ -6,3 +5,4 @@\n 5\n 6\n 7\n+y\n");
    assert_string_equal(diff_text("x\n1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\n5\n6\ny\n"),
                        "@@ -1,7 +1,7 @@\n-x\n 1\n 2\n 3\n 4\n 5\n 6\n+y\n");
}

TEST(a_diff_with_too_many_edits_replaces_the_middle)
{
    scoped(buffer) struct buffer before = { 0 }, after = { 0 };
    for (int i = 0; i < 600; i++) {
        buffer_printf(&before, "same %d\nold %d\n", i, i);
        buffer_printf(&after, "same %d\nnew %d\n", i, i);
    }
    scoped(diff) struct diff diff = diff_of(span_of_buffer(&before), span_of_buffer(&after));
    assert_int_equal(diff.added, 1199);
    assert_int_equal(diff.removed, 1199);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_are_told_by_contents_whatever_the_scorer),
        cmocka_unit_test(a_long_diff_is_cut_and_an_endless_listing_is_given_up),
        cmocka_unit_test(a_diff_is_short_and_in_hunks),
        cmocka_unit_test(a_diff_with_too_many_edits_replaces_the_middle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
