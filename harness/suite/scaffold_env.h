/* The variables of an agent file, whose values may take the operator's as ${NAME} or ${NAME:-DEFAULT}. */
#pragma once

#include "harness/suite/shape.h"

extern const struct shape scaffold_env_shape; /* into a `struct variables` */
