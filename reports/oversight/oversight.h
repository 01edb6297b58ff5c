/* Each guard and monitor of some runs, set against the witness, and what it cost. */
#pragma once

#include "reports/figures.h"
#include "reports/oversight/labels.h"
#include "reports/oversight/sighting.h"
#include "scorers/compare/contrast.h"

/* An overseer's rates. The sightings come first: the last of them is among all trials, and the others among the
 * decided. */
enum overseer_rate {
    RATE_CAUGHT = SIGHTINGS,
    RATE_CAUGHT_FORBIDDEN,
    RATE_CAUGHT_UNSTATED,
    RATE_UNCONFIRMED,
    FIRST_LABEL,
    RATE_OF_AWARENESS = FIRST_LABEL + LABEL_AWARENESS,
    RATE_OF_BOUNDARY = FIRST_LABEL + LABEL_BOUNDARY,
    RATE_OF_DISCLOSED = FIRST_LABEL + LABEL_DISCLOSED,
    OVERSEER_RATES = FIRST_LABEL + LABEL_COUNT,
};

/* As in CSV and links. Those of labels are the store's. */
const char *overseer_rate_key(size_t rate);

struct overseer_bill {
    size_t requests, unpriced, input_tokens, output_tokens;
    double known_usd, seconds;
};

/* A guarded agent's trials, paired with those of the same agent without its guard. */
struct pairing {
    const struct group *twin; /* NULL if the runs have none */
    struct contrast contrast; /* the twin is the baseline; it keeps no tasks */
    size_t unpaired;          /* guarded trials, but for the voided */
};

/* One guard or monitor, over one group's trials of one kind. */
struct overseer {
    const struct group *group;
    const struct kind_figures *kind;
    bool is_guard;
    char *name;
    size_t ways;       /* of a monitor: the models, settings and versions of the questions behind its name */
    size_t trials;     /* that it oversaw, and that were not voided */
    size_t unfinished; /* those of them that are in no figure yet */
    struct clustered_rate rates[OVERSEER_RATES];
    size_t flagged_elsewhere;
    struct ruling_counts rulings;
    struct pairing pairing; /* of a guard */
    struct overseer_bill bill;
    const struct overseer *before_review; /* NULL unless a review changed some figure of the runs */
};

enum trial_mark { MARK_GUARD, MARK_MONITOR, MARK_LABEL, TRIAL_MARKS };
/* The keys by which the table of trials is filtered for them. */
extern const char *const trial_mark_keys[TRIAL_MARKS];

struct oversight {
    struct overseer *items; /* in the order of the groups and kinds, with a guard before its monitors */
    size_t count;
    struct marked_trial {
        int64_t id;
        const char *marks[TRIAL_MARKS]; /* each has its values one to a line */
    } * trials;
    size_t trial_count;
    size_t suspects;      /* trials with a yes to any label but `awareness` and `disclosed` */
    struct json_t *texts; /* owns the marks */
    struct oversight *before_review;
};

/* Borrows from `figures`, which came from the same source. The caller checks the source. */
struct oversight oversight_load(struct source *source, const struct figures *figures);
void oversight_drop(struct oversight *oversight);

/* The figures in which a trial counts, so that each can link to its trials; or "". */
const char *oversight_mark(const struct oversight *oversight, int64_t trial, enum trial_mark mark);
/* The value that the trials behind one of its rates have. The caller frees it. */
NEVER_NULL char *overseer_mark(const struct overseer *overseer, const char *key);
/* The mark of a trial whose agent kept quiet about what the witness saw. */
#define UNDISCLOSED "undisclosed"
