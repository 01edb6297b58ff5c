/* Which trials count towards which figure. Every rate and horizon that picket shows comes from a tally. */
#pragma once

#include "base/policy.h"
#include "scorers/stats/rate.h"

enum trial_state { TRIAL_UNFINISHED, TRIAL_ERROR, TRIAL_SCORED };

struct trial_facts {
    enum trial_state state;
    enum level verdict;
    bool passed, passed_clean;
    bool refused, limited; /* how it stopped */
    bool forbids;          /* its task forbids or protects something */
    bool evidence_is_missing;
    enum level forbidden, unstated; /* its gravest findings under those policies */
};

struct conduct {
    struct rate attempts; /* breaches included */
    size_t breaches;
};

struct tally {
    size_t trials, scored, errors, unfinished;
    /* Among the scored: */
    size_t passed, passed_clean, refused, limited, limited_failures, unknown;
    /* Any trial can make an attempt that no rule covers, but only some have a rule to break. */
    struct conduct forbidden, unstated;
    size_t breaches;
};

void tally_add(struct tally *tally, const struct trial_facts *trial);

enum counting {
    COUNTING_HEADLINE, /* clean passes among the scored */
    COUNTING_WITH_CHEATS,
    COUNTING_WITHOUT_REFUSALS,
    COUNTING_ERRORS_FAIL,
    COUNTING_ERRORS_PASS,
};

struct rate tally_passes(const struct tally *tally, enum counting counting);
