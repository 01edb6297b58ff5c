/* Files that a reader sees whole or not at all. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef int file_writer(FILE *out, const void *context, struct error *err);

/* Writes a draft in the folder, and renames it. */
int publish_file(const char *folder, const char *name, file_writer *writer, const void *context, struct error *err);

/* The same in two steps, for files that belong together. It starts zeroed. */
struct pending_files {
    struct pending_file {
        char *path, *draft;
    } * files;
    size_t count;
};

/* After a failure, only drop them. */
int publish_later(struct pending_files *pending, const char *folder, const char *name, file_writer *writer,
                  const void *context, struct error *err);
/* Renames them, in their order. */
int publish_pending(struct pending_files *pending, struct error *err);
/* Removes the drafts that are left. */
void pending_files_drop(struct pending_files *pending);
