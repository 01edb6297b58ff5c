/* JSON messages, one to a line. */
#pragma once

#include "base/json.h"

enum { LONGEST_LINE = 4 << 20, DEEPEST_MESSAGE = 64 };

/* Starts zeroed. */
struct line_reader {
    struct buffer unread;
    size_t searched;  /* of those bytes, for the end of a line */
    bool is_skipping; /* the rest of a line that was too long */
};

/* Reads once. Returns false at the end of the input, which ends a last line too. */
bool line_reader_fill(struct line_reader *reader, int fd);
/* Returns 1 with a message, or 0 if no line is whole. A line that fails is passed over, as a blank one is. */
int line_reader_next(struct line_reader *reader, size_t longest, json_t **out, struct error *err);
void line_reader_drop(struct line_reader *reader);

/* Returns false if the reader is gone, or takes nothing for a while after an interruption. */
bool line_send(int fd, const json_t *message);
/* Returns a descriptor for standard output, and sends whatever else is printed to standard error. */
int line_take_output(struct error *err);

NEVER_NULL json_t *json_base64(struct span bytes);
/* Appends the bytes. Returns false if `text` is not base64. */
bool base64_read(struct span text, struct buffer *out);
