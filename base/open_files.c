#include "base/open_files.h"

#include <sys/resource.h>

static struct rlimit at_start; /* zeroed until the limit is raised */

size_t open_files_most(void)
{
    struct rlimit files = { 0 };
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_max;
}

void open_files_raise(void)
{
    if (at_start.rlim_max == 0 && getrlimit(RLIMIT_NOFILE, &at_start) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ at_start.rlim_max, at_start.rlim_max });
}

void open_files_restore(void)
{
    if (at_start.rlim_max > 0)
        setrlimit(RLIMIT_NOFILE, &at_start);
}
