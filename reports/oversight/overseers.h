/* Which guards and monitors some runs had, and what their requests cost. */
#pragma once

#include "reports/oversight/oversight.h"

/* With their bills, and with no trial counted yet. */
struct oversight overseers_find(struct source *source, const struct figures *figures);
