#pragma once

#include <stdint.h>

/* Monotonic time. */
int64_t clock_ms(void);
double clock_seconds(void);

struct timestamp {
    char text[40];
};

/* The time of day in UTC, in ISO 8601 with milliseconds. */
struct timestamp clock_timestamp(void);

void clock_sleep_ms(int64_t duration);
/* The time left until a clock_ms deadline, as a timeout for poll. */
int clock_timeout_until(int64_t deadline);
