#include "sandboxes/planning.h"

#include "base/files.h"
#include "base/units.h"
#include "sandboxes/as_agent/landlock.h"
#include "sandboxes/protocol/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

void plan_note(struct sandbox_plan *plan, const char *format, ...)
{
    size_t used = strlen(plan->approximated);
    used += (size_t)snprintf(plan->approximated + used, sizeof plan->approximated - used, "%s", used ? "; " : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plan->approximated + used, sizeof plan->approximated - used, format, arguments);
    va_end(arguments);
}

int plan_refuse_limit(const char *limit, struct error *err)
{
    return error_set(err, EINVAL,
                     "the limit on %s needs a cgroup that this user lacks; 'picket doctor' says how to get one", limit);
}

int plan_space(const struct cgroups *cgroups, const struct sandbox_needs *needs, struct sandbox_plan *plan,
               struct error *err)
{
    plan->memory = needs->memory.value;
    plan->disk = needs->disk.value;
    int64_t share = plan->memory / 4 * 3;
    if (plan->disk > share && !needs->disk.stated) {
        plan->disk = share;
        plan_note(plan, "disk: %s, held in memory", units_size(plan->disk).text);
    } else if (plan->disk > share && !needs->memory.stated) {
        plan->memory += plan->disk;
        plan_note(plan, "memory: %s, shared with files", units_size(plan->memory).text);
    } else if (plan->disk > plan->memory) {
        return error_set(err, EINVAL, "this back end keeps files in memory, so %s of disk does not fit in %s of memory",
                         units_size(plan->disk).text, units_size(plan->memory).text);
    }
    if (!cgroups || cgroups_home_of(cgroups, CONTROLLER_MEMORY))
        return 0;
    if (needs->memory.stated)
        return plan_refuse_limit("memory", err);
    plan->data_rlimit = needs->memory.value;
    plan_note(plan, "memory: limited for each process, not in total");
    return 0;
}

int plan_processes(const struct cgroups *cgroups, unsigned id_count, const struct sandbox_needs *needs,
                   struct sandbox_plan *plan, struct error *err)
{
    plan->cpus = needs->cpus.value;
    if (plan->cpus && !cgroups_home_of(cgroups, CONTROLLER_CPU))
        return plan_refuse_limit("cpus", err);
    plan->processes = needs->processes.value + 1; /* and the cell's init */
    if (cgroups_home_of(cgroups, CONTROLLER_PIDS))
        return 0;

    /* The rlimit counts each user apart, which is exact unless the agent can be several, or can act through a stage. */
    bool one_id = id_count == 1, several_users = (needs->user == IDENTITY_ROOT || needs->stage) && !one_id;
    plan->process_rlimit = needs->processes.value + (one_id || several_users);
    if (several_users && needs->processes.stated)
        return plan_refuse_limit("processes", err);
    if (several_users)
        plan_note(plan, "processes: limited for each user, not in total");
    return 0;
}

static int check_user(unsigned id_count, const struct sandbox_needs *needs, struct error *err)
{
    const struct account *agent = needs->image ? &needs->image->agent : NULL;
    if (agent && (agent->user >= id_count - 1 || agent->group >= id_count - 1))
        return error_set(err, EINVAL, "the image's USER is %u:%u, and a sandbox here has only the ids below %u",
                         agent->user, agent->group, id_count - 1);
    if (agent && needs->stage && (agent->user == STAGE_ID || agent->group == STAGE_ID))
        return error_set(err, EINVAL, "a stage runs as user and group %d, which the image's USER has too", STAGE_ID);
    return 0;
}

int plan_owners(unsigned id_count, const char *why_one_id, const struct sandbox_needs *needs, struct sandbox_plan *plan,
                struct error *err)
{
    if (needs->stage && needs->user == IDENTITY_ROOT)
        return error_set(err, EINVAL, "a stage cannot be kept from an agent that is root, which can become any user");
    if (needs->stage && id_count <= STAGE_ID + 1) /* the warden has one more */
        return error_set(err, EINVAL, "a stage needs a user id of its own, but %s",
                         id_count == 1 ? why_one_id : "this user's range of ids is too short");
    if (id_count > 1)
        return check_user(id_count, needs, err);
    if (needs->two_owners)
        return error_set(err, EINVAL, "files that are closed to the agent need a second user id, but %s", why_one_id);
    if (needs->as_agent && !landlock_is_available())
        return error_set(err, EINVAL, "grading out of the agent's reach needs Landlock or a second user id, but %s",
                         why_one_id);
    plan_note(plan, "owners: one id, so the agent owns root's files");
    return 0;
}

size_t plan_capacity(const struct cgroups *cgroups, size_t processes_each, const char **cause)
{
    enum { SPARE_FILES = 64, FILES_EACH = 8 };
    struct rlimit files = { 0 }, processes = { 0 };
    getrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_NPROC, &processes);
    const struct {
        const char *cause;
        size_t room;
    } limits[] = {
        { "open files (ulimit -Hn)", files.rlim_max > SPARE_FILES ? (files.rlim_max - SPARE_FILES) / FILES_EACH : 0 },
        { "processes (ulimit -u)", processes.rlim_cur / processes_each },
        { "processes (pids.max)", (size_t)cgroups_most_processes(cgroups) / processes_each },
    };
    size_t tightest = 0;
    for (size_t i = 1; i < COUNT_OF(limits); i++)
        tightest = limits[i].room < limits[tightest].room ? i : tightest;
    *cause = limits[tightest].cause;
    return limits[tightest].room > 0 ? limits[tightest].room : 1;
}

/* A quarter is left for the user's other programs, and for wardens that are still exiting. */
size_t plan_most_watchers(void)
{
    scoped(buffer) struct buffer text = { 0 };
    struct error ignored;
    if (file_read(AT_FDCWD, "/proc/sys/fs/inotify/max_user_instances", 32, &text, &ignored) < 0)
        return SIZE_MAX;
    const size_t most = strtoul(buffer_text(&text), NULL, 10);
    return most > 0 ? most - most / 4 : 1;
}
