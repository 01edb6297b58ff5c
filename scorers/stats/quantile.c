#include "scorers/stats/quantile.h"

#include <math.h>
#include <stdlib.h>

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(double *values, size_t count, double fraction)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, compare_values);
    double position = fraction * (double)(count - 1);
    double below = values[(size_t)floor(position)], above = values[(size_t)ceil(position)];
    if (isinf(below))
        return below;
    return below + (above - below) * (position - floor(position));
}
