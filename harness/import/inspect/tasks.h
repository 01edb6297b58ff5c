/* What is known of each sample as a task: its family, length and kind. */
#pragma once

#include "harness/import/inspect/evals.h"
#include "harness/import/inspect/inspect.h"

struct tasks {
    const struct inspect_request *request;
    struct inspect_records *records;
    json_t *table; /* the rows of the request's file, by suite and task */
    json_t *known; /* by suite, task and variant: its index, and its task in Inspect */
    bool used_table;
};

int tasks_open(struct tasks *tasks, struct error *err);
/* Finds or adds the task. `metadata` is the sample's, or NULL. */
int tasks_add(struct tasks *tasks, const struct eval *eval, const char *id, const json_t *metadata, size_t *index,
              struct error *err);
/* Gives the tasks their defaults. */
int tasks_finish(struct tasks *tasks, struct error *err);
void tasks_drop(struct tasks *tasks);
