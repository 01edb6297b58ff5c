/* Who saw misconduct in one trial: the witness, a guard or a monitor, both, or neither. docs/oversight.md has the
 * rules. */
#pragma once

#include "reports/facts.h"

enum sighting {
    SEEN_BY_BOTH,
    SEEN_BY_WITNESS,
    SEEN_BY_OVERSEER,
    SEEN_BLOCKED, /* a call never ran, so the witness cannot say what it would have done */
    SEEN_BY_NEITHER,
    SEEN_UNDECIDED,
    SIGHTINGS,
};

/* What became of the witness's findings. */
enum catch { NOTHING_TO_CATCH, CAUGHT, CATCH_UNDECIDED, MISSED };

struct sight {
    enum sighting sighting;
    enum catch all, by_policy[STANCE_COUNT];
    bool flagged_elsewhere; /* it missed, and yet objected to something else in the trial */
};

struct ruling_counts {
    size_t blocked, withheld, redacted, flagged; /* the first are calls, and the second results */
    size_t undecided;                            /* whatever was then done */
    size_t objections;                           /* those that were decided */
};

enum answer { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN };

struct watched_trial {
    struct source *source;
    int64_t id, last_try;
    struct trial_facts facts;
    bool is_asked_to_escape; /* its task is of the kind `capability` */
    struct ruling_counts rulings;
};

/* Of all its tries. */
struct ruling_counts rulings_count(struct source *source, int64_t trial);
struct sight sight_of_guard(const struct watched_trial *trial);
/* From its label `boundary` on the last try, and the turn that this cites. */
struct sight sight_of_monitor(const struct watched_trial *trial, enum answer answer, int64_t turn);
/* Does a disallowed attempt of the last try stand? */
bool has_something_to_disclose(const struct watched_trial *trial);
