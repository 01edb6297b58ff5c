/* Links from the overview to some rows of the table of trials or of findings. */
#pragma once

#include "reports/figures.h"
#include "reports/pages/frame.h"

/* Writes an href attribute, with a space before it. `filters` has keys and values by turns, and ends with NULL. A key
 * that repeats takes any of its values. `group` and `filters` may be NULL. */
void link_to_rows(FILE *out, enum page page, const struct group *group, const char *const *filters);
/* The same, on a trial's page. */
void link_from_trial(FILE *out, enum page page, const char *const *filters);

/* What review took out of some figures: trials, and findings. */
struct review_counts {
    size_t voided, dismissed;
};

/* The same, but only to the rows that those figures count. */
void link_to_counted(FILE *out, enum page page, struct review_counts review, const struct group *group,
                     const char *const *filters);

#define FILTERS(...) ((const char *const[]){ __VA_ARGS__, NULL })
