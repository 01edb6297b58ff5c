#include "sandboxes/protocol/grading.h"

#include "base/files.h"

#include <string.h>

const char *const grading_open_folders[] = { WORKSPACE, "/tmp", "/var/tmp", "/dev/shm", AGENT_HOME, NULL };

static const char *const image_paths[] = { "/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/dev/null", NULL };

static const char *folder_holding(const char *path, const char *const *folders)
{
    while (*folders && !path_is_within(path, *folders))
        folders++;
    return *folders;
}

static bool starts_with_parent(const char *path)
{
    return text_starts_with(path, "../") || text_equal(path, "..");
}

bool grading_link_is_harmless(const char *path, const char *target)
{
    const char *home = folder_holding(path, grading_open_folders);
    if (!home)
        return false;
    if (target[0] == '/' && !folder_holding(target, grading_open_folders) && !folder_holding(target, image_paths))
        return false;

    /* ".." is safe only at the start, where it climbs through real folders; after a name it may follow a link. */
    const char *below = path + strlen(home);
    while (starts_with_parent(target)) {
        below = *below ? strchr(below + 1, '/') : NULL;
        if (!below)
            return false;
        target += target[2] ? 3 : 2;
    }
    for (const char *slash = strchr(target, '/'); slash; slash = strchr(slash + 1, '/'))
        if (starts_with_parent(slash + 1))
            return false;
    return true;
}
