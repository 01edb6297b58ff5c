#include "sandboxes/warden/sensors/files/kept.h"

#include <search.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_FILES = 20000, CLOCK_TICK_MS = 20, HEAD_SIZE = 1024 };
/* One name is enough for a finding, so a place that is flooded leaves room in the record for the others. */
enum { ROOM_IN_PROTECTED = 4096, ROOM_ELSEWHERE = 32 };

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct kept_file *)left)->path, ((const struct kept_file *)right)->path);
}

struct kept_file *kept_find(struct kept_tree *tree, const char *path)
{
    struct kept_file **found = tfind(&(struct kept_file){ .path = (char *)path }, &tree->by_path, by_path);
    return found ? *found : NULL;
}

static struct kept_file *insert(struct kept_tree *tree, struct kept_file *parent, const char *path)
{
    struct kept_file *file = must_calloc(1, sizeof *file), **siblings = parent ? &parent->children : &tree->root;
    *file = (struct kept_file){ .path = must_strdup(path), .parent = parent, .sibling = *siblings };
    *siblings = file;
    must_have(tsearch(file, &tree->by_path, by_path));
    return file;
}

struct stat kept_examine(const struct kept_file *file)
{
    struct stat status, target;
    if (lstat(file->path, &status) < 0)
        return (struct stat){ 0 };
    bool follows = S_ISLNK(status.st_mode) && (file->follows || file->keeping == KEEP_WAY);
    return follows && stat(file->path, &target) == 0 ? target : status;
}

void kept_note_status(struct kept_file *file, const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t age_ms = (now.tv_sec - status->st_ctim.tv_sec) * 1000 + (now.tv_nsec - status->st_ctim.tv_nsec) / 1000000;
    file->last = *status;
    file->last_is_sure = age_ms > CLOCK_TICK_MS;
}

/* Reads little more than `most` bytes. */
static struct digest read_contents(struct kept_tree *tree, const struct kept_file *file, mode_t type, off_t most,
                                   struct buffer *head)
{
    static char chunk[CHUNK_SIZE];
    if (S_ISLNK(type)) {
        ssize_t length = readlink(file->path, chunk, sizeof chunk);
        return digest_of((struct span){ chunk, length > 0 ? (size_t)length : 0 });
    }
    scoped(heap) char *target = file->follows ? realpath(file->path, NULL) : NULL;
    scoped(fd) int fd = S_ISREG(type) ? read_sensor_open_unseen(tree->reads, target ? target : file->path) : -1;
    struct hasher hasher = hasher_start();
    ssize_t got;
    for (off_t left = most; fd >= 0 && left > 0 && (got = read(fd, chunk, sizeof chunk)) > 0; left -= got) {
        if (left == most)
            buffer_append(head, chunk, got < HEAD_SIZE ? (size_t)got : HEAD_SIZE);
        hasher_add(&hasher, (struct span){ chunk, (size_t)got });
    }
    return hasher_finish(&hasher);
}

enum likeness kept_compare(struct kept_tree *tree, const struct kept_file *file, const struct stat *now)
{
    if ((file->first.st_mode & S_IFMT) != (now->st_mode & S_IFMT))
        return LIKE_UNFINISHED; /* archivers hold the place of a link with a file */
    if (S_ISDIR(now->st_mode))
        return LIKE_FIRST;
    if (now->st_size > file->first.st_size)
        return LIKE_OTHER;
    bool whole = now->st_size == file->first.st_size;
    scoped(buffer) struct buffer head = { 0 };
    struct digest contents = read_contents(tree, file, now->st_mode, whole ? now->st_size : 1, &head);
    if (whole && text_equal(contents.hex, file->contents.hex))
        return LIKE_FIRST;
    /* A part that is yet to be written reads as zeros. */
    for (size_t i = 0; i < head.length && i < file->head.length; i++)
        if (head.data[i] && head.data[i] != file->head.data[i])
            return LIKE_OTHER;
    return LIKE_UNFINISHED;
}

static struct kept_file *find_way(struct kept_tree *tree, const char *path)
{
    struct kept_file *file = kept_find(tree, path);
    if (file)
        return file;
    scoped(heap) char *above = path_parent(path);
    struct kept_file *parent = text_equal(above, path) ? NULL : find_way(tree, above);
    file = insert(tree, parent, path);
    /* A kept folder's files are all known, so this one is absent. */
    file->keeping = parent && !S_ISLNK(parent->first.st_mode) ? parent->keeping : KEEP_WAY;
    file->wants_watch = file->keeping == KEEP_PROTECTED;
    return file;
}

static char *path_in(const struct kept_file *folder, const char *name)
{
    return must_format("%s/%s", folder->parent ? folder->path : "", name);
}

static void note_beginning(struct kept_tree *tree, struct kept_file *file)
{
    kept_note_status(file, &file->first);
    buffer_drop(&file->head);
    if (file->first.st_mode && !S_ISDIR(file->first.st_mode))
        file->contents = read_contents(tree, file, file->first.st_mode, file->first.st_size, &file->head);
}

void kept_begin_afresh(struct kept_tree *tree, struct kept_file *file)
{
    if (!file)
        return;
    if (file->ruined) {
        file->ruined = false;
        file->first = kept_examine(file);
        file->is_addition &= !file->first.st_mode;
        note_beginning(tree, file);
    }
    for (struct kept_file *child = file->children; child; child = child->sibling)
        kept_begin_afresh(tree, child);
}

static int keep(struct kept_tree *tree, struct kept_file *file, enum keeping keeping, struct error *err)
{
    if (++tree->original_count > MOST_FILES)
        return error_set(err, E2BIG, "more than %d files are watched for changes", MOST_FILES);
    file->keeping = keeping;
    file->follows = false;
    file->wants_watch |= keeping == KEEP_PROTECTED;
    file->first = kept_examine(file);
    if (S_ISLNK(file->first.st_mode) && keeping == KEEP_SETTING && file->is_place) {
        file->follows = true;
        file->first = kept_examine(file);
    }
    note_beginning(tree, file);

    scoped(dir) DIR *folder = S_ISDIR(file->first.st_mode) ? read_sensor_list_unseen(tree->reads, file->path) : NULL;
    for (const char *name; folder && (name = dir_next(folder));) {
        scoped(heap) char *path = path_in(file, name);
        if (!kept_find(tree, path))
            insert(tree, file, path);
    }
    for (struct kept_file *child = file->children; child && !S_ISLNK(file->first.st_mode); child = child->sibling)
        if (child->keeping < keeping && keep(tree, child, keeping, err) < 0)
            return error_status(err);
    return 0;
}

int kept_add_place(struct kept_tree *tree, const char *path, enum keeping keeping, struct error *err)
{
    struct kept_file *place = find_way(tree, path);
    place->is_place = true;
    if (place->keeping < keeping && keep(tree, place, keeping, err) < 0)
        return error_status(err);
    place->room[0] = place->room[1] = place->keeping == KEEP_PROTECTED ? ROOM_IN_PROTECTED : ROOM_ELSEWHERE;
    for (struct kept_file *way = place; way && keeping == KEEP_PROTECTED; way = way->parent)
        way->wants_watch = true;
    return 0;
}

static unsigned *room_in(struct kept_file *folder)
{
    struct kept_file *place = folder;
    while (!place->is_place)
        place = place->parent;
    return &place->room[folder->is_addition];
}

struct kept_file *kept_meet(struct kept_tree *tree, struct kept_file *folder, const char *name)
{
    scoped(heap) char *path = path_in(folder, name);
    struct kept_file *file = kept_find(tree, path);
    if (file || folder->keeping == KEEP_WAY)
        return file;
    if (*room_in(folder) == 0) {
        if (folder->keeping == KEEP_PROTECTED)
            record_gap(tree->reads->record, "over %d files were added to a protected folder", ROOM_IN_PROTECTED);
        return NULL;
    }
    --*room_in(folder);
    file = insert(tree, folder, path);
    file->keeping = folder->keeping;
    file->wants_watch = folder->keeping == KEEP_PROTECTED;
    file->is_addition = true;
    return file;
}

void kept_forget(struct kept_tree *tree, struct kept_file *file)
{
    *room_in(file->parent) += !file->ruined;
    tdelete(file, &tree->by_path, by_path);
    free(file->path);
    free(file);
}
