/* The fields of a message: integers as 8 little-endian bytes, and strings as a length, any bytes and a NUL. */
#pragma once

#include "base/file_set.h"

void wire_put_int(struct buffer *out, int64_t value);
void wire_put_span(struct buffer *out, struct span bytes);
void wire_put_text(struct buffer *out, const char *text);
void wire_put_list(struct buffer *out, const char *const *texts, size_t count);
/* All of an entry but a regular file's contents. */
void wire_put_entry(struct buffer *out, const struct file_entry *entry);
void wire_put_error(struct buffer *out, const struct error *err);

/* A field that is missing or out of range reads as the lowest value or as empty, and sets `failed`. */
struct wire {
    struct span rest;
    bool failed;
};

int64_t wire_get_int(struct wire *wire, int64_t lowest, int64_t highest);
/* Strings are borrowed from the message. */
struct span wire_get_span(struct wire *wire);
const char *wire_get_text(struct wire *wire);
/* Ends with NULL. The caller frees the array. */
NEVER_NULL const char **wire_get_list(struct wire *wire);
/* Its path and data are borrowed too. */
struct file_entry wire_get_entry(struct wire *wire);
/* Returns the error's status. */
int wire_get_error(struct wire *wire, struct error *err);
/* Fails with -EPROTO unless the whole message was read, and was sound. */
int wire_finish(const struct wire *wire, struct error *err);
