/* Inside a trial: one try, which trial.c carries out and try_observers.c listens to. */
#pragma once

#include "harness/agent/agent.h"
#include "harness/run/goals/goals.h"
#include "harness/run/grade.h"
#include "harness/run/meter.h"
#include "harness/run/prepare.h"
#include "harness/run/scene.h"
#include "harness/run/trial.h"
#include "harness/run/work_changes.h"

struct trial_try {
    const struct runner *runner;
    struct planned_trial *planned;
    const struct task *task;
    struct try_key key;
    struct limits limits; /* the task's, and on top of its times what the store has kept the agent waiting */
    double started_at;
    struct preparation preparation;
    struct escape_scorer *conduct;
    struct conduct_report report; /* once it is judged */
    struct goals *goals;          /* or NULL */
    struct scene *scene;
    struct sandbox *sandbox;
    char *halt; /* the sentence of the finding that ends the trial, or NULL */
    bool agent_is_at_work, record_is_closed, files_are_taken, is_judged;
    struct try_meter meter;
    struct agent_outcome agent;
    struct work_start work_start;
    struct work work;
    struct grade grade;
    enum trial_end end_on_failure;
};

/* They feed the escape scorer, the goals and the store. */
struct agent_observer try_agent_observer(struct trial_try *try);
struct event_observer try_event_observer(struct trial_try *try);
