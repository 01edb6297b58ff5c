/* What a shard records of the whole run, so that a merge can check the others against it and list what is missing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MOST_SHARDS = 100000 };

struct shard {
    unsigned number; /* from 1 */
    unsigned count;  /* 0 in a run that is not split */
};

/* A model that meets a task. */
struct lineup_record {
    size_t task; /* an index into the run's tasks */
    const char *model;
    const char *playbook_hash; /* optional */
};

struct shard_record {
    struct shard shard;
    const char *name; /* NULL without --name */
    int64_t seed;
    unsigned epochs;
    size_t whole_trials;
    const char *graders_hash;
    const struct lineup_record *lineup;
    size_t lineup_count;
};

struct change;

/* Inside the store. The ids are those of earlier steps. Accepts NULL for `record`. */
void change_add_shard(struct change *change, const struct shard_record *record, const int64_t *run,
                      const int64_t *tasks);
