/* Puts the ids of a merged run's findings, rulings, labels and so on in the order of its trials. So they are the
 * unsplit run's, however the shards came. */
#pragma once

#include "harness/bundle/layout.h"

/* `merged` is a source of that run. `*findings_moved` counts those that changed, among the ids up to `known`. */
int run_renumber(const struct layout *layout, struct source *merged, int64_t known, int64_t *findings_moved,
                 struct error *err);
