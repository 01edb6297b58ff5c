#include "harness/store/file_changes.h"

#include "harness/store/records.h"

static struct value type_of(struct file_state state)
{
    static const char *const types[] = { [FILE_REGULAR] = "file", [FILE_FOLDER] = "folder", [FILE_LINK] = "link" };
    return state.entry ? value_string(types[state.entry->type]) : NO_VALUE;
}

#define FILE_STATE(state)                                                          \
    type_of(state), (state).entry ? value_integer((state).entry->mode) : NO_VALUE, \
        (state).entry ? value_integer((state).size) : NO_VALUE

void store_add_file_change(struct store *store, struct try_key key, const struct file_change_record *record)
{
    const char *path = (record->after.entry ? record->after.entry : record->before.entry)->path;
    struct change change = { 0 };
    change_add(&change,
               "INSERT INTO file_change_rows (trial, try, path, path_bytes, change, old_type, old_mode, old_size, type,"
               " mode, size, diff, diff_is_cut, lines_added, lines_removed)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               TRY_KEY(key), value_string(path), value_original(span_of(path)), value_string(record->change),
               FILE_STATE(record->before), FILE_STATE(record->after), value_optional_text(record->diff),
               value_integer(record->diff_is_cut), value_count(record->lines_added),
               value_count(record->lines_removed));
    writer_queue(store->writer, &change);
}

void store_finish_file_changes(struct store *store, struct try_key key, size_t uncompared)
{
    struct change change = { 0 };
    change_add(&change, "UPDATE try_rows SET files_uncompared = ?3 WHERE trial = ?1 AND try = ?2", TRY_KEY(key),
               value_integer((int64_t)uncompared));
    writer_queue(store->writer, &change);
}
