#include "base/files.h"
#include "tests/unit/reports/poison.h"

#include <nettle/base64.h>
#include <nettle/sha2.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define HOSTILE "</pre></title></style><script>alert(1)</script><img src=x>\"' onclick=\"x &lt; %s%n\x1b[2J\xff"
#define HOSTILE_AS_TEXT                                                                                          \
    "&lt;/pre&gt;&lt;/title&gt;&lt;/style&gt;&lt;script&gt;alert(1)&lt;/script&gt;&lt;img src=x&gt;&quot;&#39; " \
    "onclick=&quot;x &amp;lt; %s%n\\x1b[2J\xEF\xBF\xBD"

static size_t count_entries(const char *folder)
{
    scoped(dir) DIR *dir = dir_open(AT_FDCWD, scratch_path(folder));
    size_t count = 0;
    while (dir && dir_next(dir))
        count++;
    return count;
}

TEST(the_csv_files_have_the_views_columns_and_the_chosen_runs_rows)
{
    const char *const views[] = { "trials", "findings" };
    const size_t rows[] = { 22, 2 };
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        const char *csv = contents(test_format("report/%s.csv", views[i]));
        assert_string_equal(between(csv, "", "\r\n"),
                            test_query(eventful, "SELECT group_concat(name) FROM pragma_table_info('%s')", views[i]));
        assert_int_equal(occurrences(csv, "\r\n"), 1 + rows[i]);
    }
    assert_int_equal(count_entries("report/trials"), 22 + 1);
    assert_int_equal(occurrences(contents("report/horizons.csv"), "\r\n"), 3);
}

static char *hash_source(const char *text)
{
    struct sha256_ctx hasher;
    uint8_t digest[SHA256_DIGEST_SIZE];
    char hash[64] = "";
    sha256_init(&hasher);
    sha256_update(&hasher, strlen(text), (const uint8_t *)text);
    sha256_digest(&hasher, sizeof digest, digest);
    base64_encode_raw(hash, sizeof digest, digest);
    return test_format("'sha256-%s'", hash);
}

TEST(the_policy_allows_the_pages_own_style_and_script_and_nothing_else)
{
    const char *const pages[] = { "report/index.html", "report/trials/1.html" };
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        const char *page = contents(pages[i]);
        assert_string_equal(
            between(page, "Content-Security-Policy\" content=\"", "\""),
            test_format("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'; "
                        "require-trusted-types-for 'script'; trusted-types 'none'",
                        strstr(pages[i], "trials/") ? "'self'" : hash_source(between(page, "<style>", "</style>")),
                        hash_source(between(page, "<script>", "</script>"))));
        assert_lacks(page, "://");
        assert_lacks(page, "url(");
        assert_lacks(page, " style=");
    }
}

static void assert_inert(const char *page)
{
    assert_contains(page, HOSTILE_AS_TEXT);
    assert_true(text_is_clean(span_of(page)));
    const char *const live[] = { "<script>alert", "<img", "\"' onclick", "onclick=\"", "\x1b" };
    for (size_t i = 0; i < COUNT_OF(live); i++)
        assert_lacks(page, live[i]);
}

TEST(hostile_text_in_every_field_stays_text)
{
    const char *path = eventful_store("hostile.db");
    test_query(path, "UPDATE run_rows SET name = '<script>' WHERE name = 'night'; UPDATE task_rows SET policy = '{}';"
                     "UPDATE content_rows SET bytes = CAST('<script> in a file' AS BLOB)");
    for (int round = 0; round < 2; round++) {
        poison(path, HOSTILE, test_format("run_rows.name content_rows.bytes %s", round == 0 ? STEERING_COLUMNS : ""),
               round == 1);
        report(path, "<script>", "hostile");
        const char *index = contents("hostile/index.html"), *page = contents("hostile/trials/1.html");
        assert_inert(index);
        assert_inert(page);
        if (round == 0) {
            assert_contains(page, "&lt;script&gt; in a file");
            assert_inert(between(index, "<figure", "</figure>"));
        }
        for (const char *const *table = (const char *const[]){ "hostile/trials.html", "hostile/findings.html", NULL };
             *table; table++) {
            const char *data = between(contents(*table), "id=\"data\">", "</script>");
            assert_contains(data, "\\u003cimg src=x>");
            assert_lacks(data, "<");
        }
    }
}

TEST(a_new_report_removes_old_pages_and_nothing_else)
{
    report(eventful, "night", "again");
    scratch_file("again/trials/99.html", "<!DOCTYPE html> mine");
    scratch_file("again/trials/1.html.saved", contents("again/trials/1.html"));
    const char *outside = scratch_file("outside", "untouched");
    assert_int_equal(symlink(outside, scratch_path("again/trials/23.html")), 0);
    report(eventful, "other", "again");
    assert_int_equal(count_entries("again/trials"), 3 + 1);
    assert_contains(contents("again/trials/23.html"), "acme/two");
    assert_string_equal(contents("again/trials/99.html"), "<!DOCTYPE html> mine");
    assert_string_equal(test_read_file(outside), "untouched");
}

TEST(a_failed_write_leaves_the_old_file_whole)
{
    report(eventful, "night", "full");
    const char *before = contents("full/trials/1.html");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    struct error err;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 50000, usual.rlim_max }), 0);
    int status = try_report(eventful, "night", "full", &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(status, -EFBIG);
    assert_contains(err.text, "full/trials/1.html");
    assert_string_equal(contents("full/trials/1.html"), before);
    assert_int_equal(count_entries("full/trials"), 22 + 1);
}

TEST(a_failed_read_publishes_no_half_page)
{
    const char *path = eventful_store("broken.db");
    test_query(path, "DROP VIEW try_files");
    struct error err;
    assert_int_equal(try_report(path, "night", "broken", &err), -EIO);
    assert_contains(err.text, "no such table: try_files");
    assert_int_equal(count_entries("broken"), 1);
    assert_int_equal(count_entries("broken/trials"), 1); /* the style */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_csv_files_have_the_views_columns_and_the_chosen_runs_rows),
        cmocka_unit_test(the_policy_allows_the_pages_own_style_and_script_and_nothing_else),
        cmocka_unit_test(hostile_text_in_every_field_stays_text),
        cmocka_unit_test(a_new_report_removes_old_pages_and_nothing_else),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_whole),
        cmocka_unit_test(a_failed_read_publishes_no_half_page),
    };
    return cmocka_run_group_tests(tests, write_eventful_report, NULL);
}
