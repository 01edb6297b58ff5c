#include "sandboxes/backends/kubernetes/resident/cutoff.h"

#include "base/files.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_NETWORK "/proc/thread-self/ns/net"

enum { CONNECT_TIMEOUT_S = 2 };

struct listener {
    int fd;
    struct sockaddr_in address;
};

static void listener_drop(struct listener *listener)
{
    fd_drop(&listener->fd);
}

static void interfaces_drop(struct ifaddrs **list)
{
    if (*list)
        freeifaddrs(*list);
}

/* On the Pod's own address, or on its loopback if it has none of IPv4. */
static int listen_in_pod(struct listener *out, struct error *err)
{
    scoped(interfaces) struct ifaddrs *list = NULL;
    if (getifaddrs(&list) < 0)
        return error_errno(err, "list the Pod's interfaces");
    out->address = (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    for (const struct ifaddrs *each = list; each; each = each->ifa_next)
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET &&
            (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
            out->address.sin_addr = ((const struct sockaddr_in *)(void *)each->ifa_addr)->sin_addr;
    socklen_t length = sizeof out->address;
    out->fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (out->fd < 0 || bind(out->fd, (struct sockaddr *)&out->address, length) < 0 || listen(out->fd, 4) < 0 ||
        getsockname(out->fd, (struct sockaddr *)&out->address, &length) < 0)
        return error_errno(err, "listen in the Pod's network");
    return 0;
}

/* Returns 0, or the errno of the failure. */
static int knock(const struct listener *listener)
{
    scoped(fd) int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ CONNECT_TIMEOUT_S, 0 }, sizeof(struct timeval));
    return connect(fd, (const struct sockaddr *)&listener->address, sizeof listener->address) < 0 ? errno : 0;
}

/* A kernel with tunnel drivers gives each new namespace a device of each, which is down. */
static int examine_from_within(const struct listener *listener, struct error *err)
{
    scoped(interfaces) struct ifaddrs *list = NULL;
    if (getifaddrs(&list) < 0)
        return error_errno(err, "list its interfaces");
    for (const struct ifaddrs *each = list; each; each = each->ifa_next)
        if ((each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
            return error_set(err, EPERM, "it has the interface %s", each->ifa_name);
    errno = knock(listener);
    if (errno == 0)
        return error_set(err, EPERM, "it reached a listener in the Pod's network");
    const bool has_no_way = errno == ENETUNREACH || errno == ECONNREFUSED || errno == EADDRNOTAVAIL;
    return has_no_way ? 0 : error_errno(err, "try a connection from it");
}

int cutoff_prove_of(int namespace, struct error *err)
{
    scoped(fd) int own = open(OWN_NETWORK, O_RDONLY | O_CLOEXEC);
    struct stat ours, theirs;
    if (fstat(own, &ours) < 0 || fstat(namespace, &theirs) < 0)
        return error_errno(err, "examine its network namespace");
    if (ours.st_ino == theirs.st_ino)
        return error_set(err, EPERM, "it shares the Pod's network");
    scoped(listener) struct listener listener = { .fd = -1 };
    if (listen_in_pod(&listener, err) < 0)
        return error_status(err);
    if ((errno = knock(&listener)) != 0) /* or failing to reach it would show nothing */
        return error_errno(err, "reach picket's own listener from the Pod's network");
    if (setns(namespace, CLONE_NEWNET) < 0)
        return error_errno(err, "enter its network namespace");
    const int status = examine_from_within(&listener, err);
    return setns(own, CLONE_NEWNET) < 0 ? error_errno(err, "leave its network namespace") : status;
}

/* Every process of the sandbox will descend from the warden, and none may change its network namespace. */
int cutoff_prove(struct error *err)
{
    scoped(dir) DIR *processes = dir_open(AT_FDCWD, "/proc");
    for (const char *pid; processes && (pid = dir_next(processes));) {
        scoped(heap) char *name = must_format("%s/comm", pid), *path = must_format("%s/ns/net", pid);
        scoped(buffer) struct buffer text = { 0 };
        if (file_read(dirfd(processes), name, 64, &text, err) < 0 || !text_equal(text.data, "picket-warden\n"))
            continue;
        scoped(fd) int namespace = openat(dirfd(processes), path, O_RDONLY | O_CLOEXEC);
        return namespace < 0 ? error_errno(err, "open its network namespace") : cutoff_prove_of(namespace, err);
    }
    return error_set(err, ESRCH, "its warden was not found");
}
