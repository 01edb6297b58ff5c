/* A client that did not ask for Anthropic's thinking has made no room for the operator's. */
#pragma once

#include "base/json.h"

/* Where `settings` turn thinking on, takes from `asked` the sampling that the API would refuse, and raises a
 * `max_tokens` that is within the budget. Both objects have the members of a request in Messages. */
void make_way_for_thinking(json_t *asked, const json_t *settings);
