#include "sandboxes/as_agent/streams.h"

#include <fcntl.h>
#include <sys/stat.h>

struct lent_streams streams_lend(void)
{
    struct lent_streams streams = { 0 };
    for (int fd = 0; fd < STREAM_COUNT; fd++) {
        struct stat status;
        if (fstat(fd, &status) < 0 || (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)))
            continue;
        int access = fcntl(fd, F_GETFL) & O_ACCMODE;
        streams.former_modes[fd] = status.st_mode & ALLPERMS;
        streams.lent[fd] = ((access != O_WRONLY ? S_IROTH : 0) | (access != O_RDONLY ? S_IWOTH : 0)) & ~status.st_mode;
        if (streams.lent[fd])
            fchmod(fd, streams.former_modes[fd] | streams.lent[fd]);
    }
    return streams;
}

/* Backwards, since two streams may be one file. */
void streams_take_back(const struct lent_streams *streams)
{
    for (int fd = STREAM_COUNT - 1; fd >= 0; fd--)
        if (streams->lent[fd])
            fchmod(fd, streams->former_modes[fd]);
}
