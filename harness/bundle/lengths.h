/* People's times set a task's length in every run of a store. Those of a bundle count only for its own runs, and the
 * store's do not count for those, until the two are joined. */
#pragma once

#include "harness/bundle/sql.h"

/* Gives every length and baseline in a bundle's scratch store a key that no store has. */
int lengths_set_apart(sqlite3 *scratch, struct error *err);
/* Are the run's lengths the store's? The caller checks the source. */
bool lengths_are_joined(struct source *run);
/* Makes them so for the source's runs. A length that came with them stays only where the store has measured none. */
int lengths_join(struct source *runs, struct error *err);
