/* Names for METR's records, which know no suites, no versions of a task, and no settings of a model. */
#pragma once

#include "reports/figures.h"

/* A task as a fit tells it from others. */
struct metr_task {
    char *suite, *family, *name;
    double minutes;       /* NAN without a length */
    char *source;         /* of that length; optional */
    char *id, *family_id; /* set by metr_name_tasks */
};

/* The tasks are in the order of a fit: by suite, family, name and length. Their ids are distinct, and sort in that
 * order too, since resamples draw tasks by their place. Returns whether any had to be numbered for that. */
bool metr_name_tasks(struct metr_task *tasks, size_t count);
void metr_task_drop(struct metr_task *task);

/* An alias for each group, in their order. Only people's groups share one. */
struct notes metr_aliases(const struct figures *figures);
