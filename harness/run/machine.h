/* What this process may use of the machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct machine {
    size_t processors;
    int64_t memory; /* all of it, free or not, so that each night's run is given the same */
};

struct machine machine_measure(void);
/* Lowers both to the limits of the process's cgroups, given /proc/self/cgroup and /proc/self/mountinfo. */
void machine_heed_cgroups(struct machine *machine, const char *memberships, const char *mounts);
