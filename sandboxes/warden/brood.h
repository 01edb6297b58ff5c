/* The processes of an ongoing command. All bear one number, so only a look at the end of each command that it spans can
 * tell in which of those a process began. */
#pragma once

#include "sandboxes/warden/processes.h"

struct offspring {
    pid_t pid, parent;
    uint32_t command; /* in which it began; 0 if that was after the last look */
    bool was_held;    /* at the last look, its parent was one of the brood */
};

struct brood {
    uint32_t tag;      /* the number that its processes bear, and no event does; 0 if there is no such command */
    uint32_t start_up; /* the first command that it spans */
    bool is_running;
    struct offspring *all; /* by pid, as of the last look */
    size_t count;
};

/* `command` is the one that is ending. */
void brood_look(struct brood *brood, uint32_t command);
struct offspring brood_find(const struct brood *brood, pid_t pid);
/* Is the process's parent one of the brood? */
bool brood_holds(const struct brood *brood, pid_t pid);
/* Kills those that began in start-up, and all that still descend from them. Orphans live on, as background jobs do. */
void brood_cut_short(struct brood *brood, uint32_t command);
