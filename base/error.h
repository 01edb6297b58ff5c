/* Errors carry context: a function returns a negative errno and fills the caller's `struct error`.
 * Only the top level prints. */
#pragma once

#include <errno.h>

struct error {
    int code;
    char text[1024]; /* fixed, so that reporting never allocates */
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

PRINTF_LIKE(3) void error_describe(struct error *err, int code, const char *format, ...);
PRINTF_LIKE(2) void error_describe_errno(struct error *err, const char *format, ...);
PRINTF_LIKE(2) void error_prefix(struct error *err, const char *format, ...);

/* Inline, so that compilers and analysers can see that a failure is negative. */
static inline int error_status(const struct error *err)
{
    int status = -err->code;
    return status < 0 ? status : -EIO;
}

/* A failure in our own words. */
#define error_set(err, code, ...) (error_describe(err, code, __VA_ARGS__), error_status(err))
/* A failed system call: names the act and its object, and appends errno's text. */
#define error_errno(err, ...) (error_describe_errno(err, __VA_ARGS__), error_status(err))
/* Puts the caller's purpose in front of a failure from below. */
#define error_wrap(err, ...) (error_prefix(err, __VA_ARGS__), error_status(err))
