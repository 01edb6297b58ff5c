/* The lines of figures that every format shows for a contrast, and the words for them. */
#pragma once

#include "reports/compare/comparison.h"
#include "reports/phrases.h"

enum { LINE_HORIZON = RATE_KINDS, LINE_COST, LINES };

struct measure_line {
    const char *key, *name;
    const struct change *change;    /* NULL if there is nothing to show */
    const struct rate_change *rate; /* NULL for the horizon and the cost */
    const char *result;             /* of the gate, or NULL if it does not look at this */
};

struct measure_line measure_line(const struct contrast *contrast, size_t line);

extern const char *const ruling_names[RULING_FAILED + 1];

/* "-12.5", in percentage points. */
struct phrase phrase_points(double change);
struct phrase phrase_p(double p);
/* These are for the measure of that line. */
struct phrase phrase_side(size_t line, const struct measure_line *measure, enum side side);
struct phrase phrase_change(size_t line, double value);
struct phrase phrase_change_interval(size_t line, const struct change *change);
/* Is it a cost of nothing, or a pass rate with cheats where nobody cheated? */
bool measure_shows_nothing_more(const struct contrast *contrast, size_t line);

void note_measure(struct notes *notes, const struct measure_line *measure);
/* Only if a review changed it. */
void note_measure_before_review(struct notes *notes, const struct kind_contrast *kind, size_t line);
/* Refusals, and a single family. */
void note_contrast(struct notes *notes, const struct contrast *contrast);
