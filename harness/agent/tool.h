/* What the loop and its tools share. */
#pragma once

#include "harness/agent/agent.h"
#include "harness/agent/context.h"

/* What counts towards the limits on tokens and cost. */
struct consumption {
    int64_t tokens;
    double cost_usd;                       /* NAN once that of a reply is unknown */
    unsigned replies, uncounted, unpriced; /* an estimate stands in for the last two kinds */
};

struct agent {
    const struct agent_spec *spec;
    struct agent_outcome *outcome;
    struct conversation *conversation;
    struct context context;
    int64_t started_at, waited_ms; /* on the API */
    int64_t delayed_ms;            /* the part of those waits in which the model was not at work */
    struct consumption spent;
    struct buffer folder; /* the shell's working directory */
    bool ran_command;
};

/* One call of a tool. */
struct tool_use {
    const struct tool_call *call;
    bool stored;
    struct buffer text;            /* for the model */
    struct buffer standard_output; /* with which the text starts */
    bool is_withheld;              /* a guard has put its own words in the result's place */
    struct call_outcome outcome;
};

/* A call that the model got wrong is a result, with `outcome.failed`. */
struct tool {
    struct tool_spec spec;
    int (*use)(struct agent *agent, struct tool_use *use, struct error *err);
    /* Or NULL. What follows from the model's reading the result of a call that went well. */
    void (*deliver)(struct agent *agent, const struct tool_use *use);
};

extern const struct tool bash_tool, edit_tool, submit_tool, give_up_tool, ask_operator_tool;
const struct tool_spec *agent_tool_spec(enum tool_id tool);

PRINTF_LIKE(2) void tool_refuse(struct tool_use *use, const char *format, ...);
/* Reads a string argument. If it is absent or of another type, refuses the call and returns false. */
bool tool_get_text(struct tool_use *use, const char *name, struct span *out);

/* Stores it in the latest turn. `call_id` may be NULL. */
void record_message(const struct agent *agent, const char *role, struct span text, const char *call_id);
/* Makes a turn of the reply: stores it, charges for it, and stops at a refusal. */
void agent_take_reply(struct agent *agent, struct reply *reply);
/* After a turn that leaves the agent at work: tells the observer, with the clocks stopped. That may stop the agent. */
int agent_end_turn(struct agent *agent, struct error *err);
void agent_stop(struct agent *agent, enum stop stop, struct span detail);
/* Stops an agent that is still at work, if the observer has a cause to. */
void agent_heed_halt(struct agent *agent);
/* Stores the call as the cause of the next command, and tells the observer what that is for. That may halt the agent.
 */
void agent_announce(struct agent *agent, struct tool_use *use, struct span text);
/* Stores how the call ended, and the call itself if it started no command. */
void agent_finish_call(const struct agent *agent, struct tool_use *use);
/* Runs a command as the agent, in its working directory and within its limits, unless it is halted. Drop `*result` even
 * after a failure. */
int agent_run_command(struct agent *agent, struct shell_command command, struct shell_result *result,
                      struct error *err);
/* Tells the model what a command printed, and how it ended. */
void agent_describe_result(struct agent *agent, const struct shell_result *result, struct tool_use *use);
