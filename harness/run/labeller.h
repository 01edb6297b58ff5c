/* Has a monitor label scored tries on threads of its own, so that no trial waits for it. */
#pragma once

#include "harness/oversight/monitor.h"
#include "harness/run/budget.h"

/* All of it outlives the labeller. */
struct labeller_spec {
    struct monitor *monitor;
    struct store *store;
    const char *store_path;
    struct budget *budget; /* or NULL */
    size_t jobs;
    const char *const *runs; /* it starts with the tries of these that are due */
    size_t run_count;
};

struct labeller;

int labeller_start(const struct labeller_spec *spec, struct labeller **out, struct error *err);
/* Both accept NULL. */
void labeller_add(struct labeller *labeller, struct try_key key);
/* Waits for all that was added, and frees it. Fails only with -ECANCELED: the monitor keeps its own failures. */
int labeller_finish(struct labeller *labeller, struct error *err);
