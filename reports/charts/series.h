/* How a group is told from the others: by a colour, a shape and a name, which are the same in every chart. */
#pragma once

#include "reports/charts/plot.h"

#define CIRCLE "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"
#define DIAMOND "M0-6L6 0 0 6-6 0z"

/* No chart draws more, save the one of releases. */
enum { MOST_SERIES = 40 };

struct series {
    const char *label; /* borrowed */
    bool scripted;
    size_t number;
};

struct series series_of(const struct figures *figures, const struct group *group);
/* The classes that give its colour to all within an element. */
struct phrase series_class(struct series series);
/* For a tooltip: its label, and whether it is scripted where that does not say so. The caller frees it. */
NEVER_NULL char *series_name(struct series series);
/* Appends a line "NAME: WORDS" to a tooltip. */
void series_add_line(struct buffer *tip, struct series series, const char *words);
/* Its name as it is shown, but a long one loses its provider, and then its middle. */
struct phrase series_short_name(struct series series);

const char *series_shape(struct series series);
/* Within an element of its class. */
void series_draw_mark(const struct plot *plot, struct series series, struct point point);
/* An item of a legend. */
void series_write_key(FILE *out, struct series series);
/* Says how many of `count` are not drawn, if that is more than MOST_SERIES. */
void note_series_left_out(struct notes *notes, size_t count);
