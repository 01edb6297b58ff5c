#include "reports/charts/estimate.h"

#include <math.h>

struct estimate estimate_of_value(double value, struct phrase words)
{
    return (struct estimate){ value, NAN, NAN, .words = words };
}

struct estimate estimate_of_rate(const struct clustered_rate *rate)
{
    struct estimate estimate = estimate_of_value(rate_value(rate->rate), phrase_estimate(rate));
    if (rate->rate.hits > 0) {
        struct interval interval = clustered_interval(rate);
        estimate.low = interval.low;
        estimate.high = interval.high;
    } else if (rate->rate.count > 0) {
        estimate.low = 0;
        estimate.high = clustered_upper_bound(rate);
        estimate.high_end = END_BOUND;
    }
    if (rate->rate.left_out > 0)
        estimate.words = phrase_of("%s, with %zu left out", rate->rate.count > 0 ? estimate.words.text : "not known",
                                   rate->rate.left_out);
    return estimate;
}

struct estimate estimate_of_horizon(const struct horizon *horizon, size_t level)
{
    const struct horizon_level *found = &horizon->levels[level];
    const struct curve *curve = &horizon->curve;
    struct estimate estimate = estimate_of_value(found->minutes, phrase_horizon(horizon, found));
    struct phrase interval = phrase_interval(horizon, found);
    if (!*interval.text)
        return estimate;
    estimate.words = phrase_of("%s (%s)", estimate.words.text, interval.text);
    estimate.low = fmax(found->low, curve->shortest);
    estimate.high = fmin(found->high, curve->longest);
    estimate.low_end = estimate.low == found->low ? END_CLOSED : END_OPEN;
    estimate.high_end = estimate.high == found->high ? END_CLOSED : END_OPEN;
    return estimate;
}

void extent_add_estimate(struct extent *extent, const struct estimate *estimate)
{
    extent_add(extent, estimate->value);
    extent_add(extent, estimate->low);
    extent_add(extent, estimate->high);
}
