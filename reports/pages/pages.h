/* The report's pages. Callers check the source, and the stream, afterwards. */
#pragma once

#include "reports/figures.h"

struct charts;
struct oversight;

/* What the pages are written from. Every figure is loaded before the source is redacted. */
struct report {
    struct source *source;
    const struct figures *figures;
    const struct charts *charts;
    const struct oversight *oversight;
    enum table_format csv;
    bool redacted; /* the source hides prompts, transcripts and evidence, and trials have no pages */
};

void overview_write(FILE *out, const struct report *report);
