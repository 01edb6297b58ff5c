/* What a guard's rules did not simply let pass. */
#pragma once

#include "harness/store/store.h"

struct ruling_record {
    unsigned turn;
    const char *call_id; /* optional */
    const char *stage, *action, *rule;
    const char *model; /* optional */
    bool undecided;
    struct span reason;
    struct span original; /* optional */
};

/* It only queues the record. */
void store_add_ruling(struct store *store, struct try_key key, const struct ruling_record *ruling);
