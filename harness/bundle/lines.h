/* A table's row as a line of JSON, exactly: an object without the cells that are NULL, with blobs in base64. */
#pragma once

#include "harness/bundle/layout.h"

enum { LONGEST_LINE = 256 << 20 };

/* Appends the current row of the table's `select`, and a newline. */
int line_write(struct buffer *out, const struct stored_table *table, sqlite3_stmt *row, struct error *err);
/* Adds the row with the table's `insert`. A fault of the line's is -EINVAL. */
int line_load(struct span line, const struct stored_table *table, sqlite3_stmt *insert, struct error *err);

/* Parses an object without repairs. It first refuses one of more than `most_values`, which would fill the memory. */
struct json_t;
int object_parse(struct span text, size_t most_values, struct json_t **out, struct error *err);
