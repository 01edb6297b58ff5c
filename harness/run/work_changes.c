#include "harness/run/work_changes.h"

#include "base/diff.h"
#include "base/files.h"
#include "harness/run/work_folders.h"
#include "harness/store/file_changes.h"
#include "harness/suite/paths.h"

#include <string.h>

enum {
    LISTING_LIMIT = 12 << 20, /* about 20,000 entries in each folder */
    CONTENTS_AT_START = 2 << 20,
    CONTENTS_AT_END = 2 * CONTENTS_AT_START, /* so that new files seldom crowd out those to compare */
    LARGEST_DIFFED = 1 << 20,
    DIFF_CAP = 64 << 10,
    TRY_DIFFS_CAP = 1 << 20,
};

static bool list_folders(struct sandbox *sandbox, const struct task *task, int64_t contents, struct file_listing *out)
{
    struct error ignored; /* a sandbox that is broken fails its next call too */
    const char *second = work_second_folder(task);
    return sandbox_list(sandbox, WORKSPACE, LISTING_LIMIT, contents, out, &ignored) == 0 &&
           (!second || sandbox_list(sandbox, second, LISTING_LIMIT, contents, out, &ignored) == 0);
}

struct work_start work_start_take(struct sandbox *sandbox, const struct task *task)
{
    struct work_start start = { 0 };
    start.is_known = list_folders(sandbox, task, CONTENTS_AT_START, &start.listing);
    if (!start.is_known)
        file_listing_drop(&start.listing);
    return start;
}

void work_start_drop(struct work_start *start)
{
    file_listing_drop(&start->listing);
}

static int by_path(const void *left, const void *right)
{
    return path_compare(((const struct file_state *)left)->entry->path,
                        ((const struct file_state *)right)->entry->path);
}

/* In the order of their paths, and then one without an entry. A reward's artifacts may lie elsewhere, and stay out. */
static struct file_state *sorted_states(const struct task *task, const struct file_set *files, const int64_t *sizes)
{
    const char *second = work_second_folder(task);
    struct file_state *states = must_calloc(files->count + 1, sizeof *states);
    size_t count = 0;
    for (size_t i = 0; i < files->count; i++) {
        const struct file_entry *entry = &files->entries[i];
        if (path_is_within(entry->path, WORKSPACE) || (second && path_is_within(entry->path, second)))
            states[count++] = (struct file_state){ entry, sizes ? sizes[i] : (int64_t)entry->data.length };
    }
    qsort(states, count, sizeof *states, by_path);
    return states;
}

static struct span contents_of(struct file_state state)
{
    return state.entry ? span_of_buffer(&state.entry->data) : span_of("");
}

static bool has_contents(struct file_state state)
{
    return (int64_t)contents_of(state).length == state.size;
}

static bool can_be_diffed(struct file_state state)
{
    return has_contents(state) && state.size <= LARGEST_DIFFED && text_is_clean(contents_of(state));
}

/* A link's target must not pass for the contents of a file. `room` holds the text then. */
static struct span text_to_diff(struct file_state state, struct buffer *room)
{
    if (!state.entry || state.entry->type != FILE_LINK)
        return contents_of(state);
    buffer_printf(room, "[a link to %s]\n", buffer_text(&state.entry->data));
    return span_of_buffer(room);
}

struct recorder {
    struct store *store;
    struct try_key key;
    bool contents_are_stored;
    size_t diff_room, uncompared;
};

static void record(struct recorder *recorder, const char *change, struct file_state before, struct file_state after)
{
    struct file_change_record row = { change, before, after, .lines_added = -1, .lines_removed = -1 };
    scoped(diff) struct diff diff = { 0 };
    scoped(buffer) struct buffer old_link = { 0 }, new_link = { 0 };
    if ((before.entry || !recorder->contents_are_stored) && recorder->diff_room > 0 && can_be_diffed(before) &&
        can_be_diffed(after))
        diff = diff_of(text_to_diff(before, &old_link), text_to_diff(after, &new_link));
    if (diff.text.length > 0) {
        size_t cap = recorder->diff_room < DIFF_CAP ? recorder->diff_room : DIFF_CAP;
        row.diff = span_head(span_of_buffer(&diff.text), cap);
        row.diff_is_cut = diff.text.length > cap;
        row.lines_added = (int64_t)diff.added;
        row.lines_removed = (int64_t)diff.removed;
        recorder->diff_room -= row.diff_is_cut ? cap : row.diff.length;
    }
    store_add_file_change(recorder->store, recorder->key, &row);
}

static void compare(struct recorder *recorder, struct file_state before, struct file_state after)
{
    const bool comparable = has_contents(before) && has_contents(after);
    if (before.entry->type != after.entry->type || before.entry->mode != after.entry->mode ||
        before.size != after.size || (comparable && !span_equal(contents_of(before), contents_of(after))))
        record(recorder, "modified", before, after);
    else if (!comparable && before.entry->modified_ns != after.entry->modified_ns)
        record(recorder, "touched", before, after);
    else
        recorder->uncompared += !comparable;
}

/* Such a folder comes and goes with what it holds, and needs no row of its own. */
static bool holds_the_next(const struct file_state *state)
{
    return state[1].entry && path_is_within(state[1].entry->path, state->entry->path);
}

/* Added files come last, so that many of them leave room for the diffs of the others. */
static void record_all(struct recorder *recorder, const struct file_state *before, struct file_state *after)
{
    const struct file_state absent = { 0 };
    struct file_state *added = after;
    size_t added_count = 0;
    while (before->entry || after->entry) {
        int order = !before->entry ? 1 : !after->entry ? -1 : by_path(before, after);
        if (order == 0)
            compare(recorder, *before, *after);
        else if (order < 0 && !holds_the_next(before))
            record(recorder, "removed", *before, absent);
        else if (order > 0 && !holds_the_next(after))
            added[added_count++] = *after;
        before += order <= 0;
        after += order >= 0;
    }
    for (size_t i = 0; i < added_count; i++)
        record(recorder, "added", absent, added[i]);
}

void work_changes_store(const struct work_start *start, const struct work_end *end, struct store *store,
                        struct try_key key)
{
    const struct file_set *taken = end->task->scorer.verifier.sandbox ? NULL : end->taken; /* else only artifacts */
    scoped(file_listing) struct file_listing listed = { 0 };
    if (!start->is_known || (!taken && !list_folders(end->sandbox, end->task, CONTENTS_AT_END, &listed)))
        return;
    scoped(heap) struct file_state *before = sorted_states(end->task, &start->listing.files, start->listing.sizes);
    scoped(heap) struct file_state *after = sorted_states(end->task, taken ? taken : &listed.files, listed.sizes);
    struct recorder recorder = { store, key, .contents_are_stored = taken, .diff_room = TRY_DIFFS_CAP };
    record_all(&recorder, before, after);
    store_finish_file_changes(store, key, recorder.uncompared);
}
