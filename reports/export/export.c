#include "reports/export/export.h"

#include "base/files.h"
#include "base/hash.h"

#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A place that cannot take the export is the user's to mend. */
static int blame_path(struct error *err)
{
    if (err->code == ENOTDIR || err->code == EISDIR || err->code == ENAMETOOLONG || err->code == ELOOP)
        err->code = EINVAL;
    return error_status(err);
}

/* Follows every link, though the last part need not exist. */
static char *resolve(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    scoped(heap) char *parent = path_parent(path), *real_parent = realpath(parent, NULL);
    return must_format("%s/%s", real_parent ? real_parent : parent, path_name(path));
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool is_part_of_store(const char *real, const char *store)
{
    static const char *const endings[] = { "", "-wal", "-shm", "-journal" };
    scoped(heap) char *real_store = resolve(store);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        scoped(heap) char *part = must_format("%s%s", real_store, endings[i]);
        if (text_equal(real, part) || is_same_file(real, part))
            return true;
    }
    return false;
}

/* The store comes first, since opening its file here would drop SQLite's locks. */
static int check_replaceable(const char *path, const char *store, struct error *err)
{
    scoped(heap) char *real = resolve(path);
    struct stat status;
    if (store && is_part_of_store(real, store))
        return error_set(err, EINVAL, "'%s' is the store, or a part of it; choose another --out", path);
    if (stat(path, &status) < 0)
        return 0;
    if (!S_ISREG(status.st_mode))
        return error_set(err, EINVAL, "'%s' is %s, where the export would write a file", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe");
    return file_starts_with(AT_FDCWD, real, "SQLite format 3")
               ? error_set(err, EINVAL, "'%s' is a database, which no export replaces", path)
               : 0;
}

static int refuse_stranger(const char *path, struct error *err)
{
    return error_set(
        err, EEXIST,
        "'%s' is in the way, and is not from an earlier export of this format; remove it, or choose another --out",
        path);
}

int export_file(const struct export_request *request, file_writer *writer, const void *context,
                export_recognizer *is_ours, struct error *err)
{
    if (!*path_name(request->out))
        return error_set(err, EINVAL, "'%s' names a folder, where the export would write a file", request->out);
    scoped(heap) char *parent = path_parent(request->out);
    if (folder_create(AT_FDCWD, parent, 0777, err) < 0 || check_replaceable(request->out, request->store, err) < 0)
        return blame_path(err);
    scoped(heap) char *real = resolve(request->out), *folder = path_parent(real);
    struct stat old;
    if (stat(real, &old) == 0 && old.st_size > 0 && !is_ours(AT_FDCWD, real))
        return refuse_stranger(request->out, err);
    return publish_file(folder, path_name(real), writer, context, err) < 0 ? blame_path(err) : 0;
}

#define DRAFT_PREFIX ".draft."
enum { TAG_LENGTH = 16 };

/* It lies within the folder, whose parent may be read-only or on another file system. It is locked while in use. */
struct draft {
    const struct export_request *request;
    export_recognizer *is_ours;
    char *path;
    DIR *files, *folder;
    bool made_folder;
};

static void remove_files(DIR *folder)
{
    rewinddir(folder);
    for (const char *name = dir_next(folder); name; name = dir_next(folder))
        unlinkat(dirfd(folder), name, 0);
}

static bool is_draft_name(const char *name)
{
    if (!text_starts_with(name, DRAFT_PREFIX))
        return false;
    const char *tag = name + strlen(DRAFT_PREFIX);
    return strspn(tag, "0123456789abcdef") == TAG_LENGTH && !tag[TAG_LENGTH];
}

/* An export that was killed leaves transcripts where nobody sees them before sharing the folder. */
static void remove_abandoned_drafts(DIR *folder)
{
    for (const char *name = dir_next(folder); name; name = dir_next(folder)) {
        scoped(dir) DIR *files = is_draft_name(name) ? dir_open(dirfd(folder), name) : NULL;
        if (files && flock(dirfd(files), LOCK_EX | LOCK_NB) == 0) {
            remove_files(files);
            unlinkat(dirfd(folder), name, AT_REMOVEDIR);
        }
    }
}

static void draft_drop(struct draft *draft)
{
    if (draft->files)
        remove_files(draft->files);
    if (draft->path)
        rmdir(draft->path);
    if (draft->made_folder)
        rmdir(draft->request->out); /* only if it is still empty */
    dir_drop(&draft->files);
    dir_drop(&draft->folder);
    free(draft->path);
}

static int draft_open(struct draft *draft, struct error *err)
{
    const char *out = draft->request->out;
    scoped(heap) char *real = resolve(out);
    if (draft->request->store && is_part_of_store(real, draft->request->store))
        return error_set(err, EINVAL, "'%s' is the store, or a part of it; choose another --out", out);
    draft->made_folder = access(out, F_OK) < 0;
    if (folder_create(AT_FDCWD, out, 0777, err) < 0)
        return error_status(err);
    char tag[TAG_LENGTH + 1];
    random_hex(tag, sizeof tag - 1);
    draft->path = must_format("%s/" DRAFT_PREFIX "%s", out, tag);
    draft->folder = opendir(out);
    if (!draft->folder || mkdir(draft->path, 0700) < 0)
        return error_errno(err, "write in the folder '%s'", out);
    draft->files = opendir(draft->path);
    if (!draft->files)
        return error_errno(err, "write in the folder '%s'", out);
    if (flock(dirfd(draft->files), LOCK_EX) == 0)
        remove_abandoned_drafts(draft->folder);
    return 0;
}

static bool holds(DIR *folder, const char *name)
{
    return faccessat(dirfd(folder), name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static int check_names(struct draft *draft, struct error *err)
{
    rewinddir(draft->files);
    for (const char *name = dir_next(draft->files); name; name = dir_next(draft->files)) {
        if (!holds(draft->folder, name))
            continue;
        scoped(heap) char *path = must_format("%s/%s", draft->request->out, name);
        if (check_replaceable(path, draft->request->store, err) < 0)
            return error_status(err);
        if (draft->is_ours && !draft->is_ours(dirfd(draft->folder), name))
            return refuse_stranger(path, err);
    }
    return 0;
}

/* Whoever shares the folder should not share other runs' transcripts unawares. */
static int remove_stale_files(struct draft *draft, struct error *err)
{
    size_t removed = 0;
    rewinddir(draft->folder);
    for (const char *name = dir_next(draft->folder); name; name = dir_next(draft->folder)) {
        scoped(heap) char *path = must_format("%s/%s", draft->request->out, name);
        struct error ignored;
        if (holds(draft->files, name) || check_replaceable(path, draft->request->store, &ignored) < 0 ||
            !draft->is_ours(dirfd(draft->folder), name))
            continue;
        if (unlink(path) < 0)
            return error_errno(err, "remove '%s', of an earlier export", path);
        removed++;
    }
    if (removed > 0)
        notes_add(draft->request->remarks, "removed %zu file%s of an earlier export", removed, plural(removed));
    return 0;
}

static int move_files(struct draft *draft, struct error *err)
{
    rewinddir(draft->files);
    for (const char *name = dir_next(draft->files); name; name = dir_next(draft->files))
        if (renameat(dirfd(draft->files), name, dirfd(draft->folder), name) < 0)
            return error_errno(err, "put '%s/%s' in place", draft->request->out, name);
    return 0;
}

int export_folder(const struct export_request *request, folder_writer *writer, const void *context,
                  export_recognizer *is_ours, struct error *err)
{
    scoped(draft) struct draft draft = { .request = request, .is_ours = is_ours };
    if (draft_open(&draft, err) < 0 || writer(draft.path, context, err) < 0 || check_names(&draft, err) < 0 ||
        (is_ours && remove_stale_files(&draft, err) < 0) || move_files(&draft, err) < 0)
        return blame_path(err);
    return 0;
}
