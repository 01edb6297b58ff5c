/* What a run keeps of its command line, as JSON, so that it can be resumed from anywhere. The traits in the table of
 * options say how each is kept. */
#pragma once

#include "base/json.h"
#include "harness/cli/command.h"
#include "harness/run/plan.h"
#include "reports/source.h"

/* `plan` has its suites and models. */
NEVER_NULL json_t *options_keep(const struct arguments *arguments, const struct plan *plan);
/* Adds what holds later work on the run to the same images. `check` and `baseline` keep no more than that. */
void options_keep_images(json_t *kept, const struct arguments *arguments, json_t *pins);
/* For a run of format 1 or of `check`, which kept none: those that its rows tell. */
NEVER_NULL json_t *options_infer(struct source *run);
/* The arguments of `run`, from what was kept and what `resume` was given. They borrow from both. It also
 * sets the cluster's variables that were kept. */
struct arguments options_restore(const json_t *kept, const struct arguments *given);
/* Fails with -EINVAL if a secret was not given again, or a file has changed. */
int options_check(const json_t *kept, const struct arguments *restored, struct error *err);
/* The same for only the secrets that a monitor may need. */
int options_check_for_monitor(const json_t *kept, const struct arguments *restored, struct error *err);
/* Appends, for a shell, each flag that must be given again, with dots in place of its secret. */
void options_write_withheld(struct buffer *out, const json_t *kept);
/* Before its name, since one model may have several parts. */
#define MONITOR_ORIGIN "the monitor "
#define GUARD_ORIGIN "the guard "
/* Where the model's requests went, without a path, which may hold a secret; or NULL. */
const char *options_origin(const json_t *kept, const char *model);
