#include "base/files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_drop(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(fd_move(fd));
    errno = saved;
}

void dir_drop(DIR **dir)
{
    int saved = errno;
    if (*dir)
        closedir(MOVE(*dir));
    errno = saved;
}

int fd_write_all(int fd, struct span bytes)
{
    for (size_t done = 0; done < bytes.length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data + done, bytes.length - done));
        if (written < 0)
            return -1;
        done += (size_t)written;
    }
    return 0;
}

int fd_read_all(int fd, size_t limit, struct buffer *out)
{
    for (size_t total = 0; total <= limit;) {
        size_t room = total < 4096 ? 4096 : 65536;
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(out, room), room));
        if (got <= 0)
            return (int)got;
        buffer_resize(out, out->length + (size_t)got);
        total += (size_t)got;
    }
    errno = EFBIG;
    return -1;
}

int file_read(int dir_fd, const char *path, size_t limit, struct buffer *out, struct error *err)
{
    scoped(fd) int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fd_read_all(fd, limit, out) == 0)
        return 0;
    if (errno == EFBIG)
        return error_set(err, EFBIG, "'%s' is larger than the limit of %zu bytes", path, limit);
    return error_errno(err, "read '%s'", path);
}

int file_write(int dir_fd, const char *path, struct span bytes, mode_t mode, struct error *err)
{
    scoped(fd) int fd = openat(dir_fd, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    if (fd < 0 || fd_write_all(fd, bytes) < 0 || close(fd_move(&fd)) < 0)
        return error_errno(err, "write '%s'", path);
    return 0;
}

int file_set_value(int dir_fd, const char *path, const char *value, struct error *err)
{
    scoped(fd) int fd = openat(dir_fd, path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || fd_write_all(fd, span_of(value)) < 0)
        return error_errno(err, "set '%s'", path);
    return 0;
}

int folder_create(int dir_fd, const char *path, mode_t mode, struct error *err)
{
    int status = mkdirat(dir_fd, path, mode);
    if (status < 0 && errno == ENOENT && strchr(path, '/')) {
        scoped(heap) char *parent = path_parent(path);
        if (folder_create(dir_fd, parent, mode, err) < 0)
            return error_status(err);
        status = mkdirat(dir_fd, path, mode);
    }
    struct stat found;
    if (status == 0 || (errno == EEXIST && fstatat(dir_fd, path, &found, 0) == 0 && S_ISDIR(found.st_mode)))
        return 0;
    return error_errno(err, "create folder '%s'", path);
}

DIR *dir_open(int dir_fd, const char *path)
{
    scoped(fd) int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (dir)
        fd_move(&fd);
    return dir;
}

const char *dir_next(DIR *dir)
{
    for (const struct dirent *entry = readdir(dir); entry; entry = readdir(dir))
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return must_memdup(".", 1);
    return must_memdup(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_absolute(const char *path)
{
    const char *name = path_name(path);
    bool has_name = *name && !text_equal(name, ".") && !text_equal(name, "..");
    scoped(heap) char *folder = has_name ? path_parent(path) : must_strdup(path);
    scoped(heap) char *resolved = realpath(folder, NULL);
    if (!resolved)
        return must_strdup(path);
    return has_name ? must_format("%s/%s", text_equal(resolved, "/") ? "" : resolved, name) : MOVE(resolved);
}

bool file_starts_with(int dir_fd, const char *path, const char *opening)
{
    scoped(heap) char *head = must_calloc(strlen(opening) + 1, 1);
    scoped(fd) int fd = openat(dir_fd, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && read(fd, head, strlen(opening)) > 0 && text_equal(head, opening);
}
