/* Whether two runs are parts of one. */
#pragma once

#include "harness/bundle/sql.h"

/* The id of a source's one run. */
#define THE_RUN "(SELECT id FROM run_rows WHERE name IN (SELECT value FROM json_each(:runs)))"

/* Both are sources of one shard or merged run. It is -EINVAL with the first difference, where ours comes first. */
int kinship_check(struct source *ours, struct source *theirs, struct error *err);
