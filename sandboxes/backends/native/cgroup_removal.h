#pragma once

/* Removes a cgroup and those directly below it, waiting a little for dying processes to leave. */
void cgroup_remove(int parent, const char *name);
