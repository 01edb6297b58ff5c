/* For the tests of `picket regrade`. It gets no key, and no server. */
#pragma once

#include "tests/e2e/trials.h"

#define HEADER \
    "trial,task,model,epoch,result,old_score,score,old_passed,passed,old_passed_clean,passed_clean,reason,agent\r\n"
#define REGRADE_WITH(...) PICKET("regrade", "latest", "--suite", "suite", "--format", "csv", __VA_ARGS__)
#define REGRADE() REGRADE_WITH("--jobs", "2")

#define EVERYTHING "SELECT * FROM runs; SELECT * FROM task_rows; SELECT * FROM try_rows; SELECT * FROM past_grades"

/* As new_suite, but the store stays. */
static inline void mend_suite(const char *tasks)
{
    scratch_file(SUITE_FILE, test_format("defaults: {prompt: Do it.}\ntasks:\n%s", tasks));
}

static inline void run_suite(const char *tasks, int status)
{
    new_suite(tasks);
    assert_status(RUN(SCRIPT), status);
}

/* Returns the rows of the list, without what all of them share. */
static inline const char *rows_of(struct ended ended, int status)
{
    static const char *const left_out[] = { HEADER, "suite/", "scripted/reference,1,", ",builtin\r", "\r" };
    assert_status(ended, status);
    assert_true(text_starts_with(ended.out, HEADER));
    char *rows = test_format("%s", ended.out);
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        for (char *at; (at = strstr(rows, left_out[i]));)
            memmove(at, at + strlen(left_out[i]), strlen(at + strlen(left_out[i])) + 1);
    return rows;
}

#define assert_listed(ended, status, rows) assert_string_equal(rows_of(ended, status), rows)
