#include "harness/run/machine.h"

#include "base/files.h"
#include "sandboxes/backends/native/cgroup_homes.h"

#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

enum { KERNEL_FILE_LIMIT = 16 << 20 };

/* Empty if it cannot be read. */
static char *read_setting(const char *folder, const char *name)
{
    scoped(heap) char *path = must_format("%s/%s", folder, name);
    struct buffer text = { 0 };
    struct error ignored;
    file_read(AT_FDCWD, path, KERNEL_FILE_LIMIT, &text, &ignored);
    return buffer_release(&text);
}

/* For no limit the kernel writes "max" or -1, and neither reads as a positive number. */
static void heed_memory(struct machine *machine, const char *cgroup, bool unified)
{
    scoped(heap) char *text = read_setting(cgroup, unified ? "memory.max" : "memory.limit_in_bytes");
    const int64_t bytes = strtoll(text, NULL, 10);
    if (bytes > 0 && bytes < machine->memory)
        machine->memory = bytes;
}

static void heed_processors(struct machine *machine, const char *cgroup, bool unified)
{
    scoped(heap) char *text = read_setting(cgroup, unified ? "cpu.max" : "cpu.cfs_quota_us");
    char *rest = NULL;
    const int64_t quota = strtoll(text, &rest, 10);
    if (quota <= 0)
        return;
    scoped(heap) char *apart = unified ? NULL : read_setting(cgroup, "cpu.cfs_period_us");
    const int64_t period = strtoll(unified ? rest : apart, NULL, 10);
    if (period > 0)
        machine->processors = MIN(machine->processors, (size_t)MAX(quota / period, 1));
}

void machine_heed_cgroups(struct machine *machine, const char *memberships, const char *mounts)
{
    static const struct {
        const char *controller; /* NULL for version 2 */
        void (*heed)(struct machine *machine, const char *cgroup, bool unified);
    } limits[] = {
        { "memory", heed_memory }, { "cpu", heed_processors }, { NULL, heed_memory }, { NULL, heed_processors }
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        scoped(heap) char *cgroup = cgroup_locate(memberships, mounts, limits[i].controller);
        while (cgroup && *cgroup == '/' && cgroup[1]) {
            limits[i].heed(machine, cgroup, !limits[i].controller);
            scoped(heap) char *child = cgroup;
            cgroup = path_parent(child);
        }
    }
}

struct machine machine_measure(void)
{
    cpu_set_t usable;
    const long processors =
        sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : sysconf(_SC_NPROCESSORS_ONLN);
    struct machine machine = { (size_t)MAX(processors, 1), (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) };
    scoped(heap) char *memberships = read_setting("/proc/self", "cgroup");
    scoped(heap) char *mounts = read_setting("/proc/self", "mountinfo");
    machine_heed_cgroups(&machine, memberships, mounts);
    return machine;
}
