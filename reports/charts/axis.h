/* Scales, and ticks that are easy to read. */
#pragma once

#include "base/units.h"

#include <stdbool.h>
#include <stddef.h>

/* The first two are logarithmic. Days are counted as in base/date.h. */
enum scale { SCALE_MINUTES, SCALE_TOKENS, SCALE_DAYS, SCALE_SHARE, SCALE_DOLLARS, SCALE_NAMES };

/* The least and the most of some values. `{ 0 }` has none yet. */
struct extent {
    bool exists;
    double least, most;
};

/* Passes over what is not finite. */
void extent_add(struct extent *extent, double value);

struct axis {
    enum scale scale;
    double from, to;          /* on a logarithmic scale, log2 of the ends */
    const char *title;        /* or NULL */
    const char *const *names; /* for SCALE_NAMES: those of 0, 1, 2 and so on */
};

/* It has room for the values. Shares and dollars start at 0, and logarithmic scales need values above it. */
struct axis axis_over(enum scale scale, struct extent values, const char *title);
/* From 0 to 1 for a value that lies on the axis. */
double axis_place(const struct axis *axis, double value);

enum { MOST_TICKS = 16 };

struct ticks {
    struct tick {
        double value;
        struct quantity label;
    } items[MOST_TICKS];
    size_t count;
};

/* As many round values as can be read on an axis of that length. */
struct ticks axis_ticks(const struct axis *axis, double pixels, bool upright);

/* The round lengths, which about double at each step: ... 30 s, 1 min (step 0), 2, 4, 8, 15, 30 min, 1 h, 2 h ... */
double round_minutes(double step);
/* 1 (step 0), 2, 5, 10, 20 ... */
double round_number(double step);
/* The last step whose value is at most `value`. */
double step_below(double (*ladder)(double), double value);

/* As units_duration, but of any size. */
struct quantity minutes_text(double minutes);
/* "500", "10k", "2M" */
struct quantity tokens_text(double tokens);
/* A guess at the pixels that a label takes, on the generous side. */
double label_width(const char *text);
