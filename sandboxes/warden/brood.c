#include "sandboxes/warden/brood.h"

#include <signal.h>

static int by_pid(const void *left, const void *right)
{
    return ((const struct offspring *)left)->pid - ((const struct offspring *)right)->pid;
}

struct offspring brood_find(const struct brood *brood, pid_t pid)
{
    const struct offspring key = { .pid = pid };
    const struct offspring *found =
        brood->count > 0 ? bsearch(&key, brood->all, brood->count, sizeof key, by_pid) : NULL;
    return found ? *found : (struct offspring){ 0 };
}

bool brood_holds(const struct brood *brood, pid_t pid)
{
    struct process_status status;
    return process_status(pid, &status) && status.parent > 0 && process_actor(status.parent).command == brood->tag;
}

void brood_look(struct brood *brood, uint32_t command)
{
    struct offspring *all = NULL;
    size_t count = 0;
    scoped(dir) DIR *proc = dir_open(AT_FDCWD, "/proc");
    struct process_status status;
    for (pid_t pid; (pid = process_next(proc));) {
        if (process_actor(pid).command != brood->tag || !process_status(pid, &status))
            continue;
        const uint32_t known = brood_find(brood, pid).command;
        *ARRAY_PUSH(all, count) = (struct offspring){ pid, status.parent, .command = known ? known : command };
    }
    if (count > 0)
        qsort(all, count, sizeof *all, by_pid);
    free(brood->all);
    brood->all = all;
    brood->count = count;
    for (size_t i = 0; i < count; i++)
        all[i].was_held = brood_find(brood, all[i].parent).pid != 0;
}

/* A look is not atomic, so the parents that it saw may form a ring. */
static bool descends_from_start_up(const struct brood *brood, struct offspring process)
{
    for (size_t steps = 0; steps < brood->count && process.pid && process.command != brood->start_up; steps++)
        process = brood_find(brood, process.parent);
    return process.command == brood->start_up;
}

/* All are stopped first, so that none answers the death of another. */
void brood_cut_short(struct brood *brood, uint32_t command)
{
    static const int signals[] = { SIGSTOP, SIGKILL };
    for (size_t pass = 0; pass < COUNT_OF(signals) && brood->is_running; pass++) {
        brood_look(brood, command);
        for (size_t i = 0; i < brood->count; i++)
            if (descends_from_start_up(brood, brood->all[i]))
                kill(brood->all[i].pid, signals[pass]);
    }
}
