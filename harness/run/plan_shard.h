/* `--shard I/N`: the part of a plan that one machine runs. */
#pragma once

#include "harness/run/plan.h"
#include "harness/store/shards.h"

int shard_parse(const char *text, struct shard *out, struct error *err);

/* Of the whole run's trials, which the plan has listed, it keeps the shard's in their order, and fills plan->shard.
 * Nothing but that list and the tasks' human_minutes decides which. `name` may be NULL, and must outlive the plan. */
void plan_keep_shard(struct plan *plan, struct shard shard, const char *name);
