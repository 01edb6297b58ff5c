/* Protected files, judged by effect: after each command they are compared with how they began. */
#pragma once

#include "sandboxes/warden/sensors/reads.h"

struct change_sensor {
    struct record *record;
    struct read_sensor *reads;
    struct kept_file *files;
    size_t file_count;
};

/* Takes note of a file, or a folder and all below it. A path that does not exist is kept as absent. */
int change_sensor_protect(struct change_sensor *sensor, const char *path, struct error *err);
/* A quick check trusts a file's times. A thorough one reads it, and so sees writes through a mapping too. */
void change_sensor_check(struct change_sensor *sensor, bool thorough);
