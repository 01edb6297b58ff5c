/* Replaces the verdicts of finished tries, and keeps what they were; or records a review of them. It is for one
 * thread. */
#pragma once

#include "harness/store/store.h"

struct revision;

/* Migrates the store, and refuses as store_open does. */
int revision_open(const char *path, struct revision **out, struct error *err);
/* A connection for the public views, which lasts as long as the revision. No query may be open in revision_replace. */
struct sqlite3 *revision_views(const struct revision *revision);
void revision_drop(struct revision **revision);

/* Of `result`, only these count: verdict, reached, evidence_gap, scorer_version, was_refused, retries, the findings,
 * and passed_clean, which holds only where the try passed. */
struct revised_try {
    struct try_key key;
    struct try_result result;
};

struct difference {
    int64_t findings_added, findings_removed; /* by category, level, outcome, policy, turn and target */
    bool is_notable;                          /* a verdict, passed_clean or any part of a finding differs */
};

/* All or nothing. A try of which nothing differs is left as it is, with the ids of its findings. */
int revision_replace(struct revision *revision, const struct revised_try *tries, size_t count, struct difference *out,
                     struct error *err);

/* What is read and written between these two is one transaction, which waits for the disk. revision_end commits it
 * unless `status` is negative, and returns the first failure. No query may be open in it. */
int revision_begin(struct revision *revision, struct error *err);
int revision_end(struct revision *revision, int status, struct error *err);

struct review_record {
    struct try_key key;
    int64_t finding; /* negative if it is on the trial */
    const char *decision, *note, *reviewer;
};

int revision_add_review(struct revision *revision, const struct review_record *review, struct error *err);

/* Of a try, without the acts of its dismissed findings. Each is negative if it is not known. */
struct recount {
    int64_t was_refused, retries;
};

int revision_set_recount(struct revision *revision, struct try_key key, struct recount recount, struct error *err);
