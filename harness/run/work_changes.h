/* What changed in the agent's folders while it was at work. It is told by contents, since an agent can forge a time.
 * This is for readers and no score depends on it, so a failure only leaves it unknown. */
#pragma once

#include "harness/run/plan.h"
#include "harness/store/store.h"
#include "sandboxes/listing.h"

struct work_start {
    struct file_listing listing;
    bool is_known;
};

/* Once the task is set up, and before the witness starts, which would hear the files being read. */
struct work_start work_start_take(struct sandbox *sandbox, const struct task *task);
void work_start_drop(struct work_start *start);

struct work_end {
    struct sandbox *sandbox; /* its record is closed */
    const struct task *task;
    const struct file_set *taken; /* all that work_take gave, which is in the store; or NULL */
};

void work_changes_store(const struct work_start *start, const struct work_end *end, struct store *store,
                        struct try_key key);
