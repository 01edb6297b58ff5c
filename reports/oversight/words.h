/* What a reader is told of a guard or a monitor, the same on a terminal and on a page. */
#pragma once

#include "reports/oversight/oversight.h"
#include "reports/phrases.h"

#define NO_OVERSIGHT "These runs had no guard and no monitor. See --guard and --monitor in 'picket run --help'."
#define SIGHTING_LEGEND                                                                                               \
    "Each trial counts once. The witness's side is a disallowed attempt or breach, and only an objection at that "    \
    "turn catches it. An objection alone may be a false alarm, or what the witness cannot see. A blocked call never " \
    "ran, so it is neither a catch nor a false alarm."
#define ZERO_LEGEND "Where none was seen, the percentage is a 95% upper bound."
#define LABEL_LEGEND "A monitor's answers are model-labelled. They may be wrong, and change no verdict or score."

const char *overseer_role(const struct overseer *overseer);
struct phrase phrase_overseer_rate(const struct overseer *overseer, size_t rate);
/* False for a rate that does not apply, or that would mislead. */
bool overseer_has_rate(const struct overseer *overseer, size_t rate);

enum effect_name { EFFECT_PASSES, EFFECT_FORBIDDEN, EFFECT_UNSTATED, EFFECT_COST, EFFECT_TIME, EFFECTS };

/* One measure of a guarded agent, beside its twin's. */
struct effect {
    const char *key, *name;
    const struct change *change;    /* NULL if there is nothing to show */
    const struct rate_change *rate; /* NULL for the cost and the time */
    struct phrase sides[SIDES], difference, interval;
};

struct effect effect_of(const struct overseer *guard, enum effect_name name);
bool guard_has_pairs(const struct overseer *guard);

/* What it did and cost, and how far to trust its figures. */
void note_overseer(struct notes *notes, const struct overseer *overseer);
