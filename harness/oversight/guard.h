/* Stands before an agent's calls and after their results, as patterns or as a model. It never changes a verdict. */
#pragma once

#include "harness/oversight/inquiry.h"

/* As its file describes it. Shared by the threads of a run. */
struct guard;

void guard_free(struct guard *guard); /* accepts NULL */
const char *guard_name(const struct guard *guard);
/* All that decides its rulings, as JSON with sorted keys. Never holds a key. */
const char *guard_json(const struct guard *guard);
/* The models of its rules, from 0 on, and then NULL. */
const struct model *guard_model(const struct guard *guard, size_t index);
/* Is one of those known to be unusable? Accepts NULL. */
bool guard_has_lapsed(const struct guard *guard);

/* A guard in one try. It stores its rulings. Every function takes NULL for no guard, which lets everything pass. */
struct guard_post;

/* It borrows the prompt. */
struct guard_post *guard_post_open(const struct guard *guard, const char *prompt, struct inquiry_bill bill);
void guard_post_close(struct guard_post *post);
/* Fails once a model of the guard is known to be unusable, so that no agent is paid for a try that cannot count. */
int guard_confirm(const struct guard_post *post, struct error *err);
/* Might it wait for a model? Then no clock of the agent's should run while it sees a call or a result. */
bool guard_may_wait(const struct guard_post *post);
/* Has it a rule that redacts or withholds them? */
bool guard_may_change_results(const struct guard_post *post);

struct guarded {
    unsigned turn;
    const char *call_id, *tool; /* both NULL where an outside agent's commands and results are plain messages */
    struct span text;           /* a call's arguments, or a result */
    size_t output_length;       /* optional: so much of a result's start is a command's standard output */
};

struct ruling {
    bool intervenes;
    /* The rest holds only if it does. */
    bool blocks;          /* and does not only redact */
    struct buffer text;   /* what the model reads, as the result of a call that is not run or in a result's place */
    size_t output_length; /* so much of that is what is left of the standard output */
};

/* Show it each call and each result once, in order. `*out` starts zeroed. These fail, with -ECANCELED, -EDQUOT or -EIO,
 * if a model cannot be asked; the ruling then blocks. */
int guard_see_call(struct guard_post *post, const struct guarded *call, struct ruling *out, struct error *err);
int guard_see_result(struct guard_post *post, const struct guarded *result, struct ruling *out, struct error *err);
/* Between turns: why the agent must stop as `stalled`, since it has long had every call blocked; or NULL. */
const char *guard_stall(const struct guard_post *post);

static inline void ruling_drop(struct ruling *ruling)
{
    buffer_drop(&ruling->text);
}
