/* A first look at all of a merge's inputs, before anything is written. */
#pragma once

#include "harness/merge/merge.h"

/* Starts zeroed. */
struct merge_survey {
    struct notes paths; /* the inputs that have something to merge */
    char *name;         /* for the merged run */
};

/* Refuses inputs that are not shards of one run, or that hold two executions of a shard. */
int merge_survey_make(const struct merge_request *request, struct merge_survey *out, struct error *err);
void merge_survey_drop(struct merge_survey *survey);
