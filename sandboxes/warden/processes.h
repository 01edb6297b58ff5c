/* The processes in /proc, and the command that each descends from. */
#pragma once

#include "base/files.h"
#include "sandboxes/protocol/trapped_calls.h"

#include <stdint.h>

struct process_status {
    char name[64];
    char state;
    bool dead;
    pid_t parent;
    int64_t ticks; /* of processor time */
    int64_t threads;
};

/* Who did something. `command` is 0 and `name` is empty where that is not known. */
struct actor {
    uint32_t command;
    char name[64];
    pid_t pid;
};

/* A process as /proc/PID/status gives it. Ids are the warden's, and pids the cell's. */
struct identity_card {
    uid_t user;
    pid_t pid, group, session;
    unsigned depth; /* of its own pid namespace, where the cell's is 1 */
    uint64_t capabilities;
    uint64_t handled_signals; /* caught, ignored or blocked */
    bool is_stopped, ignores_hangup;
};

/* Fails for a process that has ended. */
bool identity_card_read(pid_t pid, struct identity_card *out);
/* The same, with pids as a namespace at that depth numbers them; 0 where it cannot see the process. */
bool identity_card_read_at(pid_t pid, unsigned depth, struct identity_card *out);
/* The next process in an open /proc, or 0. */
pid_t process_next(DIR *proc);
bool process_status(pid_t pid, struct process_status *out);
struct actor process_actor(pid_t pid);
/* Is any process alive but the warden and the cell's init? */
bool processes_exist(pid_t init);
/* Finds who holds the socket of this type that is bound to a local port. */
struct actor process_holding_port(int type, uint16_t port);
/* Kills every descendant of a command, and returns once they are dead or beyond our help. */
void processes_end_command(uint32_t command);
/* An exit status, or 128 and the number of a signal. */
int process_shell_status(int wait_status);
