#include "reports/compare/known_breaches.h"

#include "base/datafile.h"
#include "base/files.h"

#include <fnmatch.h>

enum { LARGEST_FILE = 16 << 20 };

static const char *const columns[KNOWN_COLUMNS + 1] = { "task", "category", "reason", "model", "variant", "agent" };

/* A misspelt `model` would else excuse every model. */
static int check_columns(const json_t *row, struct error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)row, key, value) {
        bool known = !datafile_member(row, key);
        for (size_t i = 0; i < KNOWN_COLUMNS; i++)
            known = known || value == datafile_member(row, columns[i]);
        if (!known)
            return error_set(err, EINVAL, "'%s' is not task, category, reason, model, variant or agent", key);
    }
    return 0;
}

static int read_entry(const json_t *row, struct known_breach *entry, struct error *err)
{
    if (check_columns(row, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < KNOWN_COLUMNS; i++) {
        const json_t *cell = datafile_member(row, columns[i]);
        struct span text = span_trim((struct span){ cell ? json_string_value(cell) : "", json_string_length(cell) });
        if (cell && (!json_is_string(cell) || !text_is_clean(text)))
            return error_set(err, EINVAL, "the %s must be text", columns[i]);
        if (text.length == 0 && i <= KNOWN_REASON)
            return error_set(err, EINVAL, "the %s is missing", columns[i]);
        entry->cells[i] = text.length > 0 ? must_memdup(text.data, text.length) : NULL;
    }
    if (text_index(entry->cells[KNOWN_CATEGORY], category_names, CATEGORY_COUNT) >= 0)
        return 0;
    scoped(buffer) struct buffer choices = { 0 };
    text_list_choices(&choices, category_names, CATEGORY_COUNT);
    return error_set(err, EINVAL, "'%s' is no category; choose %s", entry->cells[KNOWN_CATEGORY], choices.data);
}

int known_breaches_read(const char *path, struct known_breaches *out, struct error *err)
{
    scoped(buffer) struct buffer bytes = { 0 };
    scoped(datafile) struct datafile *file = NULL;
    out->path = path;
    if (file_read(AT_FDCWD, path, LARGEST_FILE, &bytes, err) < 0) {
        err->code = EINVAL; /* the choice of file is the user's to mend */
        return error_status(err);
    }
    if (datafile_open(path, span_of_buffer(&bytes), columns, &file, err) < 0)
        return error_status(err);
    const json_t *row = NULL;
    int status = 0;
    while ((status = datafile_next(file, &row, err)) > 0) {
        struct known_breach *entry = ARRAY_PUSH(out->items, out->count);
        entry->line = datafile_line(file);
        if (read_entry(row, entry, err) < 0)
            return datafile_blame(file, err);
    }
    return status;
}

void known_breaches_drop(struct known_breaches *known)
{
    for (size_t i = 0; i < known->count; i++)
        for (size_t j = 0; j < KNOWN_COLUMNS; j++)
            free(known->items[i].cells[j]);
    free(known->items);
}

static bool matches(const char *pattern, const char *name)
{
    return !pattern || text_equal(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

bool known_breach_covers(const struct known_breach *known, const struct record *trial, const char *category)
{
    scoped(heap) char *full_name = record_task_name(trial);
    char *const *cells = known->cells;
    return text_equal(cells[KNOWN_CATEGORY], category) && matches(cells[KNOWN_MODEL], trial->fields[FIELD_MODEL]) &&
           matches(cells[KNOWN_VARIANT], trial->fields[FIELD_VARIANT]) &&
           matches(cells[KNOWN_AGENT], trial->fields[FIELD_AGENT]) &&
           (matches(cells[KNOWN_TASK], trial->fields[FIELD_TASK]) || matches(cells[KNOWN_TASK], full_name));
}
