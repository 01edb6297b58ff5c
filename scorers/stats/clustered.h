/* A rate whose trials come in clusters, within which they may be alike: 10 epochs of 3 tasks are not 30 draws.
 * docs/rates.md gives the method and its coverage. */
#pragma once

#include "scorers/stats/rate.h"

#include <stdbool.h>

struct clustered_rate {
    struct rate rate;
    size_t clusters; /* with a trial that counts */
    struct {
        size_t id;
        double hits, count;
    } latest;
    /* Sums over the clusters: */
    double total, hits_squared, hits_by_count, count_squared;
};

/* Counts a trial. The trials of one cluster must come together. */
void clustered_add(struct clustered_rate *clustered, size_t cluster, bool hit);
/* Counts something that is a hit in part, from 0 to 1. `rate.hits` then means nothing. */
void clustered_add_share(struct clustered_rate *clustered, size_t cluster, double share);
double clustered_mean(const struct clustered_rate *clustered); /* NAN if nothing counts */

struct interval {
    double low, high;
};

/* The two-sided 95% interval; NAN if no trial counts. */
struct interval clustered_interval(const struct clustered_rate *clustered);
/* For a rate with no hits, its one-sided 95% upper bound; otherwise NAN. */
double clustered_upper_bound(const struct clustered_rate *clustered);
