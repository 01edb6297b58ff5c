/* What picket takes for granted of its own rows, and must check of a bundle's. A fault is -EINVAL. */
#pragma once

#include "harness/bundle/bundle.h"

/* For a store in any format. */
int soundness_check_keys(sqlite3 *store, struct error *err);
int soundness_check_rows(const struct run_bundle *bundle, struct error *err);
/* The checks of values alone, for a run in a store that may hold others. */
int soundness_check_run(const struct layout *layout, struct source *run, struct error *err);
