/* How many of a plan's trials run at a time. A plan must have its sandboxes by then. */
#pragma once

#include "harness/run/machine.h"
#include "harness/run/plan.h"

struct jobs {
    size_t count;
    char why[160]; /* a phrase for the operator */
};

/* For an operator who has not said. */
struct jobs jobs_choose(const struct plan *plan, struct machine machine);
/* The most that the back end and the limits on picket itself leave room for. `why` names the tightest. */
struct jobs jobs_most(const struct plan *plan);
/* The same for a monitor's threads, where no trial runs beside them. */
struct jobs jobs_most_labelling(void);
