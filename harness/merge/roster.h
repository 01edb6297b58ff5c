/* The beginning of a merged run: a shard's tasks, models and agents, and every trial of the whole run, pending. */
#pragma once

#include "harness/bundle/copy.h"

/* `copy` says which run to take them from. */
int roster_make(struct run_copy copy, struct error *err);
