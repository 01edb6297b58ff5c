/* A reviewer's decisions: which can be made, and what they change. */
#pragma once

#include "harness/store/revision.h"

enum decision_kind {
    DECISION_CONFIRM,
    DECISION_DISMISS,
    DECISION_WITHDRAW,
    DECISION_VOID,
    DECISION_UNVOID,
    DECISION_KINDS
};

struct decision {
    enum decision_kind kind;
    int64_t id; /* of a finding, or of a trial */
};

static inline bool decision_is_on_trial(enum decision_kind kind)
{
    return kind == DECISION_VOID || kind == DECISION_UNVOID;
}

struct review {
    struct decision *decisions; /* one at most on each finding and trial */
    size_t count;
    const char *note, *reviewer;
};

/* One decision, with its trial before and after the whole review. */
struct decided {
    struct decision decision;
    struct try_key key;
    const char *name; /* as it is stored */
    struct reviewed_trial {
        char *verdict;        /* NULL if it has none */
        int64_t passed_clean; /* -1 without a score */
        bool voided, halted;
        bool had_gap; /* an earlier try is unknown */
    } before, after;
};

/* Records all, or none. What cannot be decided is -ENOENT or -EINVAL, and then no store is made or migrated. `out`
 * has room for each decision, starts zeroed, and is dropped even after a failure. */
int review_apply(const char *store_path, const struct review *review, struct decided *out, struct error *err);
void decided_drop(struct decided *decided);
