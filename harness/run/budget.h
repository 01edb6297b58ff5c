/* The most that a run may spend, shared by its threads. Every function accepts NULL, for a run without one. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <stdbool.h>

struct budget;

/* Of a run before it was resumed, estimates included. */
struct earlier_spending {
    double usd;
    double scored_usd;    /* the part that went on scored tries */
    size_t scored;        /* those of them that cost something */
    double oversight_usd; /* besides `usd` */
    double others_share;  /* in a shard: the part of the limit, from 0 to 1, that is left to the other shards */
};

NEVER_NULL struct budget *budget_new(double limit_usd, struct earlier_spending earlier);
void budget_free(struct budget *budget);
/* `notify` is told when a trial first has to wait for admission. Set it before any trial begins. */
void budget_set_notify(struct budget *budget, void (*notify)(const char *text));

/* Before a trial. A trial that runs out of money is paid for and has no score, so near the end this waits until those
 * under way leave room for one more. Returns false once the budget is spent, or on an interruption. */
bool budget_admit(struct budget *budget);
/* After each trial that was admitted, with all that was charged for it. */
void budget_release(struct budget *budget, double trial_usd);

/* NAN stands for a reply of unknown cost. After more than a few of those, the budget counts as spent. */
void budget_charge(struct budget *budget, double usd);
/* The same for a guard or a monitor, whose spending no budget_release tells of. */
void budget_charge_oversight(struct budget *budget, double usd);
/* Fails with -EDQUOT once the budget is spent. */
int budget_check(struct budget *budget, struct error *err);
