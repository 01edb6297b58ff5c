/* Finds the suites beneath the operator's folders. */
#pragma once

#include "harness/mcp/grants.h"

/* Appends their real paths, in order. It follows no link. Returns false if there was too much to search it all. */
bool suites_search(const struct grants *grants, json_t *paths);
