/* What every test includes. cmocka fails by longjmp, which skips `scoped`, so what must not outlive a failed test
 * belongs in a fixture or in the scratch folder. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails, showing the error's text, unless `call` succeeds. It expects a `struct error err` in scope. */
#define assert_ok(call)                             \
    do {                                            \
        if ((call) < 0)                             \
            FAIL("%s failed: %s", #call, err.text); \
    } while (0)

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
_Noreturn PRINTF_LIKE(3) void fail_at(const char *file, int line, const char *format, ...);
/* Skips the test and says why. Where $CI is set, it fails instead. */
_Noreturn PRINTF_LIKE(1) void skip_because(const char *format, ...);

/* Strings from the functions below last until the program ends. */
PRINTF_LIKE(1) char *test_format(const char *format, ...);
char *repeated(char byte, size_t count);
/* A path in this program's own temporary folder, which is removed when it ends. */
char *scratch_path(const char *name);
/* Writes a file there, with its folders, and returns its path. */
char *scratch_file(const char *name, const char *text);
char *test_read_file(const char *path);
/* A path in the outside data, which lies beside the checkout in ../shared/data. Skips the test if it is absent. */
char *outside_data_path(const char *name);
/* The rows of a query on a SQLite file: cells joined by '|', rows by newlines, NULL as "NULL". */
PRINTF_LIKE(2) char *test_query(const char *database, const char *format, ...);
