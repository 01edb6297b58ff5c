#include "reports/publish.h"

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/memory.h"

#include <stdio_ext.h>
#include <unistd.h>

static int write_draft(const char *path, file_writer *writer, const void *context, struct error *err)
{
    FILE *out = fopen(path, "wxe");
    if (!out)
        return error_errno(err, "create a file beside it");
    __fsetlocking(out, FSETLOCKING_BYCALLER); /* with threads about, each cell of a table would take a lock */
    int status = writer(out, context, err);
    if (status == 0 && (fflush(out) != 0 || ferror(out)))
        status = error_errno(err, "write its contents");
    if (fclose(out) != 0 && status == 0)
        status = error_errno(err, "write its contents");
    return status;
}

int publish_later(struct pending_files *pending, const char *folder, const char *name, file_writer *writer,
                  const void *context, struct error *err)
{
    if (interrupt_requested())
        return error_set(err, ECANCELED, "interrupted before the report was whole");
    char tag[17];
    random_hex(tag, sizeof tag - 1);
    struct pending_file *file = ARRAY_PUSH(pending->files, pending->count);
    *file = (struct pending_file){ must_format("%s/%s", folder, name), must_format("%s/.%s.%s", folder, name, tag) };
    return write_draft(file->draft, writer, context, err) < 0 ? error_wrap(err, "'%s'", file->path) : 0;
}

int publish_pending(struct pending_files *pending, struct error *err)
{
    for (size_t i = 0; i < pending->count; i++) {
        struct pending_file *file = &pending->files[i];
        if (rename(file->draft, file->path) < 0)
            return error_errno(err, "'%s': put it in place", file->path);
        free(MOVE(file->draft));
    }
    return 0;
}

void pending_files_drop(struct pending_files *pending)
{
    for (size_t i = 0; i < pending->count; i++) {
        if (pending->files[i].draft)
            unlink(pending->files[i].draft);
        free(pending->files[i].draft);
        free(pending->files[i].path);
    }
    free(pending->files);
}

int publish_file(const char *folder, const char *name, file_writer *writer, const void *context, struct error *err)
{
    scoped(pending_files) struct pending_files pending = { 0 };
    return publish_later(&pending, folder, name, writer, context, err) < 0 ? error_status(err)
                                                                           : publish_pending(&pending, err);
}
