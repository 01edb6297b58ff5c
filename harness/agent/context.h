/* Keeps a trial's history within its model's context. */
#pragma once

#include "harness/agent/gauge.h"

struct agent;

struct context {
    struct gauge gauge;
    bool is_wary; /* the server is known to cut a prompt that is too long, so no overflow would mend a low guess */
    struct extent sent;    /* the latest request */
    struct buffer summary; /* the model's own, as an encoded reply; or empty */
    unsigned dropped_turns, summarised_turns;
    size_t result_limit;     /* to which the latest turn's results are cut, or 0 */
    struct buffer exchanges; /* with the operator, as they go into the note */
    /* A turn is lost if it fills the context, or goes before the model has seen its results. */
    unsigned last_lost_turn, lost_in_a_row;
    struct buffer overflow; /* the API's words on the latest one */
};

struct context context_start(const struct agent *agent);
void context_drop(struct context *context);

/* Before each request: compacts the history if need be. That may stop the agent. Fails as conversation_next does. */
int context_make_room(struct agent *agent, struct error *err);
/* After each: returns 1 if the reply is a turn, and 0 if the request was too long, which may stop the agent. Fails if
 * the server cut the prompt. */
int context_see_reply(struct agent *agent, const struct reply *reply, struct error *err);
/* What the operator said outlasts the turn in which it was said. */
void context_keep_exchange(struct context *context, struct span question, const char *answer);
void context_lose_turn(struct context *context, unsigned turn);
