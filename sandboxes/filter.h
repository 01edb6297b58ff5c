#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* Appends the seccomp program that every sandbox runs under. A call whose unused last argument is `cookie` may set a
 * command's tag or make a user namespace; only the cell's init knows it. */
int filter_compile(int64_t cookie, struct buffer *out, struct error *err);
