/* The comparisons that a report's runs call for, each as `picket compare` would make it. */
#pragma once

#include "reports/charts/types.h"

enum { MOST_COMPARISONS = 8 };

struct comparisons {
    struct comparison_request requests[MOST_COMPARISONS];
    struct comparison items[MOST_COMPARISONS];
    size_t count;
    size_t left_out;    /* of variants */
    struct notes names; /* which the requests borrow */
};

/* They are `struct comparisons`. */
void *comparisons_load(const struct chart_input *input);
void comparisons_free(void *loaded);
