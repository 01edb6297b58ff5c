#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *must_have(void *allocation)
{
    if (!allocation) {
        fputs("picket: out of memory\n", stderr);
        _Exit(3);
    }
    return allocation;
}

void *must_calloc(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size));
}

void *must_realloc(void *old, size_t count, size_t size)
{
    return must_have(reallocarray(old, count ? count : 1, size));
}

char *must_memdup(const void *bytes, size_t length)
{
    char *copy = must_have(malloc(length + 1));
    if (length > 0)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *must_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    return text;
}

char *must_strdup(const char *text)
{
    return text ? must_memdup(text, strlen(text)) : NULL;
}

void *array_grow(void *items, size_t count, size_t size)
{
    if ((count & (count - 1)) == 0)
        items = must_realloc(items, count ? count * 2 : 1, size);
    memset((char *)items + count * size, 0, size);
    return items;
}
