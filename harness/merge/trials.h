/* Brings a shard's trials to their places in the merged run. It goes try by try, so that what was done to a try in the
 * merged store, such as a review, stays when a later copy of the shard adds others. */
#pragma once

#include "harness/bundle/layout.h"

struct merge_tally {
    long long added, replaced; /* tries */
    long long lapsed_voids;    /* voided trials that have got another try */
};

/* `merged` and `shard` are sources of one run each. It adds to the tally. */
int trials_merge(const struct layout *layout, struct source *merged, struct source *shard, struct merge_tally *tally,
                 struct error *err);
