#pragma once

#include <stddef.h>

/* Sorts `values`, which may be infinite, and interpolates between the two beside `fraction`. NAN if there are none. */
double quantile(double *values, size_t count, double fraction);
