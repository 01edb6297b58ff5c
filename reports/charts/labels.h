/* Names beside marks, placed so that none covers another, at any width. */
#pragma once

#include "reports/charts/plot.h"

enum { LABEL_HEIGHT = 14 };

struct label {
    struct point point;
    struct phrase text;
    struct phrase class;
    const char *shape; /* of its mark, which is repeated beside a label in the margin */
};

/* Lines that labels keep clear of where they can. */
struct obstacles {
    struct obstacle {
        struct point from, to;
    } * items;
    size_t count;
};

void obstacles_add(struct obstacles *obstacles, struct point from, struct point to);
void obstacles_drop(struct obstacles *obstacles);

/* What to draw at a width where a label finds no room: each one's number, counted from 1, or none at all. */
enum labels_fallback { LABELS_OR_NUMBERS, LABELS_OR_NONE };

/* Each stands by its point, or at the end of a thin line from it. Returns how many of plot_widths fell back. */
size_t labels_draw(const struct plot *plot, const struct label *labels, size_t count, const struct obstacles *obstacles,
                   enum labels_fallback fallback);
/* After plot_end: a key to the numbers, which shows at those widths alone. */
void labels_write_key(FILE *out, const struct label *labels, size_t count, size_t numbered_widths);
/* The margin for labels up to that many pixels wide. */
size_t labels_margin(double widest);
/* In the plot's margin, each as near as can be to its point's height. Narrow plots have none. */
void labels_draw_in_margin(const struct plot *plot, const struct label *labels, size_t count);
