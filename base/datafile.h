/* Rows of JSON Lines or CSV, as people save them: in UTF-8, UTF-16 or UTF-32, with any line ending and empty rows; CSV
 * with commas, semicolons or tabs, and perhaps a title above its header. Every failure is -EINVAL, and its text starts
 * with "NAME:LINE: ". */
#pragma once

#include "base/json.h"

struct datafile;

/* Copies `name`, which is for messages, and `bytes`. `columns` is NULL, or ends with NULL: a CSV file's header is then
 * the first row that holds one of those. */
int datafile_open(const char *name, struct span bytes, const char *const *columns, struct datafile **out,
                  struct error *err);
void datafile_drop(struct datafile **file);

/* Returns 1 with a row, which lasts until the next, or 0 at the end. It is an object; from CSV, one of strings. */
int datafile_next(struct datafile *file, const json_t **row, struct error *err);
/* On which the latest row starts. */
unsigned datafile_line(const struct datafile *file);
/* Puts the name and that line in front of a failure. */
int datafile_blame(const struct datafile *file, struct error *err);

/* The row's member of that name, in any letter case and with blanks or hyphens for underscores. NULL if it is absent.
 */
const json_t *datafile_find(const json_t *row, const char *name);
/* The same, but also NULL if it is null or empty. */
const json_t *datafile_member(const json_t *row, const char *name);
/* A JSON number, or text that is one. Where commas do not part the cells, a comma may be the decimal mark; a file that
 * then has both marks is refused, since one of them may group thousands. This failure has no place in front. */
int datafile_number(struct datafile *file, const json_t *value, double *out, struct error *err);
/* A copy of a name, with its blanks folded. A no-break space would make two names of one, that look the same. */
NEVER_NULL char *datafile_name(struct span text);
/* Spreadsheets, R and pandas each have a word for an empty cell. `word` may be NULL. */
bool datafile_word_is_blank(const char *word);
