#include "sandboxes/backends/native/cgroup_removal.h"

#include "base/clock.h"
#include "base/files.h"

#include <unistd.h>

enum { PATIENCE_MS = 2000 };

void cgroup_remove(int parent, const char *name)
{
    int64_t deadline = clock_ms() + PATIENCE_MS;
    while (unlinkat(parent, name, AT_REMOVEDIR) < 0 && errno == EBUSY && clock_ms() < deadline) {
        scoped(dir) DIR *cgroup = dir_open(parent, name);
        for (const char *child; cgroup && (child = dir_next(cgroup));)
            unlinkat(dirfd(cgroup), child, AT_REMOVEDIR);
        clock_sleep_ms(1);
    }
}
