/* Ctrl-C, for the whole process. Whatever waits, on a sandbox or on an API, gives up with -ECANCELED. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Turns the first SIGINT, SIGTERM or SIGHUP into a request to stop. A second one ends the process at once. */
int interrupt_install(struct error *err);
/* The same request, from within. */
void interrupt_request(void);
bool interrupt_requested(void);
/* Becomes readable on a request. Before interrupt_install it is -1, which poll ignores. */
int interrupt_fd(void);
/* Sleeps, and returns false if a request cut that short. */
bool interrupt_sleep_ms(int64_t duration);

/* The signal no longer ends the process. Unlike SIG_IGN, that is not inherited across exec. */
void signal_disarm(int number);
