/* Groups' figures for a terminal: an aligned table that fits 100 columns, with notes below it. */
#pragma once

#include "reports/figures.h"

struct sheet {
    const char *title;   /* for a sheet that follows another; or NULL */
    size_t column_count; /* 0 for a title or notes alone */
    char **cells;
    size_t cell_count;
    struct buffer notes;
};

/* Cells fill each row from the left, and the first row is the heading. Long cells of the first column are folded. */
void sheet_add(struct sheet *sheet, const char *const *cells);
/* Adds a paragraph below the table, under its title if it has one. A note that starts with a space is indented. */
void sheet_note(struct sheet *sheet, const char *title, const struct notes *notes);
/* Adds `legends`, which end with NULL, and explains the groups' labels. */
void sheet_note_legend(struct sheet *sheet, const struct figures *figures, const char *const *legends);
int sheet_write(const struct sheet *sheet, FILE *out, struct error *err);
void sheet_drop(struct sheet *sheet);
