/* Grades a run's stored work again, with the scorers that its suites have now. */
#pragma once

#include "harness/run/plan.h"
#include "harness/store/grades.h"

enum task_standing {
    TASK_SAME,    /* in all but its scorer */
    TASK_CHANGED, /* or gone: its trials did other work than the scorer asks for */
    TASK_NOT_CHOSEN,
    TASK_SUITE_NOT_GIVEN,
};

/* One of the run's. */
struct regrade_task {
    char *suite, *label;
    int64_t a_trial;
    enum task_standing standing;
    char *change;                /* if it has changed, a phrase that says how */
    struct planned_task planned; /* if it is the same, with the limits that it ran under */
    struct digest grader_hash;
};

struct mark {
    double score; /* NAN: none, and then the rest means nothing */
    bool passed, passed_clean;
};

enum regrading {
    REGRADING_NOT_REACHED,
    REGRADING_SAME,
    REGRADING_FLIPPED,  /* passed or passed_clean differs */
    REGRADING_MOVED,    /* only the score differs */
    REGRADING_SCORED,   /* it had no score */
    REGRADING_KEPT,     /* the store lacks what its grader needs */
    REGRADING_SKIPPED,  /* its task has changed */
    REGRADING_FAILED,   /* the grader did */
    REGRADING_UNSCORED, /* it never came as far as grading */
    REGRADING_COUNT
};
extern const char *const regrading_names[REGRADING_COUNT];

struct regrade_trial {
    struct try_key key;
    const struct regrade_task *task;
    char *model, *agent;
    unsigned epoch;
    bool cheated;
    double old_pass_at;
    struct digest old_grader_hash;
    struct mark old, new;
    enum regrading result;
    char *reason; /* why it was not graded, or NULL */
};

/* Starts zeroed, and is filled by the functions below in their order. */
struct regrade {
    struct regrade_task *tasks;
    size_t task_count;
    struct regrade_trial *trials;
    size_t trial_count;
    bool names_agents; /* a table for people should */
};

/* Holds each of the run's tasks against the plan's. */
int regrade_match_tasks(struct regrade *regrade, const struct plan *plan, struct sqlite3 *views, const char *run,
                        struct error *err);
/* As plan_sandboxes, for the tasks whose graders need one. Only those stay in the plan, and with none it opens no host.
 */
int regrade_plan_sandboxes(struct regrade *regrade, struct plan *plan, const char *backend, const char *store_path,
                           struct buffer *faults, struct error *err);
/* Those of the tasks that are the same, or have changed. */
int regrade_list_trials(struct regrade *regrade, struct sqlite3 *views, const char *run, struct error *err);

struct regrade_means {
    struct sqlite3 *views;
    struct store *store; /* NULL: nothing is written */
    struct sandbox_host *host;
    size_t jobs;
    void (*see_progress)(size_t done, size_t count); /* optional; one call at a time */
};

/* Gives each trial its result. Fails only if the store does, or with -ECANCELED. */
int regrade_trials(struct regrade *regrade, const struct regrade_means *means, struct error *err);
/* It has no score, or one from another grader than its task's. */
bool regrade_left_behind(const struct regrade_trial *trial);
void regrade_drop(struct regrade *regrade);
