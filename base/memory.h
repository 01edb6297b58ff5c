/* Allocation and scope cleanup. Running out of memory ends the process, since a half-recorded trial is worse than
 * none; every size that a user or an agent controls has a cap instead. */
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `scoped(T) ... name = ...;` calls T_drop(&name) when the variable leaves its scope. */
#define scoped(type) __attribute__((cleanup(type##_drop)))

static inline void heap_drop(void *pointer)
{
    free(*(void **)pointer);
}

/* Takes a pointer out of a scoped variable. */
#define MOVE(pointer)                           \
    __extension__({                             \
        __typeof__(pointer) moved_ = (pointer); \
        (pointer) = NULL;                       \
        moved_;                                 \
    })

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *must_have(void *allocation);
NEVER_NULL void *must_calloc(size_t count, size_t size);
NEVER_NULL void *must_realloc(void *old, size_t count, size_t size);
NEVER_NULL char *must_memdup(const void *bytes, size_t length); /* adds a NUL */
NEVER_NULL PRINTF_LIKE(1) char *must_format(const char *format, ...);
NEVER_NULL char *must_vformat(const char *format, va_list arguments);
char *must_strdup(const char *text); /* NULL stays NULL */

/* Returns `items` with room for a zeroed element at index `count`. The capacity is implied by the count, so the
 * array must start as NULL and grow only through here. */
NEVER_NULL void *array_grow(void *items, size_t count, size_t size);

/* Appends a zeroed element to a heap array and yields its address. */
#define ARRAY_PUSH(items, count) ((items) = array_grow(items, count, sizeof *(items)), &(items)[(count)++])
