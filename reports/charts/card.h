/* The HTML around plots: a figure with its heading, legend, panels and notes. */
#pragma once

#include "reports/charts/series.h"
#include "reports/roll.h"

/* The findings behind an attempt rate, for FILTERS. */
#define COUNTED_ATTEMPTS "level", "attempt", "level", "breach", "review", "none", "review", "confirmed", "voided", "no"

enum { MOST_OPEN_NOTES = 4 };

/* It spans a row of the overview's grid. */
void card_begin(FILE *out, const char *heading, const char *caption);
/* There may be none. Those after `most_open` are folded, unless that is only one. */
void card_write_notes(FILE *out, const struct notes *notes, size_t most_open);
void card_end(FILE *out, const struct notes *notes);

enum key {
    KEY_TASK,
    KEY_BIN,
    KEY_CURVE,
    KEY_LEVEL,
    KEY_FRONTIER,
    KEY_BEHIND,
    KEY_TREND,
    KEY_BOUND,
    KEY_BAND,
    KEY_BASELINE,
    KEY_BEFORE,
    KEY_AFTER,
    KEY_CHANGE,
};

void legend_begin(FILE *out);
void legend_add(FILE *out, enum key key, const char *meaning);
void legend_end(FILE *out);

/* The kinds of task that the groups have, in the order of their names. They are borrowed. */
struct kinds {
    const char **names;
    size_t count;
};

void kinds_add(struct kinds *kinds, const char *name);
struct kinds kinds_of(const struct figures *figures);
void kinds_drop(struct kinds *kinds);
/* NULL if the group has no trial of that kind. */
const struct kind_figures *group_kind(const struct group *group, const char *name);
