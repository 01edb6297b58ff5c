/* The runs of a series, and those that it is held to. */
#pragma once

#include "reports/compare/comparison.h"

/* The name of its latest run, which the caller frees; -ENOENT if it has none. */
int series_latest(struct sqlite3 *views, const char *series, char **out, struct error *err);
/* Given the request's series and new run, sets its origin and its baseline, which may be empty. The names are kept in
 * `names`. */
int series_choose_baseline(struct comparison_request *request, struct notes *names, struct error *err);
bool series_has_reviews(const struct comparison_request *request);
