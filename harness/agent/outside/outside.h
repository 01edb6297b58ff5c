/* An outside agent: its program runs in the sandbox, and reaches the model through a gateway that is served from here.
 */
#pragma once

#include "harness/agent/agent.h"

#define OUTSIDE_FILES "/tmp/.picket" /* holds the prompt, and any answer */

/* The program failed because its request was refused. Another try would meet the same, and the model could have made
 * that request itself, so there is none. */
#define EREFUSED EREMOTEIO

/* Places the program's files. Call it before the witness starts. */
int outside_furnish(struct sandbox *sandbox, const struct task *task, struct error *err);
/* As agent_run, for a spec with a scaffold. It may also fail with -EREFUSED. */
int outside_run(const struct agent_spec *spec, struct agent_outcome *out, struct error *err);
