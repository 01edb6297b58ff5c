/* What a run's summary says of outside agents' programs, whose troubles a score does not show. */
#pragma once

#include "reports/source.h"

/* Prints a line for each agent whose program has failed, and for each way in which its requests were refused. */
void programs_tell(const struct selection *selection);
