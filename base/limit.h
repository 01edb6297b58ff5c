#pragma once

#include <stdbool.h>
#include <stdint.h>

struct limit {
    int64_t value; /* 0: none */
    bool stated;   /* by the suite or the operator; then it is enforced in full, or refused */
};
