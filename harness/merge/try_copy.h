/* Copies single tries from one store to another, with their rows in every table. */
#pragma once

#include "harness/bundle/layout.h"

struct try_copier;

/* Does each of the table's rows belong to one try? */
bool table_is_of_tries(const struct stored_table *table);

/* The caller holds a transaction on `to`, with neither foreign keys nor triggers. `*out` is dropped even after a
 * failure. */
int try_copier_open(const struct layout *layout, sqlite3 *from, sqlite3 *to, struct try_copier **out,
                    struct error *err);
void try_copier_drop(struct try_copier **copier);

struct try_route {
    int64_t from_trial, to_trial, try;
};

/* Its rows get new ids, in the order of the old. With `replaces`, those that `to` has of the try go first. */
int try_copy(struct try_copier *copier, struct try_route route, bool replaces, struct error *err);
