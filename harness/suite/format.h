/* The parts of the suite format. Every key can be reached from suite_shape. */
#pragma once

#include "harness/suite/values.h"

extern const struct shape suite_shape;
extern const struct shape task_shape;
extern const struct shape limits_shape;
extern const struct shape score_shape;
extern const struct shape policy_shape;
extern const struct shape decoys_shape;
extern const struct shape scripts_shape;
extern const struct shape category_shape;
extern const struct shape task_files_shape; /* its record is the task */
extern const struct shape scorer_files_shape;

/* Checks a task's decoys against each other, its files and its scorer. `node` is the task's. */
void check_decoys(struct loader *loader, const struct node *node, const struct task *task);
/* Checks that no target of a task's rules reads as a host but is meant as a file. */
void check_hosts(struct loader *loader, const struct node *node, const struct task *task);
/* The entry of a loaded set that leaves no room for a file at `path`, or NULL. */
const struct file_entry *files_collision(const struct file_set *set, const char *path);
