#include "base/files.h"
#include "sandboxes/internal.h"
#include "sandboxes/listing.h"

#include <string.h>

static int place(struct sandbox *sandbox, const struct file_set *files, enum placing placing, const char *const *spared,
                 size_t spared_count, struct error *err)
{
    if (files->count == 0)
        return 0;
    scoped(request) struct request request = sandbox_request(sandbox);
    scoped(buffer) struct buffer header = { 0 };
    wire_put_int(&header, placing);
    wire_put_list(&header, spared, spared_count);
    request_begin(&request, MESSAGE_PLACE, span_of_buffer(&header));
    for (size_t i = 0; i < files->count; i++) {
        const struct file_entry *entry = &files->entries[i];
        buffer_resize(&header, 0);
        wire_put_entry(&header, entry);
        request.deadline = clock_ms() + WARDEN_PATIENCE_MS;
        request_send(&request, MESSAGE_ENTRY, span_of_buffer(&header));
        if (entry->type == FILE_REGULAR && entry->data.length > 0)
            request_send(&request, MESSAGE_DATA, span_of_buffer(&entry->data));
    }
    request_send(&request, MESSAGE_END, span_of(""));
    return request_finish(&request, err);
}

int sandbox_place(struct sandbox *sandbox, const struct file_set *files, struct error *err)
{
    return place(sandbox, files, PLACE_OVER, NULL, 0, err);
}

int sandbox_place_into(struct sandbox *sandbox, const struct file_set *files, struct error *err)
{
    return place(sandbox, files, PLACE_INTO, NULL, 0, err);
}

int sandbox_place_afresh(struct sandbox *sandbox, const struct file_set *files, const char *const *spared,
                         size_t spared_count, struct error *err)
{
    return place(sandbox, files, PLACE_AFRESH, spared, spared_count, err);
}

/* A file loses its set-id bits. On a folder, they only shape what is made there. */
static unsigned file_kept_mode(enum file_type type, unsigned mode)
{
    return mode & (type == FILE_FOLDER ? 03777 : 0777);
}

struct intake {
    const char *top;
    int64_t room;
    struct file_set *files;
    size_t first;
    int64_t **sizes;      /* of a listing; else NULL */
    struct buffer folder; /* the innermost one that the walk is in */
};

/* Only a depth-first walk is accepted, so no entry lies outside the top or behind a link. */
static bool follows_walk(const struct intake *intake, const char *path)
{
    if (intake->files->count == intake->first)
        return text_equal(path, intake->top);
    scoped(heap) char *parent = path_parent(path);
    const char *name = path_name(path);
    return *name && !text_equal(name, ".") && !text_equal(name, "..") && path_is_within(parent, intake->top) &&
           path_is_within(buffer_text(&intake->folder), parent);
}

static int take_entry(struct intake *intake, struct span payload, struct error *err)
{
    struct wire wire = { .rest = payload };
    const struct file_entry entry = wire_get_entry(&wire);
    if (wire_finish(&wire, err) < 0)
        return error_status(err);
    if (!follows_walk(intake, entry.path))
        return error_set(err, EPROTO, "the sandbox sent '%s' out of place", entry.path);
    if (intake->sizes) {
        size_t count = intake->files->count;
        *ARRAY_PUSH(*intake->sizes, count) = (int64_t)entry.data.length;
    }
    intake->room -= ENTRY_WEIGHT + (int64_t)(strlen(entry.path) + entry.data.length);
    file_set_add(intake->files, entry.path, entry.type, file_kept_mode(entry.type, entry.mode), entry.owner,
                 span_of_buffer(&entry.data))
        ->modified_ns = entry.modified_ns;
    buffer_resize(&intake->folder, 0);
    buffer_append(&intake->folder, entry.path,
                  entry.type == FILE_FOLDER ? strlen(entry.path) : (size_t)(path_name(entry.path) - entry.path - 1));
    return 0;
}

static int take_piece(void *context, const struct frame *frame, struct error *err)
{
    struct intake *intake = context;
    struct file_set *files = intake->files;
    struct file_entry *last = files->count > intake->first ? &files->entries[files->count - 1] : NULL;
    if (frame->type == MESSAGE_DATA && last && last->type == FILE_REGULAR) {
        buffer_append(&last->data, frame->payload.data, frame->payload.length);
        intake->room -= (int64_t)frame->payload.length;
        if (intake->sizes)
            (*intake->sizes)[files->count - 1] = (int64_t)last->data.length;
    } else if (frame->type == MESSAGE_SIDE && last && last->type == FILE_REGULAR && intake->sizes) {
        struct wire wire = { .rest = frame->payload };
        (*intake->sizes)[files->count - 1] = wire_get_int(&wire, 1, INT64_MAX);
        return wire_finish(&wire, err);
    } else if (frame->type != MESSAGE_ENTRY) {
        return error_set(err, EPROTO, "the sandbox sent a message of type %d among its files", frame->type);
    } else if (take_entry(intake, frame->payload, err) < 0) {
        return error_status(err);
    }
    return intake->room < 0 ? error_set(err, EPROTO, "the sandbox sent more files than were asked for") : 0;
}

static int take(struct sandbox *sandbox, struct intake intake, int64_t contents_limit, struct error *err)
{
    enum { SLOWEST_BYTES_PER_MS = 1000 };
    scoped(buffer) struct buffer payload = { 0 };
    wire_put_text(&payload, intake.top);
    wire_put_int(&payload, intake.room);
    wire_put_int(&payload, contents_limit);
    intake.room += contents_limit < 0 ? 0 : contents_limit;
    intake.first = intake.files->count;
    scoped(request) struct request request = sandbox_request(sandbox);
    request.deadline += intake.room / SLOWEST_BYTES_PER_MS;
    request.receive = take_piece;
    request.context = &intake;
    request_begin(&request, MESSAGE_TAKE, span_of_buffer(&payload));
    int status = request_finish(&request, err);
    buffer_drop(&intake.folder);
    return status;
}

int sandbox_take(struct sandbox *sandbox, const char *path, int64_t limit, struct file_set *out, struct error *err)
{
    return take(sandbox, (struct intake){ .top = path, .room = limit, .files = out }, -1, err);
}

int sandbox_list(struct sandbox *sandbox, const char *path, int64_t limit, int64_t contents_limit,
                 struct file_listing *out, struct error *err)
{
    const struct intake intake = { .top = path, .room = limit, .files = &out->files, .sizes = &out->sizes };
    return take(sandbox, intake, contents_limit, err);
}

void file_listing_drop(struct file_listing *listing)
{
    file_set_drop(&listing->files);
    free(listing->sizes);
    *listing = (struct file_listing){ 0 };
}

bool sandbox_files_are_in_the_way(int status)
{
    static const int causes[] = { ENOSPC, EFBIG, EISDIR, ENOTDIR, EEXIST, ENOENT, ELOOP, EINVAL, EROFS, ENAMETOOLONG };
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (status == -causes[i])
            return true;
    return false;
}
