/* Runs whose figures are of a part: a lone shard, or a merge that lacks some trials. */
#pragma once

#include "reports/source.h"
#include "scorers/stats/notes.h"

/* A condition on a view's `run` column. */
#define IS_PARTIAL "run IN (SELECT run FROM splits WHERE is_partial)"

bool partial_is_any(struct source *source);
/* Adds a sentence for each of the source's runs that is partial. */
void partial_describe(struct source *source, struct notes *out);

/* Of a merged run. Each is a list such as "shards 2, 5-7 of 8", or empty. */
struct shard_gaps {
    struct buffer missing;    /* those that were never merged */
    struct buffer unfinished; /* those that were, and have unscored trials */
    long long shards, trials;
    long long unscored, unclaimed; /* the latter are the trials of missing shards, scored or not */
    long long unclaimed_unscored;
};

/* `run` is a source of one run. */
struct shard_gaps shard_gaps_find(struct source *run);
void shard_gaps_drop(struct shard_gaps *gaps);
