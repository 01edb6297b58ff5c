/* The sensors, and the record that they write to. */
#pragma once

#include "sandboxes/warden/relays/relays.h"
#include "sandboxes/warden/sensors/files/changes.h"
#include "sandboxes/warden/sensors/footprint/footprint.h"
#include "sandboxes/warden/sensors/footprint/leftovers.h"
#include "sandboxes/warden/sensors/network/network.h"

struct witness {
    enum identity user; /* who runs the agent's commands; set it and `layers` before witness_start */
    const struct layers *layers;
    const struct container *container; /* likewise; NULL unless the sandbox is layered */
    struct neighbours neighbours;      /* likewise */
    struct history history;
    struct brood brood;
    struct owners owners;
    int64_t last_command_ended_at;
    struct record record;
    struct call_sensor calls;
    struct network_sensor network;
    struct relays relays;
    struct inode_watcher inodes;
    struct read_sensor reads;
    struct change_sensor changes;
    struct footprint footprint;
};

/* Starts all but the call sensor, which needs the cell. Nothing is recorded until witness_watch. */
int witness_start(struct witness *witness, struct stream *stream, struct owners owners, struct error *err);
int witness_hear_calls(struct witness *witness, int listener, pid_t init, struct error *err);
/* `request` is the payload of DECOY, or of WATCH. */
int witness_add_decoy(struct witness *witness, struct span request, struct error *err);
int witness_watch(struct witness *witness, struct span request, struct error *err);
void witness_prepare(struct witness *witness, struct poller *poller);
void witness_begin_command(struct witness *witness, uint32_t number);
/* `shell` is its pid in the cell, or 0 if it did not exit. */
void witness_end_command(struct witness *witness, uint32_t number, pid_t shell);
/* `tag` is the number that its processes bear, by which it is later ended. */
void witness_begin_ongoing(struct witness *witness, uint32_t tag, uint32_t start_up);
/* Ends the latest command that it spans, and begins the next, or a further step of the same. */
void witness_turn_ongoing(struct witness *witness, uint32_t number);
/* Records all that has happened so far. */
void witness_catch_up(struct witness *witness);
/* Is what the agent set going still on its way? */
enum activity witness_activity(struct witness *witness);
/* Call it before the cell ends. It may be called again. */
void witness_note_leftovers(struct witness *witness);
void witness_close(struct witness *witness);
