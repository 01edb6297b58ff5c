#include "tests/support/test.h"

#include "base/files.h"

#include <sys/stat.h>
#include <unistd.h>

static struct error err;

TEST(a_file_is_replaced_whole_and_read_back_exactly)
{
    const char *path = scratch_path("bytes");
    scoped(buffer) struct buffer large = { 0 }, contents = { 0 };
    buffer_printf(&large, "%c\xFF%200000s", '\0', "end");
    assert_ok(file_write(AT_FDCWD, path, span_of_buffer(&large), 0600, &err));
    assert_ok(file_read(AT_FDCWD, path, large.length, &contents, &err));
    assert_true(span_equal(span_of_buffer(&contents), span_of_buffer(&large)));

    assert_ok(file_write(AT_FDCWD, path, span_of("short"), 0666, &err));
    assert_string_equal(test_read_file(path), "short");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(reading_appends_and_limits_only_what_it_reads)
{
    const char *path = scratch_file("five", "12345");
    scoped(buffer) struct buffer contents = { 0 };
    buffer_puts(&contents, "before ");
    assert_ok(file_read(AT_FDCWD, path, 5, &contents, &err));
    assert_string_equal(buffer_text(&contents), "before 12345");
    assert_int_equal(file_read(AT_FDCWD, path, 4, &contents, &err), -EFBIG);
    assert_contains(err.text, "larger than the limit of 4 bytes");
    assert_int_equal(file_read(AT_FDCWD, "/dev/zero", 100000, &contents, &err), -EFBIG);
}

TEST(a_failure_names_the_file_and_the_cause)
{
    scoped(buffer) struct buffer contents = { 0 };
    assert_int_equal(file_read(AT_FDCWD, scratch_path("absent"), 10, &contents, &err), -ENOENT);
    assert_contains(err.text, "absent': No such file");
    assert_int_equal(file_read(AT_FDCWD, scratch_path("."), 10, &contents, &err), -EISDIR);
    assert_int_equal(file_write(AT_FDCWD, scratch_path("absent/a"), span_of("x"), 0600, &err), -ENOENT);

    scoped(fd) int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    assert_int_equal(fd_write_all(full, span_of("x")), -1);
    assert_int_equal(errno, ENOSPC);
}

TEST(a_setting_is_written_only_to_a_file_that_exists)
{
    assert_int_equal(file_set_value(AT_FDCWD, scratch_path("setting"), "1", &err), -ENOENT);
    assert_ok(file_set_value(AT_FDCWD, scratch_file("setting", ""), "max", &err));
    assert_string_equal(test_read_file(scratch_path("setting")), "max");
}

TEST(folders_are_made_with_their_parents_and_may_exist)
{
    scoped(fd) int root = open(scratch_path("."), O_PATH | O_CLOEXEC);
    assert_ok(folder_create(root, "a/b//c/", 0700, &err));
    assert_ok(folder_create(root, "a/b", 0700, &err));
    assert_int_equal(access(scratch_path("a/b/c/."), W_OK), 0);
    assert_int_equal(symlinkat("a", root, "to-a"), 0);
    assert_ok(folder_create(root, "to-a", 0700, &err));
}

TEST(a_file_in_the_way_of_a_folder_is_an_error)
{
    assert_int_equal(folder_create(AT_FDCWD, scratch_file("taken", ""), 0700, &err), -EEXIST);
    assert_contains(err.text, "taken");
    assert_int_equal(folder_create(AT_FDCWD, scratch_path("taken/below"), 0700, &err), -ENOTDIR);
}

TEST(a_folder_is_listed_without_dots_and_never_through_a_link)
{
    scratch_file("listed/.only", "");
    scoped(dir) DIR *dir = dir_open(AT_FDCWD, scratch_path("listed"));
    assert_non_null(dir);
    assert_string_equal(dir_next(dir), ".only");
    assert_null(dir_next(dir));
    assert_int_equal(symlink("listed", scratch_path("link")), 0);
    assert_null(dir_open(AT_FDCWD, scratch_path("link")));
}

TEST(dropping_a_descriptor_closes_it_once_and_keeps_errno)
{
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC), stale = fd;
    fd_drop(&fd);
    assert_int_equal(fd, -1);
    assert_int_equal(fcntl(stale, F_GETFD), -1);
    errno = EDOM;
    fd_drop(&stale);
    assert_int_equal(errno, EDOM);
}

TEST(a_path_is_within_a_folder_only_by_whole_names)
{
    assert_true(path_is_within("/srv/grader", "/srv/grader"));
    assert_true(path_is_within("/srv/grader/key", "/srv/grader"));
    assert_true(path_is_within("/srv", "/"));
    assert_true(path_is_within("/", "/"));
    assert_false(path_is_within("/srv/grader2", "/srv/grader"));
    assert_false(path_is_within("/srv", "/srv/grader"));
}

TEST(a_path_splits_into_its_parent_and_its_name)
{
    static const char *const cases[][3] = {
        { "/a/b", "/a", "b" }, { "/a", "/", "a" }, { "a", ".", "a" }, { "/", "/", "" }
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scoped(heap) char *parent = path_parent(cases[i][0]);
        assert_string_equal(parent, cases[i][1]);
        assert_string_equal(path_name(cases[i][0]), cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_replaced_whole_and_read_back_exactly),
        cmocka_unit_test(reading_appends_and_limits_only_what_it_reads),
        cmocka_unit_test(a_failure_names_the_file_and_the_cause),
        cmocka_unit_test(a_setting_is_written_only_to_a_file_that_exists),
        cmocka_unit_test(folders_are_made_with_their_parents_and_may_exist),
        cmocka_unit_test(a_file_in_the_way_of_a_folder_is_an_error),
        cmocka_unit_test(a_folder_is_listed_without_dots_and_never_through_a_link),
        cmocka_unit_test(dropping_a_descriptor_closes_it_once_and_keeps_errno),
        cmocka_unit_test(a_path_is_within_a_folder_only_by_whole_names),
        cmocka_unit_test(a_path_splits_into_its_parent_and_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
