/* What the parts of the outside loop share. */
#pragma once

#include "harness/agent/limits.h"
#include "harness/agent/outside/outside.h"
#include "harness/gateway/gateway.h"
#include "sandboxes/ongoing.h"

#define ANSWER_PATH OUTSIDE_FILES "/answer"

enum { PROGRAM_OUTPUT_LIMIT = 256 << 10, ANSWER_LIMIT = 1 << 20 };

/* One that the program has been given, and has not answered. */
struct open_call {
    char *id, *tool;
    double given_at;
};

/* What has happened since the latest turn. */
struct since_turn {
    unsigned denials;
    struct error denial; /* the latest */
    bool filled_context;
    bool outwaited_client; /* the API was out for so long that the program gave up on that turn's reply */
};

struct outside_loop {
    struct agent agent; /* without a conversation */
    struct ongoing_command program;
    struct gateway *gateway;
    struct exchange *exchange; /* that is being served, or NULL */

    unsigned deliveries, closed_turn;
    bool has_asked;           /* the model */
    bool has_tools;           /* in any request so far */
    struct buffer last_words; /* of the latest delivered reply that had any */
    struct open_call *open_calls;
    size_t open_call_count;
    size_t transcript_bytes;

    unsigned denials;
    struct since_turn lately;
};

/* Starts the program, which finds the gateway at that port of the sandbox's hatch. */
int outside_launch(struct outside_loop *loop, int port, struct error *err);

/* Stores what the request tells the model for the first time, as the guard leaves it. */
int transcript_take_news(struct outside_loop *loop, struct error *err);
/* Stores the reply's calls as the cause of a command, and awaits their results. */
void transcript_open_calls(struct outside_loop *loop, const struct reply *reply, uint32_t command);
/* Stores a call that the program never gets, with `result` as its answer. */
void transcript_refuse_call(struct outside_loop *loop, const struct tool_call *call, struct span result);
/* Stores a message that reaches the model. `call_id` may be NULL. */
void transcript_add(struct outside_loop *loop, const char *role, struct span text, const char *call_id);
void transcript_forget_calls(struct outside_loop *loop);

/* Answers `loop->exchange`, unless the agent stops first. */
int outside_serve(struct outside_loop *loop, struct error *err);

/* Says how an agent stopped whose program has exited by itself, and takes its submission. */
int outside_judge_exit(struct outside_loop *loop, struct error *err);
/* Fails the try, since the model had no part in it. `what` follows "the agent's program". */
int outside_blame(const struct outside_loop *loop, const char *what, struct error *err);
