/* A suite's bytes as text. */
#pragma once

#include "harness/suite/faults.h"

/* Turns UTF-8, UTF-16 or UTF-32 into UTF-8 without a byte-order mark, or reports where that fails. */
bool encoding_decode(struct buffer *text, const char *file, struct faults *faults);
/* The line and column of a byte of decoded text. */
struct place encoding_place(struct span text, size_t offset, const char *file);
