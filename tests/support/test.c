#include "tests/support/test.h"

#include "base/files.h"

#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *keep(char *text)
{
    static char **kept;
    static size_t kept_count;
    return *ARRAY_PUSH(kept, kept_count) = text;
}

#define FORMAT_ARGUMENTS(text, format)                    \
    va_list arguments;                                    \
    va_start(arguments, format);                          \
    char *(text) = keep(must_vformat(format, arguments)); \
    va_end(arguments)

char *test_format(const char *format, ...)
{
    FORMAT_ARGUMENTS(text, format);
    return text;
}

char *repeated(char byte, size_t count)
{
    return memset(test_format("%*s", (int)count, ""), byte, count);
}

void fail_at(const char *file, int line, const char *format, ...)
{
    FORMAT_ARGUMENTS(text, format);
    fprintf(stderr, "%s\n", text);
    _fail(file, line);
    abort();
}

void skip_because(const char *format, ...)
{
    FORMAT_ARGUMENTS(reason, format);
    if (getenv("CI"))
        FAIL("CI allows no skip, but %s", reason);
    printf("Skipped because %s\n", reason);
    skip();
    abort();
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (!text || (strstr(text, part) != NULL) != wanted)
        fail_at(file, line, "expected %s\"%s\" in:\n%.4000s", wanted ? "" : "no ", part, text ? text : "(NULL)");
}

static char scratch[] = "/tmp/picket-test-XXXXXX";
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *scratch_path(const char *name)
{
    if (!scratch_owner) {
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    return test_format("%s/%s", scratch, name);
}

char *scratch_file(const char *name, const char *text)
{
    char *path = scratch_path(name);
    struct error err;
    assert_ok(folder_create(AT_FDCWD, keep(path_parent(path)), 0755, &err));
    assert_ok(file_write(AT_FDCWD, path, span_of(text), 0644, &err));
    return path;
}

char *test_read_file(const char *path)
{
    struct buffer contents = { 0 };
    struct error err;
    assert_ok(file_read(AT_FDCWD, path, 1 << 28, &contents, &err));
    return keep(buffer_release(&contents));
}

char *outside_data_path(const char *name)
{
    char *path = test_format(PICKET_SOURCE_DIR "/../shared/data/%s", name);
    if (access(path, R_OK) < 0)
        skip_because("the outside data %s is absent", path);
    return path;
}

static int add_row(void *rows, int count, char **cells, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        buffer_printf(rows, "%s%c", cells[i] ? cells[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

char *test_query(const char *database, const char *format, ...)
{
    FORMAT_ARGUMENTS(sql, format);
    sqlite3 *connection = NULL;
    struct buffer rows = { 0 };
    if (sqlite3_open_v2(database, &connection, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(connection, 10000) != SQLITE_OK ||
        sqlite3_exec(connection, sql, add_row, &rows, NULL) != SQLITE_OK)
        FAIL("%s: %s\n%s", database, sqlite3_errmsg(connection), sql);
    sqlite3_close(connection);
    buffer_resize(&rows, rows.length > 0 ? rows.length - 1 : 0);
    return keep(buffer_release(&rows));
}
