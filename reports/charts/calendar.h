/* Where the nights of a timeline stand on an axis. */
#pragma once

#include "reports/charts/timeline.h"

struct calendar {
    struct axis axis;
    double *places;
    const char **names;
    size_t count;
    double usual_gap;
};

/* By date where the runs are about one to a day or fewer, and otherwise by name. */
struct calendar calendar_of(const struct timeline *timeline);
void calendar_drop(struct calendar *calendar);
/* Is a run missing before this night? */
bool calendar_has_gap_before(const struct calendar *calendar, size_t night);
/* How far a night reaches towards the one before it, or after it. */
double calendar_edge(const struct calendar *calendar, size_t night, bool after);
