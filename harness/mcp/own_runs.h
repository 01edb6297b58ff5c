/* The runs that this server started: the only ones that it stops or resumes, and what its budget is spent on. */
#pragma once

#include "harness/mcp/call.h"

enum { STATUS_BAD_INPUT = 2 }; /* of a runner that never began */

/* Under runs_lock. None is freed before the server ends. */
struct own_run {
    struct own_run *next; /* the one before it: a resumed run has one for each time */
    char *name;
    json_t *suites;
    struct child *child;
    bool is_paid, has_paid_guard;
    double allotted_usd;
    double known_usd; /* what the store had of the run's cost when this began */
    int64_t unknowns; /* likewise: its requests without a cost or an estimate */
    bool is_settled;  /* it has ended, and: */
    double spent_usd;
};

/* These need runs_lock. */
struct own_run *own_run_find(const struct session *session, const char *name); /* the latest, or NULL */
/* Whether the stored run is ours. A start that failed leaves its name free for anyone. `started_at` may be NULL. */
bool own_run_made(const struct session *session, const char *name, const char *started_at);
/* Fails if as many runs and checks are under way as the operator allows. */
int own_runs_check_room(struct session *session, struct error *err);
/* What is neither spent nor set aside for a run under way. */
double own_runs_budget_left(struct mcp_call *call);
/* Sets the call's share of the budget aside, and starts picket with `words`, "--" and the operands. Of `plan`, it reads
 * the name, the suites and what is paid for. */
int own_run_launch(struct mcp_call *call, const struct own_run *plan, json_t *words, const json_t *operands,
                   struct child **out, struct error *err);

/* Without the lock: the child that last had the run, or NULL. */
struct child *own_run_child(struct session *session, const char *name);
void own_runs_free(struct session *session);
