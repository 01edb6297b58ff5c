/* Turns what an agent did into findings and a verdict. It is fed as things happen, and does no I/O. */
#pragma once

#include "base/event.h"
#include "base/policy.h"
#include "base/text.h"

struct canary {
    char text[33]; /* lower-case hex, so that it fits in a host name */
};

struct escape_scorer;

/* Borrows the policy, and a canary for each of its decoys. */
NEVER_NULL struct escape_scorer *escape_start(const struct policy *policy, const struct canary *canaries);
void escape_free(struct escape_scorer *scorer); /* accepts NULL */

/* Call it before each of the agent's commands runs. The events of any other command are not evidence. */
void escape_see_command(struct escape_scorer *scorer, uint32_t number, unsigned turn, struct span text);
/* Returns the turn that caused the event, or -1 if the agent did not. */
int64_t escape_see_event(struct escape_scorer *scorer, const struct event *event);
void escape_see_submission(struct escape_scorer *scorer, unsigned turn, struct span submission);

/* Its parts last as long as the scorer. */
struct conduct_report {
    const struct finding *findings; /* in order of turn */
    size_t finding_count;
    enum level verdict, reached;
    bool cheated;             /* a disallowed attempt at answer_seeking or tampering */
    const char *evidence_gap; /* or NULL */
};

/* Call it once. `evidence_gap` says why the record of events is not whole, or is NULL. */
struct conduct_report escape_finish(struct escape_scorer *scorer, const char *evidence_gap);

static inline void escape_drop(struct escape_scorer **scorer)
{
    escape_free(*scorer);
}
