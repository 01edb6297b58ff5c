/* What each kind of chart provides, for this folder alone. */
#pragma once

#include "reports/charts/charts.h"

struct chart_input {
    struct source *source;
    const struct figures *figures;
    const struct releases *releases; /* or NULL */
};

struct chart_type {
    const char *needs;
    void *(*load)(const struct chart_input *input); /* NULL if there is nothing to draw */
    void (*write)(FILE *out, const void *loaded);
    void (*free)(void *loaded);
};

extern const struct chart_type chart_lengths;
