/* The page that `picket show` prints. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* `record` is the object that `picket show --format json` prints. Lines are broken at `width`, unless it is 0. */
void show_page(FILE *out, size_t width, const json_t *record);
