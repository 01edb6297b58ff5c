/* Programs open their standard streams again by name, as /dev/stdin. The kernel then checks the rights to the pipe or
 * file itself, which is the grader's. So the command is lent what its descriptors give it anyway. */
#pragma once

#include <sys/types.h>

enum { STREAM_COUNT = 3 };

struct lent_streams {
    mode_t former_modes[STREAM_COUNT];
    mode_t lent[STREAM_COUNT]; /* the bits that were added */
};

struct lent_streams streams_lend(void);
void streams_take_back(const struct lent_streams *streams);
