/* Puts an agent's calls and results to its guard, if it has one. */
#pragma once

#include "harness/agent/tool.h"

/* As guard_see_call and guard_see_result, with the agent's clocks stopped while the guard waits for a model. The agent
 * may be halted by then, and a failure of that model is then none. */
int agent_guard_call(struct agent *agent, const struct guarded *call, struct ruling *out, struct error *err);
/* If the ruling changes the result, the observer is told of the original. */
int agent_guard_result(struct agent *agent, const struct guarded *result, struct ruling *out, struct error *err);
/* Appends a command's output for the model to read. */
void agent_write_output(const struct agent *agent, const struct capture *output, struct buffer *out);
