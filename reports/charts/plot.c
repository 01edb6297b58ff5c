#include "reports/charts/plot.h"

#include <math.h>

/* charts.css has the same widths. */
const struct width plot_widths[WIDTHS] = {
    { "w-tiny", 240, 310 },
    { "w-small", 310, 500 },
    { "w-medium", 500, 860 },
    { "w-large", 860, 1200 },
};

static double place_on(const struct axis *axis, double value)
{
    return fmin(fmax(axis_place(axis, value), 0), 1);
}

double plot_percent(const struct plot *plot, double x)
{
    return 100 * place_on(&plot->x, x);
}

double plot_pixel(const struct plot *plot, double y)
{
    return plot->height * (1 - place_on(&plot->y, y));
}

static void draw_ticks_across(const struct plot *plot, const struct width *width)
{
    double pixels = width->least - (double)(width >= plot_widths + FIRST_WIDTH_WITH_MARGIN ? plot->margin : 0);
    struct ticks ticks = axis_ticks(&plot->x, pixels, false);
    html(plot->out, "<g class=\"%s middle\">", width->class);
    for (const struct tick *tick = ticks.items; tick < ticks.items + ticks.count; tick++) {
        double x = plot_percent(plot, tick->value);
        /* A long label at the right end would leave the card. */
        bool overhangs = label_width(tick->label.text) / 2 > 22 + pixels * (1 - x / 100);
        html(plot->out, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%.0f\" y2=\"%.0f\"/>", x, x, plot->height,
             plot->height + 5);
        html(plot->out,
             overhangs ? "<text x=\"%.2f%%\" y=\"%.0f\" dx=\"22\" class=\"end\">%s</text>"
                       : "<text x=\"%.2f%%\" y=\"%.0f\">%s</text>",
             x, plot->height + 19, tick->label.text);
    }
    html(plot->out, "</g>\n");
}

static void draw_axes(const struct plot *plot)
{
    FILE *out = plot->out;
    struct ticks ticks = axis_ticks(&plot->y, plot->height, true);
    html(out, "<g class=\"axes\" aria-hidden=\"true\"><g class=\"rules end\">");
    for (const struct tick *tick = ticks.items; tick < ticks.items + ticks.count; tick++) {
        double y = plot_pixel(plot, tick->value);
        html(out, "<line x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/><text x=\"-8\" y=\"%.1f\">%s</text>", y, y, y + 4,
             tick->label.text);
    }
    html(out, "</g>\n<line x2=\"100%%\" y1=\"%.0f\" y2=\"%.0f\"/>\n", plot->height, plot->height);
    for (size_t i = 0; i < WIDTHS; i++)
        draw_ticks_across(plot, &plot_widths[i]);
    if (plot->x.title)
        html(out, "<text class=\"middle\" x=\"50%%\" y=\"%.0f\">%s</text>", plot->height + 38, plot->x.title);
    if (plot->y.title)
        html(out, "<text x=\"-46\" y=\"-16\">%s</text>", plot->y.title);
    html(out, "</g>\n");
}

void plot_begin(const struct plot *plot, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *name = must_vformat(format, arguments);
    va_end(arguments);
    html(plot->out, "<div class=\"plot%s%s margin-%zu\"><svg height=\"%.0f\" role=\"group\" aria-label=\"%s\">\n",
         plot->x.title ? " x-titled" : "", plot->y.title ? " y-titled" : "", plot->margin, plot->height, name);
    draw_axes(plot);
}

void plot_end(const struct plot *plot)
{
    html(plot->out, "</svg></div>\n");
}

void plot_segment(const struct plot *plot, const char *class, struct point from, struct point to)
{
    html(plot->out, "<line class=\"%s\" x1=\"%.2f%%\" y1=\"%.1f\" x2=\"%.2f%%\" y2=\"%.1f\"/>", class,
         plot_percent(plot, from.x), plot_pixel(plot, from.y), plot_percent(plot, to.x), plot_pixel(plot, to.y));
}

void plot_box(const struct plot *plot, const char *class, struct point corner, struct point opposite)
{
    double x1 = plot_percent(plot, corner.x), x2 = plot_percent(plot, opposite.x);
    double y1 = plot_pixel(plot, corner.y), y2 = plot_pixel(plot, opposite.y);
    html(plot->out, "<rect class=\"%s\" x=\"%.2f%%\" y=\"%.1f\" width=\"%.2f%%\" height=\"%.1f\"/>", class,
         fmin(x1, x2), fmin(y1, y2), fabs(x2 - x1), fabs(y2 - y1));
}

void plot_trace(const struct plot *plot, const char *class, const struct point *points, size_t count)
{
    /* A path knows no percentages, so it is stretched instead. */
    html(plot->out,
         "<svg height=\"%.0f\" viewBox=\"0 0 1000 %.0f\" preserveAspectRatio=\"none\" aria-hidden=\"true\"><path "
         "class=\"trace %s\" d=\"",
         plot->height, plot->height, class);
    bool is_down = false;
    for (const struct point *point = points; point < points + count; point++) {
        bool exists = !isnan(point->x) && !isnan(point->y);
        if (exists)
            html(plot->out, is_down ? "L%.1f %.1f" : "M%.1f %.1fh0", 10 * plot_percent(plot, point->x),
                 plot_pixel(plot, point->y));
        is_down = exists;
    }
    html(plot->out, "\"/></svg>\n");
}

void plot_begin_at(const struct plot *plot, struct point point)
{
    html(plot->out, "<svg x=\"%.2f%%\" y=\"%.1f\" aria-hidden=\"true\">", plot_percent(plot, point.x),
         plot_pixel(plot, point.y));
}

void plot_end_at(const struct plot *plot)
{
    html(plot->out, "</svg>");
}

void plot_shape(const struct plot *plot, const char *class, const char *shape, struct point point)
{
    plot_begin_at(plot, point);
    html(plot->out, "<path class=\"%s\" d=\"%s\"/>", class, shape);
    plot_end_at(plot);
}

static void draw_interval(const struct plot *plot, const struct estimate *estimate, double other, bool upright)
{
    static const struct {
        const char *open_low, *open_high, *cap, *bound;
    } shapes[] = { { "M5-4L0 0 5 4", "M-5-4L0 0-5 4", "M0-5V5", "M0-5V5M0 0H-12M-7-3L-12 0-7 3" },
                   { "M-4-5L0 0 4-5", "M-4 5L0 0 4 5", "M-7 0H7", "M-5 0H5M0 0V12M-3 7L0 12 3 7" } };
    if (isnan(estimate->low))
        return;
    struct point low = upright ? (struct point){ other, estimate->low } : (struct point){ estimate->low, other };
    struct point high = upright ? (struct point){ other, estimate->high } : (struct point){ estimate->high, other };
    plot_segment(plot, estimate->high_end == END_BOUND ? "reach bound" : "reach", low, high);
    if (estimate->low_end == END_OPEN)
        plot_shape(plot, "reach", shapes[upright].open_low, low);
    if (estimate->high_end == END_OPEN)
        plot_shape(plot, "reach", shapes[upright].open_high, high);
    /* The arrow of a low bound would point past 0. */
    if (estimate->high_end == END_BOUND)
        plot_shape(plot, "reach",
                   place_on(upright ? &plot->y : &plot->x, estimate->high) < 0.12 ? shapes[upright].cap
                                                                                  : shapes[upright].bound,
                   high);
}

void plot_interval_across(const struct plot *plot, const struct estimate *estimate, double other)
{
    draw_interval(plot, estimate, other, false);
}

void plot_interval_upright(const struct plot *plot, const struct estimate *estimate, double other)
{
    draw_interval(plot, estimate, other, true);
}

void plot_begin_tip(const struct plot *plot, const char *class, const struct rows_link *link, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *text = must_vformat(format, arguments);
    va_end(arguments);
    html(plot->out, link ? "<a class=\"tip %s\" tabindex=\"-1\"" : "<g class=\"tip %s\" role=\"img\"", class);
    if (link)
        link_to_rows(plot->out, link->page, link->group, link->filters);
    html(plot->out, "><title>%s</title>", text);
}

void plot_end_tip(const struct plot *plot, const struct rows_link *link)
{
    html(plot->out, link ? "</a>\n" : "</g>\n");
}

void plot_strip(const struct plot *plot, double x, double from, double to, const struct rows_link *link,
                const char *text)
{
    double left = plot_percent(plot, from), middle = plot_percent(plot, x);
    plot_begin_tip(plot, "strip", link, "%s", text);
    html(plot->out,
         "<rect x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/><line x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", left,
         plot_percent(plot, to) - left, middle, middle);
    plot_end_tip(plot, link);
}
