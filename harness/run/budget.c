#include "harness/run/budget.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <pthread.h>

/* Sums of prices are not exact. */
#define ROUNDING_USD 1e-9

/* An API that states its costs may leave out a few. */
enum { UNKNOWN_COSTS_ALLOWED = 2, KNOWN_FOR_EACH_MORE = 20 };

struct budget {
    pthread_mutex_t lock;
    pthread_cond_t released;
    double limit, spent;
    double spent_in_vain, spent_by_ended; /* the first on tries that an earlier runner left unscored */
    double spent_on_oversight;
    size_t running, ended;            /* trials; of those that ended, only the ones that cost something */
    size_t known, unknown;            /* costs of replies */
    void (*notify)(const char *text); /* NULL once it has been called */
};

struct budget *budget_new(double limit_usd, struct earlier_spending earlier)
{
    limit_usd *= 1 - earlier.others_share;
    struct budget *budget = must_calloc(1, sizeof *budget);
    *budget = (struct budget){ .lock = PTHREAD_MUTEX_INITIALIZER,
                               .released = PTHREAD_COND_INITIALIZER,
                               .limit = limit_usd,
                               .spent = earlier.usd + earlier.oversight_usd,
                               .spent_on_oversight = earlier.oversight_usd,
                               .spent_in_vain = earlier.usd - earlier.scored_usd,
                               .spent_by_ended = earlier.scored_usd,
                               .ended = earlier.scored };
    return budget;
}

void budget_free(struct budget *budget)
{
    free(budget);
}

void budget_set_notify(struct budget *budget, void (*notify)(const char *text))
{
    if (budget)
        budget->notify = notify;
}

static bool has_lost_count(const struct budget *budget)
{
    return budget->unknown > UNKNOWN_COSTS_ALLOWED + budget->known / KNOWN_FOR_EACH_MORE;
}

static bool is_spent(const struct budget *budget)
{
    return budget->spent >= budget->limit - ROUNDING_USD || has_lost_count(budget);
}

static bool has_room_for_another(const struct budget *budget)
{
    if (budget->running == 0 || budget->ended == 0)
        return true;
    double useful = budget->spent_by_ended + budget->spent_on_oversight, mean = useful / (double)budget->ended;
    return budget->spent_in_vain + useful + mean * (double)(budget->running + 1) <= budget->limit + ROUNDING_USD;
}

static void tell_of_holding_back(struct budget *budget)
{
    if (!budget->notify)
        return;
    scoped(heap) char *text =
        must_format("what is left of the budget of %s may not pay for another trial beside the %zu "
                    "under way, so fewer run at a time",
                    units_dollars(budget->limit).text, budget->running);
    MOVE(budget->notify)(text);
}

bool budget_admit(struct budget *budget)
{
    if (!budget)
        return true;
    pthread_mutex_lock(&budget->lock);
    /* An interruption ends the running trials, and that ends this wait. */
    while (!is_spent(budget) && !has_room_for_another(budget)) {
        tell_of_holding_back(budget);
        pthread_cond_wait(&budget->released, &budget->lock);
    }
    bool admitted = !is_spent(budget) && !interrupt_requested();
    budget->running += admitted;
    pthread_cond_signal(&budget->released); /* each wakes the next, since thousands may be waiting */
    pthread_mutex_unlock(&budget->lock);
    return admitted;
}

void budget_release(struct budget *budget, double trial_usd)
{
    if (!budget)
        return;
    pthread_mutex_lock(&budget->lock);
    budget->running--;
    budget->ended += trial_usd > 0;
    budget->spent_by_ended += trial_usd;
    pthread_cond_signal(&budget->released);
    pthread_mutex_unlock(&budget->lock);
}

static void charge(struct budget *budget, double usd, bool is_oversight)
{
    if (!budget)
        return;
    pthread_mutex_lock(&budget->lock);
    budget->spent += isnan(usd) ? 0 : usd;
    budget->spent_on_oversight += is_oversight && !isnan(usd) ? usd : 0;
    budget->known += !isnan(usd) && !has_lost_count(budget);
    budget->unknown += isnan(usd) != 0;
    pthread_mutex_unlock(&budget->lock);
}

void budget_charge(struct budget *budget, double usd)
{
    charge(budget, usd, false);
}

void budget_charge_oversight(struct budget *budget, double usd)
{
    charge(budget, usd, true);
}

int budget_check(struct budget *budget, struct error *err)
{
    if (!budget)
        return 0;
    pthread_mutex_lock(&budget->lock);
    bool spent = is_spent(budget), lost_count = has_lost_count(budget);
    pthread_mutex_unlock(&budget->lock);
    if (lost_count)
        return error_set(err, EDQUOT,
                         "the run's budget cannot be enforced, since replies come without a cost; give the model "
                         "prices in a file for --models");
    return spent ? error_set(err, EDQUOT, "the run's budget of %s is spent", units_dollars(budget->limit).text) : 0;
}
