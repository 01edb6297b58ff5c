/* How a try's workspace differed at its end from how the agent found it. */
#pragma once

#include "harness/store/store.h"

/* A file at one of those two moments. */
struct file_state {
    const struct file_entry *entry; /* NULL if it was not there */
    int64_t size;
};

struct file_change_record {
    const char *change; /* added, removed, modified or touched */
    struct file_state before, after;
    struct span diff; /* optional, as are the counts */
    bool diff_is_cut;
    int64_t lines_added, lines_removed;
};

/* These only queue a record. A try's changes count once they are finished, with how many other files were alike in size
 * and time but too large to compare. */
void store_add_file_change(struct store *store, struct try_key key, const struct file_change_record *record);
void store_finish_file_changes(struct store *store, struct try_key key, size_t uncompared);
