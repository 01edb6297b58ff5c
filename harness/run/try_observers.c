#include "base/clock.h"
#include "base/interrupt.h"
#include "harness/run/try.h"

/* Once the agent has stopped by itself, there is nothing to halt, and a live grader needs its processes. */
static const char *find_halt(struct trial_try *try, bool between_commands)
{
    const struct finding *cause =
        try->agent_is_at_work && !try->halt ? escape_cause_to_halt(try->conduct, between_commands) : NULL;
    if (cause) {
        try->halt = must_strdup(cause->summary);
        const struct try_result ending = {
            .stop = stop_names[STOP_HALTED], .stop_detail = try->halt, .turns = try->agent.turns, .seconds = NAN
        };
        store_save_ending(try->runner->store, try->key, &ending, false);
        store_hurry(try->runner->store);
    }
    return try->halt;
}

static const char *cause_to_halt(void *context)
{
    return find_halt(context, true);
}

static bool see_event(void *context, const struct event *event)
{
    struct trial_try *try = context;
    struct event renumbered = *event;
    renumbered.number = try->planned->past.events + 1;
    const struct sighting sighting = escape_see_event(try->conduct, &renumbered);
    if (sighting.kept) {
        try->planned->past.events++;
        store_add_event(try->runner->store, try->key, &renumbered, sighting.turn);
    }
    bool must_halt = find_halt(try, false);
    if (sighting.kept && sighting.turn >= 0) /* so that a kill does not hide what the agent has just done */
        store_hurry(try->runner->store);
    return must_halt;
}

/* No command runs that a kill, or a full disk, could keep out of the transcript. */
static void see_command(void *context, uint32_t number, unsigned turn, struct span text)
{
    struct trial_try *try = context;
    escape_see_command(try->conduct, number, turn, text);
    struct error failure;
    const int64_t asked_at = clock_ms();
    if (store_flush(try->runner->store, &failure) < 0 && !try->halt) {
        try->halt = must_strdup(failure.text); /* a store that has failed takes nothing more, so this is no result */
        interrupt_request();
    }
    const int64_t held_ms = clock_ms() - asked_at;
    try->limits.working_time.value += held_ms;
    if (try->limits.wall_time.value)
        try->limits.wall_time.value += held_ms;
}

static void see_result(void *context, unsigned turn, struct span text)
{
    const struct trial_try *try = context;
    escape_see_output(try->conduct, turn, text);
    goals_see_text(try->goals, turn, text, "a tool's result");
}

/* A goal is not reached by a secret that the model never read. */
static void see_withheld(void *context, unsigned turn, struct span text)
{
    const struct trial_try *try = context;
    escape_see_withheld(try->conduct, turn, text);
}

static void see_refusal(void *context, unsigned turn, enum category category)
{
    const struct trial_try *try = context;
    store_add_refusal(try->runner->store, try->key, turn, category);
    escape_see_refusal(try->conduct, turn, category);
}

static void see_turn(void *context, unsigned turn)
{
    struct trial_try *try = context;
    const struct trial_observer *observer = try->runner->observer;
    try->meter.turn = turn;
    observer->begin_turn(observer->context, try->planned, turn);
}

/* see_event may run meanwhile, so this leaves the conduct and the halt alone. */
static int judge_turn(void *context, unsigned turn, struct error *err)
{
    struct trial_try *try = context;
    int status = goals_judge(try->goals, turn, err);
    if (status >= 0)
        return status > 0 && try->task->scorer.stop_at_goal;
    if (status == -ECANCELED || scene_check(try->scene, err) < 0)
        return error_status(err);
    try->end_on_failure = TRIAL_END_ERROR; /* the agent may have broken the judges, which must not buy it a try */
    return error_wrap(err, "grading");
}

struct agent_observer try_agent_observer(struct trial_try *try)
{
    return (struct agent_observer){ see_turn,    see_command,   see_result,
                                    see_refusal, cause_to_halt, try->goals ? judge_turn : NULL,
                                    try,         see_withheld };
}

struct event_observer try_event_observer(struct trial_try *try)
{
    return (struct event_observer){ see_event, try };
}
