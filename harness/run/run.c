#include "harness/run/run.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "harness/run/labeller.h"
#include "harness/run/late_grade.h"
#include "harness/run/pool.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_TRIES = 3, PAUSE_BEFORE_RETRY_MS = 1000 };

struct turn_to_come {
    struct planned_trial trial;
    unsigned failures; /* under this runner */
    int64_t not_before;
    struct turn_to_come *next;
};

struct run {
    struct runner runner;
    atomic_bool *unusable; /* for each model */
    atomic_size_t scored;
    struct labeller *labeller; /* NULL without a monitor */

    /* Trials that failed come after all the plan's, so that their cause has time to pass. */
    pthread_mutex_t lock;
    size_t begun; /* of the plan's */
    struct turn_to_come *first_retry, *last_retry;
};

static void put_off(struct run *run, struct turn_to_come *turn)
{
    turn->failures++;
    turn->not_before = clock_ms() + (int64_t)turn->failures * PAUSE_BEFORE_RETRY_MS;
    turn->next = NULL;
    pthread_mutex_lock(&run->lock);
    *(run->first_retry ? &run->last_retry->next : &run->first_retry) = turn;
    run->last_retry = turn;
    pthread_mutex_unlock(&run->lock);
}

/* NULL if there is none. The caller frees it. */
static struct turn_to_come *next_turn(struct run *run)
{
    struct turn_to_come *turn = NULL;
    pthread_mutex_lock(&run->lock);
    if (run->begun < run->runner.plan->trial_count) {
        turn = must_calloc(1, sizeof *turn);
        turn->trial = plan_trial(run->runner.plan, run->begun++);
    } else if (run->first_retry) {
        turn = run->first_retry;
        run->first_retry = turn->next;
    }
    pthread_mutex_unlock(&run->lock);
    return turn;
}

static int take_turn(struct run *run, struct turn_to_come *turn, struct error *err)
{
    if (turn->trial.past.agent_is_done) {
        int end = late_grade(&run->runner, &turn->trial, err);
        if (end != TRIAL_END_UNTIL_NEXT_TRY)
            return end;
    }
    const size_t model = run->runner.plan->trials[turn->trial.index].model;
    if (run->unusable[model] || !interrupt_sleep_ms(turn->not_before - clock_ms()))
        return TRIAL_END_ERROR;
    bool may_try_again = turn->failures + 1 < MOST_TRIES && !model_is_human(turn->trial.model);
    int end = trial_try_once(&run->runner, &turn->trial, may_try_again, err);
    if (end == TRIAL_END_MODEL_UNUSABLE)
        run->unusable[model] = true;
    return end;
}

/* A thread that finds nothing can leave: whichever adds a trial is still there to take it. */
static int run_next(void *context, size_t thread, struct error *err)
{
    (void)thread;
    struct run *run = context;
    scoped(heap) struct turn_to_come *turn = next_turn(run);
    if (!turn)
        return 0;
    int end = take_turn(run, turn, err);
    if (end < 0) {
        interrupt_request(); /* nothing that the other trials do could be stored */
        return end;
    }
    if (end == TRIAL_END_SCORED) {
        run->scored++;
        labeller_add(run->labeller, (struct try_key){ turn->trial.id, turn->trial.past.tries });
    }
    if (end == TRIAL_END_UNTIL_NEXT_TRY)
        put_off(run, MOVE(turn));
    return POOL_AGAIN;
}

int run_trials(const struct runner *runner, const char *name, size_t jobs, struct error *err)
{
    const struct plan *plan = runner->plan;
    scoped(heap) atomic_bool *unusable = must_calloc(plan->model_count + 1, sizeof *unusable);
    struct run run = { .runner = *runner, .unusable = unusable, .lock = PTHREAD_MUTEX_INITIALIZER };
    const struct labeller_spec labelling = {
        plan->monitor, runner->store, plan->store_path, plan->budget, jobs, &name, 1
    };
    int status = plan->monitor ? labeller_start(&labelling, &run.labeller, err) : 0;
    if (status == 0)
        status = pool_run(jobs < plan->trial_count ? jobs : plan->trial_count, jobs, run_next, &run, err);
    while (run.first_retry) { /* an interruption leaves them */
        scoped(heap) struct turn_to_come *left = run.first_retry;
        run.first_retry = left->next;
    }
    const char *ending = status == -ECANCELED             ? "interrupted"
                         : run.scored < plan->trial_count ? "incomplete"
                                                          : "finished";
    struct error later;
    int labelled = labeller_finish(run.labeller, status < 0 ? &later : err);
    status = status < 0 ? status : labelled;
    int marked = store_finish_run(runner->store, name, ending, status < 0 ? &later : err);
    return status < 0 ? status : marked;
}
