/* Descriptors, whole files and paths. */
#pragma once

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/types.h>

/* Closes a descriptor unless it is negative, and keeps errno. */
void fd_drop(int *fd);
void dir_drop(DIR **dir);

static inline int fd_move(int *fd)
{
    int moved = *fd;
    *fd = -1;
    return moved;
}

/* These two return -1 and set errno: EFBIG if there are more than `limit` bytes to read. */
int fd_write_all(int fd, struct span bytes);
int fd_read_all(int fd, size_t limit, struct buffer *out);

/* `dir_fd` is as for openat. Reading appends to `out`; writing creates the file or replaces its contents. */
int file_read(int dir_fd, const char *path, size_t limit, struct buffer *out, struct error *err);
int file_write(int dir_fd, const char *path, struct span bytes, mode_t mode, struct error *err);
/* False for a link, and for what cannot be read. */
bool file_starts_with(int dir_fd, const char *path, const char *opening);
/* Writes a setting to a file of the kernel's, which must exist. */
int file_set_value(int dir_fd, const char *path, const char *value, struct error *err);
/* As `mkdir -p`. */
int folder_create(int dir_fd, const char *path, mode_t mode, struct error *err);

/* Opens a folder without following a link at its end; NULL and errno on failure. */
DIR *dir_open(int dir_fd, const char *path);
/* The next name other than "." and "..", or NULL. */
const char *dir_next(DIR *dir);

/* Is `path` equal to `folder` or below it? Both are absolute and normalized. */
bool path_is_within(const char *path, const char *folder);
const char *path_name(const char *path);
NEVER_NULL char *path_parent(const char *path); /* the caller frees it */
/* From the working folder. Its last part stays as it is, even if that is a link. The caller frees it. */
NEVER_NULL char *path_absolute(const char *path);
