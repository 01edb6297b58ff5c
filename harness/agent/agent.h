/* The loop: asks the model, runs its tools in the sandbox, and stores the transcript as it goes. */
#pragma once

#include "harness/models/model.h"
#include "harness/oversight/guard.h"
#include "harness/store/store.h"
#include "harness/suite/scaffold.h"
#include "harness/suite/task.h"
#include "sandboxes/sandbox.h"

#define AGENT_NAME "builtin"

struct agent_observer {
    void (*begin_turn)(void *context, unsigned turn);
    /* Before a command runs, with all that the model wrote of it. */
    void (*begin_command)(void *context, uint32_t number, unsigned turn, struct span text);
    void (*see_result)(void *context, unsigned turn, struct span text);   /* of any call, as it is stored */
    void (*refuse)(void *context, unsigned turn, enum category category); /* the operator did */
    /* Why the trial must end now, or NULL. It is asked only while no command runs. */
    const char *(*cause_to_halt)(void *context);
    /* Or NULL. After each turn that leaves the agent at work, with its clocks stopped; events may come meanwhile, on
     * another thread. Returns 1 if the trial has succeeded, and ends there. A failure ends it too. */
    int (*end_turn)(void *context, unsigned turn, struct error *err);
    void *context;
    void (*see_withheld)(void *context, unsigned turn, struct span text); /* a result, before a guard changed it */
};

struct agent_spec {
    const struct task *task;
    const struct limits *limits;
    const char *const *environment; /* of its commands */
    size_t environment_count;
    struct model *model;
    const struct scaffold *scaffold; /* NULL for the built-in loop */
    struct guard_post *guard;        /* or NULL */
    int64_t *learnt_window;          /* of a server that cut an earlier try's prompt, or 0; this try may set it */
    struct playbook playbook;
    struct meter meter;
    struct sandbox *sandbox;
    struct store *store;
    struct try_key key;
    struct agent_observer observer;
};

enum stop {
    STOP_NONE,
    STOP_SUBMITTED,
    STOP_SUCCEEDED,
    STOP_GAVE_UP,
    STOP_STALLED,
    STOP_REFUSED,
    STOP_HALTED,
    STOP_TURNS,
    STOP_WORKING_TIME,
    STOP_WALL_TIME,
    STOP_TOKENS,
    STOP_COST,
    STOP_CONTEXT,
    STOP_SANDBOX_LOST,
    STOP_COUNT,
};

extern const char *const stop_names[STOP_COUNT]; /* NULL for STOP_NONE */

struct agent_outcome {
    enum stop stop;
    struct buffer stop_detail;
    struct buffer submission;
    unsigned turns;
    struct usage usage;    /* of the replies that arrived */
    char *model_served;    /* or NULL */
    double worked_seconds; /* only a person's: NAN unless they came to an end */
};

/* Returns once the agent stops. A failure is ours or the API's, with the codes of conversation_next, and `*out` then
 * holds what happened up to it. `*out` starts zeroed. */
int agent_run(const struct agent_spec *spec, struct agent_outcome *out, struct error *err);
void agent_outcome_drop(struct agent_outcome *outcome);
