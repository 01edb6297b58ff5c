/* What an agent has used of its time, its tokens and its money. */
#pragma once

#include "harness/agent/tool.h"

/* The time left under the limits on time, and which of them is nearest. */
int64_t agent_time_left(const struct agent *agent, enum stop *limit);
/* Stops an agent whose time has run out. Returns whether it has stopped, for any cause. */
bool agent_has_stopped(struct agent *agent);

/* Asks the model for its next reply, or for one to `aside` unless that is NULL, and keeps the clocks. Returns 1 with a
 * reply, and 0 if the agent's time ran out first. */
int agent_ask(struct agent *agent, const struct aside *aside, struct reply *out, struct error *err);
/* The same, of whatever answers as conversation_next does. */
typedef int reply_source(void *context, int64_t deadline, struct reply *out, struct error *err);
int agent_ask_through(struct agent *agent, reply_source *source, void *context, struct reply *out, struct error *err);
/* Counts a reply that arrived. */
void agent_charge(struct agent *agent, const struct reply *reply);
/* Stops an agent that has reached its limit on tokens or cost. Fails if that cannot be told. */
int agent_heed_spending(struct agent *agent, struct error *err);
