/* A request that takes more than one round of the loop. Each has a channel to itself. */
#pragma once

#include "sandboxes/protocol/limits_met.h"
#include "sandboxes/protocol/stream.h"
#include "sandboxes/warden/cell.h"
#include "sandboxes/warden/hatch.h"
#include "sandboxes/warden/witness.h"

/* What jobs work with. */
struct services {
    struct stream stream;
    struct owners owners;
    struct cell cell;
    struct witness witness;
    struct hatch hatch;
    struct limits_met (*limits_met)(void); /* or NULL */
};

/* The first member of each kind of job. Callbacks that a kind has no use for are NULL. */
struct job {
    struct services *services;
    uint32_t channel;
    bool answered;
    void (*receive)(struct job *job, const struct frame *frame);
    /* Before each wait. Returns false once the job has released all that it holds, and may be freed. */
    bool (*advance)(struct job *job, struct poller *poller);
    void (*hear_from_cell)(struct job *job, const struct cell_report *report);
    struct job *next;
};

struct job *command_job(struct span request);
struct job *terminal_job(struct span request);
struct job *place_job(struct span request);
struct job *take_job(struct span request);
struct job *close_job(struct span request);

/* Ends every process in the cell, and notes those that commands had left. */
void services_halt(struct services *services);

/* Ends a request's channel with DONE, or with FAILED if `failure` is not NULL. */
void request_answer(struct stream *stream, uint32_t channel, const struct error *failure, struct span payload);
void job_answer(struct job *job, const struct error *failure, struct span payload);
