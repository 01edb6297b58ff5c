/* A growing run of bytes. It may hold NULs, and is always followed by one. `{ 0 }` is the empty buffer. */
#pragma once

#include "base/memory.h"

struct buffer {
    char *data; /* NULL until something is added; see buffer_text */
    size_t length;
    size_t capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char byte);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* Returns room for `length` more bytes. Say how many were filled with buffer_resize. */
NEVER_NULL char *buffer_reserve(struct buffer *buffer, size_t length);
/* Shortens the buffer, or extends it over reserved bytes. */
void buffer_resize(struct buffer *buffer, size_t length);
/* Removes the first `length` bytes. */
void buffer_consume(struct buffer *buffer, size_t length);

NEVER_NULL const char *buffer_text(const struct buffer *buffer);
/* Hands the bytes to the caller, who frees them, and leaves the buffer empty. */
NEVER_NULL char *buffer_release(struct buffer *buffer);
void buffer_drop(struct buffer *buffer);
