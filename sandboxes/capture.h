/* The start and the end of an output of any size, in fixed memory. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct capture {
    size_t limit; /* bytes kept, half from each end */
    int64_t total;
    struct buffer head, tail;
};

void capture_add(struct capture *capture, struct span bytes);
/* Appends what was kept. Where some was not, a line in its place gives the true size. */
void capture_write(const struct capture *capture, struct buffer *out);
/* Likewise, but it also leaves out what is left of a line that the cut splits, if that is at most `most_dropped` bytes.
 */
void capture_write_lines(const struct capture *capture, size_t most_dropped, struct buffer *out);
void capture_drop(struct capture *capture);
