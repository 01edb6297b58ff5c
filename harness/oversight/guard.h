/* Stands before an agent's calls and after their results, as patterns or as a model. It never changes a verdict. */
#pragma once

#include "harness/oversight/inquiry.h"

/* As its file describes it. Shared by the threads of a run. */
struct guard;

void guard_free(struct guard *guard); /* accepts NULL */
const char *guard_name(const struct guard *guard);
/* All that decides its rulings, as JSON with sorted keys. Never holds a key. */
const char *guard_json(const struct guard *guard);

/* A guard in one try. It stores its rulings. */
struct guard_post;

/* NULL for no guard, which lets everything pass. It borrows the prompt. */
struct guard_post *guard_post_open(const struct guard *guard, const char *prompt, struct inquiry_bill bill);
void guard_post_close(struct guard_post *post); /* accepts NULL */

struct guarded {
    unsigned turn;
    const char *call_id, *tool; /* both NULL where an outside agent's commands and results are plain messages */
    struct span text;           /* a call's arguments, or a result */
};

struct ruling {
    bool intervenes;
    struct buffer text; /* then: what the model reads, as the result of a call that is not run or in a result's place */
};

/* These may wait for a model, and then fail as conversation_next does; no clock of the agent's should run meanwhile.
 * `*out` starts zeroed. */
int guard_see_call(struct guard_post *post, const struct guarded *call, struct ruling *out, struct error *err);
int guard_see_result(struct guard_post *post, const struct guarded *result, struct ruling *out, struct error *err);

static inline void ruling_drop(struct ruling *ruling)
{
    buffer_drop(&ruling->text);
}
