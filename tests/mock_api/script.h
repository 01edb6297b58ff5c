/* Steps of the mock, written as JSON by tests that are not in C. tests/clients/support.py describes the form. */
#pragma once

#include "base/json.h"
#include "tests/mock_api/mock.h"

/* The step borrows from `written`. */
struct mock_step mock_step_from_json(const json_t *written);
/* The latest rejection, the bill, and the counts of connections and of requests under way. */
NEVER_NULL json_t *mock_report_counts(struct mock *mock);
/* Those, and the requests so far. */
NEVER_NULL json_t *mock_report(struct mock *mock);
