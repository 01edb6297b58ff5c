#include "reports/charts/axis.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { FARTHEST_STEP = 1 << 22, MOST_COARSENINGS = 24, SECONDS_A_DAY = 86400, LONGEST_NAME = 16, MOST_EVEN_RULES = 6 };
enum { ROOM_ACROSS = 12, ROOM_UPRIGHT = 27 }; /* between labels, and between lines */

void extent_add(struct extent *extent, double value)
{
    if (isfinite(value))
        *extent = extent->exists ? (struct extent){ true, fmin(extent->least, value), fmax(extent->most, value) }
                                 : (struct extent){ true, value, value };
}

double round_minutes(double step)
{
    static const double sixtieths[] = { 1, 2, 4, 8, 15, 30 };
    if (step < -6)
        return exp2(step + 6) / 60;
    if (step < 0)
        return sixtieths[(int)step + 6] / 60;
    return step < 6 ? sixtieths[(int)step] : 60 * exp2(step - 6);
}

double round_number(double step)
{
    static const double digits[] = { 1, 2, 5 };
    double power = floor(step / 3);
    return digits[(int)(step - 3 * power)] * pow(10, power);
}

static double whole_number(double step)
{
    return step;
}

/* Day 4 was a Monday, so that ticks a week apart fall on Mondays. */
static double nth_day(double step)
{
    return step + 4;
}

static double first_of_month(double step)
{
    double year = floor(step / 12);
    struct tm date = { .tm_year = (int)year - 1900, .tm_mon = (int)(step - 12 * year), .tm_mday = 1 };
    return (double)timegm(&date) / SECONDS_A_DAY;
}

double step_below(double (*ladder)(double), double value)
{
    double below = -FARTHEST_STEP, above = FARTHEST_STEP;
    while (above - below > 1) {
        double middle = floor((below + above) / 2);
        *(ladder(middle) <= value ? &below : &above) = middle;
    }
    return below;
}

static bool is_logarithmic(enum scale scale)
{
    return scale == SCALE_MINUTES || scale == SCALE_TOKENS;
}

struct axis axis_over(enum scale scale, struct extent values, const char *title)
{
    struct axis axis = { scale, .title = title };
    if (scale == SCALE_SHARE || scale == SCALE_DOLLARS) {
        double most = values.most > 0 ? values.most : 1, unit = round_number(step_below(round_number, most / 2.5));
        axis.to = unit * ceil(most / unit - 1e-9);
        return axis;
    }
    bool logarithmic = is_logarithmic(scale);
    double least = !values.exists ? 0 : logarithmic ? log2(values.least) : values.least;
    double most = !values.exists ? 0 : logarithmic ? log2(values.most) : values.most;
    /* A logarithmic axis is long enough to hold two ticks. */
    double margin = logarithmic ? fmax(0.03 * (most - least), (3 - (most - least)) / 2) : 0.5;
    axis.from = least - margin;
    axis.to = most + margin;
    return axis;
}

double axis_place(const struct axis *axis, double value)
{
    return ((is_logarithmic(axis->scale) ? log2(value) : value) - axis->from) / (axis->to - axis->from);
}

/* Ticks stand on every `stride`th step of a ladder. */
struct spacing {
    double (*ladder)(double);
    double stride;
};

static struct spacing spacing_of(const struct axis *axis, int coarseness)
{
    static const double days[] = { 1, 2, 4, 7, 14 }, months[] = { 1, 3, 6 };
    double unit = round_number(step_below(round_number, (axis->to - axis->from) / MOST_TICKS) + coarseness);
    switch (axis->scale) {
    case SCALE_MINUTES:
        return (struct spacing){ round_minutes, coarseness < 4 ? coarseness + 1 : 6 * exp2(coarseness - 4) };
    case SCALE_TOKENS:
        return (struct spacing){ round_number, coarseness == 0 ? 1 : 3 * coarseness };
    case SCALE_DAYS:
        if (coarseness < 5)
            return (struct spacing){ nth_day, days[coarseness] };
        return (struct spacing){ first_of_month,
                                 coarseness < 8 ? months[coarseness - 5] : 12 * round_number(coarseness - 8) };
    case SCALE_NAMES:
        return (struct spacing){ whole_number, round_number(coarseness) };
    default:
        /* Quarters read better than fifths, and hold the half. */
        return (struct spacing){ whole_number,
                                 axis->scale == SCALE_SHARE && axis->to == 1 && unit < 0.25 ? 0.25 : unit };
    }
}

struct quantity minutes_text(double minutes)
{
    if (minutes > 1e-4 && minutes < 1e7)
        return units_duration(60 * minutes);
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.2g min", fmin(minutes, DBL_MAX));
    return quantity;
}

struct quantity tokens_text(double tokens)
{
    static const char *const units[] = { "", "k", "M", "B", "T" };
    size_t unit = 0;
    for (; tokens >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        tokens /= 1000;
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.3g%s", tokens, units[unit]);
    return quantity;
}

static void label_day(struct quantity *label, double day, struct spacing spacing)
{
    static const char months[][4] = {
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"
    };
    struct tm date = { 0 };
    gmtime_r(&(time_t){ (time_t)day * SECONDS_A_DAY }, &date);
    if (spacing.ladder == nth_day)
        snprintf(label->text, sizeof label->text, "%d %s", date.tm_mday, months[date.tm_mon]);
    else if (spacing.stride < 12)
        snprintf(label->text, sizeof label->text, "%s %d", months[date.tm_mon], date.tm_year + 1900);
    else
        snprintf(label->text, sizeof label->text, "%d", date.tm_year + 1900);
}

/* Runs' names tend to differ at their ends. */
static void label_name(struct quantity *label, const char *name)
{
    struct span end = span_tail(span_of(name), LONGEST_NAME);
    snprintf(label->text, sizeof label->text, "%s%s", end.data > name ? "…" : "", end.data);
}

static struct quantity label_of(const struct axis *axis, double value, struct spacing spacing)
{
    struct quantity label = { "" };
    switch (axis->scale) {
    case SCALE_MINUTES:
        return minutes_text(value);
    case SCALE_TOKENS:
        return tokens_text(value);
    case SCALE_DAYS:
        label_day(&label, value, spacing);
        break;
    case SCALE_SHARE:
        snprintf(label.text, sizeof label.text, "%g%%", 100 * value);
        break;
    case SCALE_DOLLARS:
        snprintf(label.text, sizeof label.text, spacing.stride < 1 && spacing.stride > 0.009 ? "$%.2f" : "$%g", value);
        break;
    case SCALE_NAMES:
        label_name(&label, axis->names[(size_t)value]);
        break;
    }
    return label;
}

double label_width(const char *text)
{
    double width = 0;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte >= 0x80)
            width += *byte >= 0xe0 ? 12 : *byte >= 0xc0 ? 8 : 0;
        else
            width += strchr(" .,:;/()-fijlrtI", *byte) ? 4.2 : strchr("mwMW%@", *byte) ? 11.2 : *byte < 'a' ? 7.8 : 7;
    }
    return width;
}

/* Returns false if they are too many to hold. */
static bool list_ticks(const struct axis *axis, struct spacing spacing, struct ticks *ticks)
{
    double start = is_logarithmic(axis->scale) ? exp2(axis->from) : axis->from;
    double first =
        floor(step_below(spacing.ladder, fmax(start, is_logarithmic(axis->scale) ? 1e-300 : start)) / spacing.stride);
    for (size_t i = 0;; i++) {
        double value = spacing.ladder((first + (double)i) * spacing.stride), place = axis_place(axis, value);
        if (!(place <= 1 + 1e-9))
            return true;
        if (place < -1e-9 || (axis->scale == SCALE_TOKENS && value < 1))
            continue;
        if (ticks->count == MOST_TICKS)
            return false;
        ticks->items[ticks->count++] = (struct tick){ value, label_of(axis, value, spacing) };
    }
}

static bool have_room(const struct axis *axis, const struct ticks *ticks, double pixels, bool upright)
{
    if (upright && !is_logarithmic(axis->scale) && ticks->count > MOST_EVEN_RULES)
        return false;
    for (const struct tick *tick = ticks->items + 1; tick < ticks->items + ticks->count; tick++) {
        double across = (label_width(tick[-1].label.text) + label_width(tick->label.text)) / 2 + ROOM_ACROSS;
        if (pixels * (axis_place(axis, tick->value) - axis_place(axis, tick[-1].value)) <
            (upright ? ROOM_UPRIGHT : across))
            return false;
    }
    return true;
}

struct ticks axis_ticks(const struct axis *axis, double pixels, bool upright)
{
    for (int coarseness = 0; coarseness < MOST_COARSENINGS; coarseness++) {
        struct ticks ticks = { 0 };
        if (list_ticks(axis, spacing_of(axis, coarseness), &ticks) && have_room(axis, &ticks, pixels, upright))
            return ticks;
    }
    return (struct ticks){ 0 };
}
