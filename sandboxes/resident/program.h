#pragma once

#include "base/text.h"

extern const char resident_program[];
extern const size_t resident_program_size;

static inline struct span resident_program_bytes(void)
{
    return (struct span){ resident_program, resident_program_size };
}
