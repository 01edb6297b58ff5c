#include "reports/charts/types.h"
#include "reports/pages/parts.h"
#include "reports/phrases.h"

#include <math.h>

#define VIEW_BOX "0 0 540 300"
#define LEFT 46.0
#define RIGHT 516.0
#define TOP 14.0
#define BOTTOM 250.0

enum { MOST_GAPS = 8, CURVE_SEGMENTS = 80, LABEL_WIDTH = 100 };

/* Ticks are numbered from 0 at one minute, and about double at each step. */
struct axis {
    int first, last, stride;
};

static double tick_minutes(int tick)
{
    static const double steps[] = { 1, 2, 4, 8, 15, 30 };
    if (tick < -6)
        return ldexp(1.0 / 60, tick + 6);
    if (tick < 0)
        return steps[tick + 6] / 60;
    return tick < 6 ? steps[tick] : ldexp(60, tick - 6);
}

static struct axis axis_for(const struct figures *figures)
{
    double shortest = INFINITY, longest = 0;
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        shortest = fmin(shortest, group->horizon.curve.shortest);
        longest = fmax(longest, group->horizon.curve.longest);
    }
    struct axis axis = { (int)log2(shortest) + 2, (int)log2(longest) - 2, 1 };
    while (tick_minutes(axis.first) > shortest * 0.99)
        axis.first--;
    while (tick_minutes(axis.last) < longest * 1.01)
        axis.last++;
    axis.stride = (axis.last - axis.first + MOST_GAPS - 1) / MOST_GAPS;
    return axis;
}

/* Lengths off the axis land on its ends. */
static double x_of(const struct axis *axis, double minutes)
{
    double from = log2(tick_minutes(axis->first)), to = log2(tick_minutes(axis->last));
    return LEFT + (RIGHT - LEFT) * fmin(fmax((log2(minutes) - from) / (to - from), 0), 1);
}

static double y_of(double rate)
{
    return BOTTOM - (BOTTOM - TOP) * rate;
}

static void draw_line(FILE *out, const char *class, double x1, double y1, double x2, double y2)
{
    html(out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", class, x1, y1, x2, y2);
}

static void draw_text(FILE *out, const char *class, double x, double y, const char *text)
{
    html(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>\n", class, x, y, text);
}

static void draw_axes(FILE *out, const struct axis *axis)
{
    static const double rates[] = { 0, 0.2, 0.5, 0.8, 1 };
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        draw_line(out, "grid", LEFT, y_of(rates[i]), RIGHT, y_of(rates[i]));
        draw_text(out, "end", LEFT - 8, y_of(rates[i]) + 4, phrase_percent(rates[i]).text);
    }
    for (int tick = axis->first; tick <= axis->last; tick++) {
        if (tick % axis->stride != 0)
            continue;
        double x = x_of(axis, tick_minutes(tick));
        draw_line(out, "grid", x, TOP, x, BOTTOM + 6);
        draw_text(out, "middle", x, BOTTOM + 22, units_duration(60 * tick_minutes(tick)).text);
    }
    draw_text(out, "middle", (LEFT + RIGHT) / 2, BOTTOM + 43, "Time that the task takes a person");
}

static void draw_curve(FILE *out, const struct axis *axis, const struct curve *curve)
{
    html(out, "<polyline class=\"curve\" points=\"");
    for (int i = 0; i <= CURVE_SEGMENTS; i++) {
        double x = log2(curve->shortest) + (log2(curve->longest) - log2(curve->shortest)) * i / CURVE_SEGMENTS;
        html(out, "%.1f,%.1f ", x_of(axis, exp2(x)), y_of(logistic_at(curve->line, x)));
    }
    html(out, "\"/>\n");
}

static void draw_task(FILE *out, const struct axis *axis, const struct horizon_task *task)
{
    struct rate passes = tally_passes(&task->tally, COUNTING_HEADLINE);
    html(out,
         "<circle class=\"task\" cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\"><title>%s/%s, %s%s: %s passed</title></circle>\n",
         x_of(axis, task->minutes), y_of(rate_value(passes)), task->suite, task->name,
         units_duration(60 * task->minutes).text, task->estimated ? " (estimate)" : "", phrase_rate(passes).text);
}

static void draw_level(FILE *out, const struct axis *axis, const struct horizon *horizon,
                       const struct horizon_level *level)
{
    double x = x_of(axis, level->minutes), y = y_of(level->rate);
    draw_line(out, "interval", isnan(level->low) ? LEFT : x_of(axis, level->low), y,
              isnan(level->high) ? RIGHT : x_of(axis, level->high), y);
    draw_line(out, "drop", x, y, x, BOTTOM);
    html(out, "<path class=\"mark\" d=\"M%.1f %.1fm-6 0l6-6 6 6-6 6z\"/>\n", x, y);
    /* The curve falls, so there is room above on the right and below on the left. */
    scoped(heap) char *label = must_format("%s %s", level->name, phrase_horizon(horizon, level).text);
    if (x + LABEL_WIDTH < RIGHT)
        draw_text(out, "level", x + 9, y - 9, label);
    else
        draw_text(out, "level end", x - 9, y + 19, label);
}

static void draw(FILE *out, const struct figures *figures, const struct group *group)
{
    const struct horizon *horizon = &group->horizon;
    struct axis axis = axis_for(figures);
    html(out, "<svg viewBox=\"" VIEW_BOX "\" role=\"img\" aria-label=\"Success against task length for %s\">\n",
         group->label);
    draw_axes(out, &axis);
    if (horizon->curve.shape == CURVE_FALLING)
        draw_curve(out, &axis, &horizon->curve);
    for (size_t i = 0; i < HORIZON_LEVELS; i++)
        if (!isnan(horizon->levels[i].minutes))
            draw_level(out, &axis, horizon, &horizon->levels[i]);
    for (size_t i = 0; i < horizon->task_count; i++)
        if (horizon_task_is_fitted(&horizon->tasks[i]))
            draw_task(out, &axis, &horizon->tasks[i]);
    html(out, "</svg>\n");
}

static void write_lengths(FILE *out, const void *loaded)
{
    const struct figures *figures = loaded;
    for (const struct group *group = figures->groups; group < figures->groups + figures->count; group++) {
        if (group->horizon.fitted_tasks == 0)
            continue;
        html(out, "<figure>\n<h3>");
        part_model(out, group->label, group->scripted);
        html(out, "</h3>\n");
        draw(out, figures, group);
        html(out, "<ul class=\"notes\">\n");
        for (size_t i = 0; i < group->horizon.notes.count; i++)
            html(out, "<li>%s</li>\n", group->horizon.notes.items[i]);
        html(out, "</ul>\n</figure>\n");
    }
}

static void *load_lengths(const struct chart_input *input)
{
    for (size_t i = 0; i < input->figures->count; i++)
        if (input->figures->groups[i].horizon.fitted_tasks > 0)
            return must_memdup(input->figures, sizeof *input->figures);
    return NULL;
}

const struct chart_type chart_lengths = { "It needs scored autonomy tasks with human_minutes.", load_lengths,
                                          write_lengths, free };
