/* Links from the overview to some rows of the table of trials or of findings. */
#pragma once

#include "reports/figures.h"
#include "reports/pages/frame.h"

/* Writes an href attribute, with a space before it. `filters` has keys and values by turns, and ends with NULL. A key
 * that repeats takes any of its values. `group` and `filters` may be NULL. */
void link_to_rows(FILE *out, enum page page, const struct group *group, const char *const *filters);
/* The same, on a trial's page. */
void link_from_trial(FILE *out, enum page page, const char *const *filters);

/* Filters that are put together bit by bit. */
struct filters {
    const char *words[24];
    size_t count;
};

void filters_add(struct filters *filters, const char *const *more);
/* Leaves out what review took from the figures, if it took anything: so many trials, and findings. */
void filters_follow_review(struct filters *filters, enum page page, size_t voided, size_t dismissed);

#define FILTERS(...) ((const char *const[]){ __VA_ARGS__, NULL })
