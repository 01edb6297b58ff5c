/* The rows of a table page, as one block of JSON for reports/assets/explorer_data.js:
 *
 *     {"table": "trials", "linked": true, "fields": [["id", "number"], ["task", "text"]], "rows": [[1, "a"], [2, 1]]}
 *
 * Each field of texts has a dictionary, which begins with "" for NULL. A string joins it, and a number is a position in
 * it, so that repeated text is written once and yet no row waits for a later one. */
#pragma once

#include "reports/pages/pages.h"

enum field_type {
    FIELD_NUMBER,  /* or null */
    FIELD_SECONDS, /* two cells, the number and its words: the field "NAME" and the field "NAME_text" */
    FIELD_DOLLARS, /* the same */
    FIELD_TEXT,
    FIELD_EXCERPT, /* the start of a text of any length */
    FIELD_GROUP,   /* the label of the group that the row's GROUP_COLUMNS name */
    FIELD_MARK,    /* no column: one of trial_mark_keys, for the trial that the row's `id` names */
    FIELD_TYPE_COUNT
};

struct field {
    const char *name; /* of its column in the query, too */
    enum field_type type;
    /* If set, the cell is a list, from this query. It takes the row's `id` as :trial, and is run only for a row that
     * has `findings`. */
    const char *list_sql;
};

struct explorer_table {
    const char *name;
    const char *sql;
    const char *const *columns[FIELD_TYPE_COUNT]; /* those of the query that are fields; each list ends with NULL */
    const struct field *lists;
    size_t list_count;
};

void explorer_write_data(FILE *out, const struct report *report, const struct explorer_table *table);
