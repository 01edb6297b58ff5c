/* A figure with its interval, ready to be drawn, in the words that its command uses. */
#pragma once

#include "reports/charts/axis.h"
#include "reports/phrases.h"

/* An end is open where the interval goes on beyond it. It is a bound where there was no hit. */
enum interval_end { END_CLOSED, END_OPEN, END_BOUND };

struct estimate {
    double value, low, high; /* each may be NAN */
    enum interval_end low_end, high_end;
    struct phrase words;
};

/* With no hit, it reaches to the one-sided bound. */
struct estimate estimate_of_rate(const struct clustered_rate *rate);
/* It reaches no further than the tasks' lengths. */
struct estimate estimate_of_horizon(const struct horizon *horizon, size_t level);
/* With no interval. */
struct estimate estimate_of_value(double value, struct phrase words);

void extent_add_estimate(struct extent *extent, const struct estimate *estimate);
