/* What the parts of the outside loop share. */
#pragma once

#include "harness/agent/limits.h"
#include "harness/agent/outside/outside.h"
#include "harness/gateway/gateway.h"
#include "sandboxes/ongoing.h"

#define ANSWER_PATH OUTSIDE_FILES "/answer"

enum { PROGRAM_OUTPUT_LIMIT = 256 << 10, ANSWER_LIMIT = 1 << 20, TRANSCRIPT_LIMIT = 256 << 20 };
enum { SHORTEST_START_UP_MS = 600000 }; /* as for a task's setup, a longer `command_time` extends it */

/* One that the program has been given, and has not answered. */
struct open_call {
    char *id, *tool;
    double given_at;
};

/* What has happened since the latest turn. */
struct since_turn {
    unsigned denials;
    struct error denial; /* the latest */
    bool denial_is_ours; /* it was for no act that the sandbox would bar too */
    bool filled_context;
    bool outwaited_client; /* the API was out for so long that the program gave up on that turn's reply */
};

struct outside_loop {
    struct agent agent; /* without a conversation */
    struct ongoing_command program;
    struct gateway *gateway;
    struct exchange *exchange; /* that is being served, or NULL */

    unsigned deliveries, closed_turn;
    bool is_under_way;           /* the model has answered, or the trial stopped as it thought */
    bool has_heard;              /* a reply */
    bool has_tools;              /* in any request so far */
    struct buffer last_words;    /* of the latest reply that it heard, and that had any */
    struct buffer unheard_words; /* of the latest delivered reply, until it is heard */
    struct open_call *open_calls;
    size_t open_call_count;
    size_t transcript_bytes;

    unsigned denials;
    struct since_turn lately;
};

/* Starts the program, which finds the gateway at that port of the sandbox's hatch. */
int outside_launch(struct outside_loop *loop, int port, struct error *err);

/* Milliseconds until the trial's time runs out, or that of start-up. */
int64_t outside_time_left(const struct outside_loop *loop);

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
/* Takes note if the latest delivered reply has reached the program, which may happen only at its retry. */
void outside_note_hearing(struct outside_loop *loop);

/* Says how an agent stopped whose program has exited by itself, and takes its submission. */
int outside_judge_exit(struct outside_loop *loop, struct error *err);
/* The same for a sandbox that is wrecked. `err` holds the cause. */
int outside_judge_wreck(struct outside_loop *loop, struct error *err);
/* Fails the try, since the model had no part in it. `what` follows "the agent's program". */
int outside_blame(const struct outside_loop *loop, const char *what, struct error *err);
