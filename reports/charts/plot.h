/* Draws on two axes, in SVG. A plot is as wide as its place on the page, and its text and marks keep their size:
 * places are percentages across, and pixels down. Functions take the axes' own values, and what lies off an axis
 * lands on its end. */
#pragma once

#include "reports/charts/estimate.h"
#include "reports/pages/links.h"

struct plot {
    FILE *out;
    struct axis x, y;
    double height; /* in pixels, within the axes */
    size_t margin; /* on the right, for the names of lines: see labels_margin */
};

struct point {
    double x, y;
};

/* Ticks and labels are laid out once for each range of widths, and charts.css shows the one that holds. */
enum { WIDTHS = 4, FIRST_WIDTH_WITH_MARGIN = 2 };
extern const struct width {
    const char *class;
    double least, most;
} plot_widths[WIDTHS];

double plot_percent(const struct plot *plot, double x);
double plot_pixel(const struct plot *plot, double y);

/* Draws the axes. The format gives its name for a screen reader. */
PRINTF_LIKE(2) void plot_begin(const struct plot *plot, const char *format, ...);
void plot_end(const struct plot *plot);

void plot_segment(const struct plot *plot, const char *class, struct point from, struct point to);
void plot_box(const struct plot *plot, const char *class, struct point corner, struct point opposite);
/* A line through the points, which breaks where one has NAN. A point with no neighbour is a dot. */
void plot_trace(const struct plot *plot, const char *class, const struct point *points, size_t count);
/* Sets the origin at a point, for what is drawn in pixels until plot_end_at. */
void plot_begin_at(const struct plot *plot, struct point point);
void plot_end_at(const struct plot *plot);
/* `shape` is a path around the origin. */
void plot_shape(const struct plot *plot, const char *class, const char *shape, struct point point);
/* The estimate's interval, if it has one, along one axis and at `other` on the other. */
void plot_interval_across(const struct plot *plot, const struct estimate *estimate, double other);
void plot_interval_upright(const struct plot *plot, const struct estimate *estimate, double other);

struct rows_link {
    enum page page;
    const struct group *group;
    const char *const *filters;
};

/* What is drawn until plot_end_tip has a tooltip, which is also its name for a screen reader. The first line is its
 * heading. `link` may be NULL. */
PRINTF_LIKE(4)
void plot_begin_tip(const struct plot *plot, const char *class, const struct rows_link *link, const char *format, ...);
void plot_end_tip(const struct plot *plot, const struct rows_link *link);
/* An unseen upright strip with a tooltip, which shows a line at `x` when it is pointed at. */
void plot_strip(const struct plot *plot, double x, double from, double to, const struct rows_link *link,
                const char *text);
