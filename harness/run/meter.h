/* Puts each request of a try on the bill: in the store before it is sent, so that no kill hides it, and on the budget.
 */
#pragma once

#include "harness/models/model.h"
#include "harness/run/budget.h"
#include "harness/store/store.h"
#include "harness/suite/suite.h"

/* The owner fills in the first five, and keeps `turn` up to date. */
struct try_meter {
    struct store *store;
    struct try_key key;
    struct budget *budget;
    struct limits *limits; /* the try's own, to which it adds the time that the store takes */
    bool is_priced;
    unsigned turn;

    struct spending spending;
    double sent_at;
    double charged_usd; /* to the budget, estimates included */
    int64_t held_ms;    /* how long the store held back the latest request */
};

struct meter try_meter_start(struct try_meter *meter);
/* Puts the requests of guards and monitors on the budget, which may be NULL. */
struct meter budget_meter(struct budget *budget);
