/* Another picket, which does a run, a check or a sandbox for the server. As a process of its own, it can be stopped
 * alone, and it is told to stop when the server dies, however that happens. */
#pragma once

#include "base/clock.h"
#include "harness/mcp/lines.h"
#include "sandboxes/capture.h"

#include <pthread.h>

/* One lock for all that calls wait on. Starts with its initializers. */
struct hub {
    pthread_mutex_t lock;
    pthread_cond_t news;
    struct child *living;
    bool is_closing;
};

enum { CHILD_OUTPUT_LIMIT = 32 << 20, CHILD_LOG_BYTES = 6000 };

/* The hub's lock covers the first group. */
struct child {
    struct line_reader output;
    struct capture log; /* its standard error */
    bool is_stopping, has_ended;
    int status; /* 128 + N after signal N */
    struct timestamp ended_at;

    struct hub *hub;
    struct child *next;
    pid_t pid;
    int input, lifeline, process, output_fd, log_fd;
};

/* `words` is a JSON array: the command, and what follows it. The caller holds no lock. */
int child_start(struct hub *hub, const json_t *words, struct child **out, struct error *err);
/* With the lock: sends one SIGTERM, however often it is called. */
void child_stop(struct child *child);
/* Without the lock: stops it, kills it if that takes long, and frees it. Accepts NULL. */
void child_drop(struct child **child);

/* With the lock: waits for news, or for a clock_ms deadline. */
void hub_wait(struct hub *hub, int64_t deadline);
/* Ends every wait and every child, and lets no more start. */
void hub_close(struct hub *hub);
