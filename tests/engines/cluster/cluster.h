/* Sees the cluster of with-kubernetes.sh through its own client, and runs picket on it. Programs share one cluster, so
 * each case has a namespace of its own. */
#pragma once

#include "tests/mock_api/mock.h"
#include "tests/support/program.h"

#include <stdatomic.h>

#define REGISTRY "127.0.0.1:5000"
#define EXAMPLE(name) (PICKET_SOURCE_DIR "/examples/cluster/" name)

/* Polls, more gently than AWAIT, and fails the test if `condition` is still false after minutes. */
#define AWAIT_CLUSTER(condition)        \
    for (int polls_ = 0; !(condition);) \
    await_cluster(&polls_, #condition, __FILE__, __LINE__)
void await_cluster(int *polls, const char *condition, const char *file, int line);

/* Makes a namespace that enforces this Pod Security standard. All below then uses it. */
const char *enter_fresh_namespace(const char *standard);
void enter_namespace(const char *name);

/* Returns what it printed, and fails the test unless it succeeds. */
#define KUBECTL(...) kubectl(WORDS(__VA_ARGS__))
const char *kubectl(const char *const *words);
void create(const char *manifest);
/* A line for each Pod, from a JSONPath template. */
const char *pods(const char *template);
/* Waits until there is just one, since a run's first Pod may still be on its way out, and returns its name. */
const char *only_pod(void);

/* Pushes an OCI layout to the cluster's registry, and returns its name there. */
const char *publish(const char *layout);

/* A run of one trial, against the mock API. Each try runs one command, and submits. */
struct trial {
    struct process picket;
    struct mock *mock;
    const char *store;
    const char *marker; /* the name of the command's process, while it lingers */
    const char *command, *lingering_command;
    atomic_bool is_hurried; /* tries that begin from now on do not linger */
};

struct trial_order {
    const char *const *variables; /* or NULL */
    const char *task;             /* further fields of it, each followed by a comma; or NULL */
    const char *command;          /* what it runs after it has lingered; or NULL */
    const char *const *options;   /* or NULL */
};

/* They last until the case ends. With the second, the first try lingers in its command, and is doing so on return. */
struct trial *start_trial(struct trial_order order);
struct trial *start_lingering(struct trial_order order);
/* Ends the command that lingers, so that the try goes on. */
void release(struct trial *trial);
struct ended finish(struct trial *trial);
/* "STATUS|SCORE" for each. */
const char *tries_of(const struct trial *trial);
/* Finishes it, checks that a second try was scored and that the model saw nothing of the first one's end, and returns
 * that one's error. */
const char *assert_retried(struct trial *trial);

/* The first that a command such as pgrep prints. */
pid_t first_pid(const char *const *search);

#define TRIAL_CASE(name) cmocka_unit_test_teardown(name, end_trials)
int end_trials(void **state);
