/* One long command that the witness counts as many, such as an agent's own program. Whichever of its processes acts,
 * the event bears the latest number. The first of those is its start-up. */
#pragma once

#include "sandboxes/sandbox.h"

/* It must not move. Like its sandbox, it is not touched while that has been stepped away from. */
struct ongoing_command {
    struct shell_result result; /* its output so far; all of it once it is finished */

    struct sandbox *sandbox;
    struct request request;
};

/* At most one for each sandbox, which has no lasting command. It has no timeout. Until it is finished, the sandbox runs
 * no other command. */
void ongoing_start(struct sandbox *sandbox, const struct shell_command *command, struct ongoing_command *out);
/* Waits until it ends, `fd` can be read, the clock_ms time `deadline` has come, or anything else stirs; events reach
 * their observer meanwhile. Returns 1 once it has ended. */
int ongoing_await(struct ongoing_command *ongoing, int fd, int64_t deadline, struct error *err);
/* Returns once the observer has seen all that it would have if the latest command had ended here. */
int ongoing_take_stock(struct ongoing_command *ongoing, struct error *err);
/* The same, and all that follows counts in the command that sandbox_next_command gave. The first time, what start-up
 * did to watched files becomes how they began. */
int ongoing_begin_command(struct ongoing_command *ongoing, struct error *err);
/* If it still runs, kills what began in its start-up and all that descends from that; orphans live on. Returns as
 * sandbox_run does. It must be called, after a failure too. */
int ongoing_finish(struct ongoing_command *ongoing, struct error *err);
void ongoing_command_drop(struct ongoing_command *ongoing);
