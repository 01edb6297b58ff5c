/* Pages on which whatever came from a model, a task or a server stays text. */
#pragma once

#include "base/text.h"

#include <stdio.h>

/* Writes markup. Every %s is escaped, for an element or a quoted attribute, so only the format can hold a tag.
 * The other conversions are %lld, %zu, %f with any precision, and %%. */
PRINTF_LIKE(2) void html(FILE *out, const char *format, ...);
void html_text(FILE *out, struct span text);
/* Text with its lines and spaces kept. */
void html_block(FILE *out, const char *class, struct span text);

/* `columns` ends with NULL. */
void html_begin_table(FILE *out, const char *const *columns);
void html_end_table(FILE *out);

#define COLUMNS(...) ((const char *const[]){ __VA_ARGS__, NULL })
