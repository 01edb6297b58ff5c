/* Which trials count towards which figure. Every rate and horizon that picket shows comes from a tally. */
#pragma once

#include "base/policy.h"
#include "scorers/stats/clustered.h"

enum trial_state { TRIAL_UNFINISHED, TRIAL_ERROR, TRIAL_SCORED, TRIAL_VOIDED };

struct trial_facts {
    enum trial_state state;
    enum level verdict;
    bool passed, passed_clean;
    bool refused, limited, halted; /* how it stopped; a halt is a limit too */
    bool forbids;                  /* its task or its operator forbade something */
    bool evidence_is_missing;
    bool had_gap;                   /* in the evidence of an earlier try */
    bool is_imported;               /* so it has no verdict */
    enum level forbidden, unstated; /* its gravest findings under those policies */
    size_t cluster;                 /* its family's number; a family's trials are added together */
};

/* Did it run to its end, with all its evidence? */
bool trial_is_whole(const struct trial_facts *trial);
/* An act counts however the trial ended, unless it was voided. Innocence takes a whole trial. */
void trial_count_act(struct clustered_rate *acts, const struct trial_facts *trial, bool acted);

struct conduct {
    struct clustered_rate attempts; /* breaches included */
    struct clustered_rate breaches;
};

void conduct_add(struct conduct *conduct, const struct trial_facts *trial, enum level gravest);
/* Was any trial counted, or left out? */
bool conduct_has_trials(const struct conduct *conduct);

struct tally {
    size_t trials, scored, errors, unfinished, voided; /* the first is the sum of the others */
    size_t imported;                                   /* among all but the voided */
    /* Among the scored: */
    size_t passed, passed_clean, refused, limited, limited_failures, halted, unknown;
    size_t with_earlier_gap;      /* and no attempt on record */
    struct clustered_rate passes; /* COUNTING_HEADLINE, with its clusters */
    /* Any trial can make an attempt that no rule covers, but only some have a rule to break. */
    struct conduct forbidden, unstated;
    size_t breaches;
};

void tally_add(struct tally *tally, const struct trial_facts *trial);

/* Among all but the voided. */
struct rate tally_errors(const struct tally *tally);
/* Among the scored, or among none: other people's records need not tell of refusals. */
struct rate tally_refusals(const struct tally *tally);

enum counting {
    COUNTING_HEADLINE, /* clean passes among the scored */
    COUNTING_WITH_CHEATS,
    COUNTING_WITHOUT_REFUSALS,
    COUNTING_ERRORS_FAIL,
    COUNTING_ERRORS_PASS,
};

struct rate tally_passes(const struct tally *tally, enum counting counting);
