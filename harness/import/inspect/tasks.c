#include "harness/import/inspect/tasks.h"

#include "base/datafile.h"
#include "base/files.h"
#include "harness/import/inspect/fields.h"
#include "harness/import/inspect/outline.h"
#include "harness/import/inspect/scores.h"
#include "harness/suite/task.h"

#include <math.h>
#include <string.h>

enum { LARGEST_TABLE = 512 << 20 };

#define TASK_COLUMNS KEYS("task", "task_id", "sample_id", "id")
#define FAMILY_KEYS KEYS("family", "task_family")

static int check_kind(const char *kind, struct error *err)
{
    return !kind || text_index(kind, task_kind_names, TASK_KIND_COUNT) >= 0
               ? 0
               : error_set(err, EINVAL, "kind: '%.60s' is not autonomy, propensity or capability", kind);
}

/* From the first of the columns that the row fills. */
static void copy_name(const json_t *row, const char *const *columns, json_t *entry, const char *key)
{
    for (; *columns && !json_object_get(entry, key); columns++) {
        scoped(heap) char *cell = field_name(datafile_member(row, *columns));
        scoped(heap) char *name = datafile_name(span_of(cell ? cell : ""));
        put_text(entry, key, span_of(*name ? name : NULL));
    }
}

static int add_row(struct tasks *tasks, struct datafile *file, const json_t *row, struct error *err)
{
    scoped(json) json_t *entry = must_have(json_object());
    copy_name(row, TASK_COLUMNS, entry, "task");
    copy_name(row, FAMILY_KEYS, entry, "family");
    for (const char *const *key = KEYS("suite", "kind", "human_source"); *key; key++)
        copy_name(row, KEYS(*key), entry, *key);
    const char *task = json_get_string(entry, "task"), *suite = json_get_string(entry, "suite");
    const json_t *length = datafile_member(row, "human_minutes");
    double minutes = NAN;
    if (!task)
        return error_set(err, EINVAL, "the row has no task");
    if (length && datafile_number(file, length, &minutes, err) < 0)
        return error_wrap(err, "human_minutes");
    if (minutes <= 0)
        return error_set(err, EINVAL, "human_minutes: %g is not above 0", minutes);
    if (check_kind(json_get_string(entry, "kind"), err) < 0)
        return error_status(err);
    put_real(entry, "human_minutes", minutes);
    scoped(heap) char *key = must_format("%s\n%s", suite ? suite : "", task);
    if (json_object_get(tasks->table, key) && !json_equal(json_object_get(tasks->table, key), entry))
        return error_set(err, EINVAL, "an earlier row says something else of the task '%.100s'", task);
    json_object_set(tasks->table, key, entry);
    return 0;
}

static int read_table(struct tasks *tasks, const char *path, struct error *err)
{
    scoped(buffer) struct buffer bytes = { 0 };
    scoped(datafile) struct datafile *file = NULL;
    int status = file_read(AT_FDCWD, path, LARGEST_TABLE, &bytes, err);
    if (status < 0)
        err->code = EINVAL;
    else
        status = datafile_open(path, span_of_buffer(&bytes), TASK_COLUMNS, &file, err);
    bool says_something = false;
    for (const json_t *row = NULL; status >= 0 && (status = datafile_next(file, &row, err)) > 0;) {
        if (add_row(tasks, file, row, err) < 0)
            return datafile_blame(file, err);
        for (const char *const *key = KEYS("human_minutes", "family", "task_family", "kind"); *key; key++)
            says_something |= datafile_member(row, *key) != NULL;
    }
    if (status < 0)
        return error_status(err);
    return says_something ? 0 : error_set(err, EINVAL, "%s: no row has a human_minutes, a family or a kind", path);
}

int tasks_open(struct tasks *tasks, struct error *err)
{
    tasks->table = must_have(json_object());
    tasks->known = must_have(json_object());
    return tasks->request->tasks_file ? read_table(tasks, tasks->request->tasks_file, err) : 0;
}

static const json_t *find_row(struct tasks *tasks, const struct imported_task *task)
{
    scoped(heap) char *of_suite = must_format("%s\n%s", task->suite, task->name),
                      *of_any = must_format("\n%s", task->name);
    const json_t *row = json_object_get(tasks->table, json_object_get(tasks->table, of_suite) ? of_suite : of_any);
    tasks->used_table |= row != NULL;
    return row;
}

/* A task's samples must agree, though one may know less than another. */
static int merge_name(struct tasks *tasks, const char *field, const json_t *value, const char **name, struct error *err)
{
    scoped(heap) char *given = field_name(value);
    if (given && *name && !text_equal(given, *name))
        return error_set(err, EINVAL,
                         "metadata: %s: '%.100s', where another sample of that id has '%.100s'; settle it with --tasks",
                         field, given, *name);
    if (given && !*name)
        *name = arena_adopt(&tasks->records->texts, MOVE(given));
    return 0;
}

static int merge_length(struct tasks *tasks, const json_t *from, struct imported_task *task, struct error *err)
{
    scoped(json) json_t *estimate = must_have(json_string("estimate"));
    const char *key = FIELD(from, "human_minutes") ? "human_minutes" : "expert_time_estimate_min";
    const json_t *value = FIELD(from, key);
    if (!value)
        return 0;
    const char *text = json_string_value(value);
    double minutes = json_is_number(value) || (text && strpbrk(text, "0123456789")) ? score_to_number(value) : NAN;
    if (!(minutes > 0))
        return error_set(err, EINVAL, "metadata: %s: expected a number above 0; or give the length with --tasks", key);
    if (!isnan(task->human_minutes) && minutes != task->human_minutes)
        return error_set(err, EINVAL,
                         "metadata: %s: %g, where another sample of that id has %g; settle it with --tasks", key,
                         minutes, task->human_minutes);
    task->human_minutes = minutes;
    return merge_name(tasks, "human_source", FIELD(from, "human_minutes") ? FIELD(from, "human_source") : estimate,
                      &task->human_source, err);
}

static int describe(struct tasks *tasks, const struct eval *eval, const json_t *metadata, struct imported_task *task,
                    struct error *err)
{
    const json_t *row = find_row(tasks, task), *from = eval->own ? FIELD(metadata, "picket") : metadata;
    const json_t *family = FIELD(FIELD(row, "family") ? row : from, "family");
    const json_t *kind = FIELD(row, "kind") || tasks->request->kind ? FIELD(row, "kind") : FIELD(eval->own, "kind");
    if (merge_length(tasks, FIELD(row, "human_minutes") ? row : from, task, err) < 0 ||
        merge_name(tasks, "family", family ? family : FIELD(from, "task_family"), &task->family, err) < 0 ||
        merge_name(tasks, "kind", kind, &task->kind, err) < 0)
        return error_status(err);
    task->limits = text_equal(task->limits, eval->limits) ? task->limits : NULL;
    return check_kind(task->kind, err);
}

int tasks_add(struct tasks *tasks, const struct eval *eval, const char *id, const json_t *metadata, size_t *index,
              struct error *err)
{
    struct imported_run *run = &tasks->records->run;
    const char *suite = tasks->request->suite ? tasks->request->suite : eval->task;
    scoped(heap) char *key = must_format("%zu %zu %s%s%s", strlen(suite), strlen(id), suite, id, eval->variant);
    const json_t *known = json_object_get(tasks->known, key);
    *index = (size_t)json_get_integer(known, "index", (long long)run->task_count);
    if (known && !text_equal(json_get_string(known, "task"), eval->task))
        return error_set(err, EINVAL, "id: the task '%.100s' has a sample '%.100s' too, so they cannot share a --suite",
                         json_get_string(known, "task"), id);
    if (!known) {
        json_object_set_new(tasks->known, key, json_pack("{sIss}", "index", (json_int_t)*index, "task", eval->task));
        *ARRAY_PUSH(run->tasks, run->task_count) =
            (struct imported_task){ .name = arena_text(&tasks->records->texts, span_of(id)),
                                    .suite = suite,
                                    .variant = eval->variant,
                                    .limits = eval->limits,
                                    .human_minutes = NAN };
    }
    return describe(tasks, eval, metadata, &run->tasks[*index], err);
}

int tasks_finish(struct tasks *tasks, struct error *err)
{
    const struct imported_run *run = &tasks->records->run;
    for (struct imported_task *task = run->tasks; task < run->tasks + run->task_count; task++) {
        task->family = task->family ? task->family : task->name;
        task->kind = task->kind ? task->kind : tasks->request->kind ? tasks->request->kind : task_kind_names[0];
    }
    if (tasks->request->tasks_file && !tasks->used_table)
        return error_set(err, EINVAL, "%s: no row names an imported task, such as '%.100s' of the suite '%.100s'",
                         tasks->request->tasks_file, run->tasks->name, run->tasks->suite);
    return 0;
}

void tasks_drop(struct tasks *tasks)
{
    json_decref(tasks->table);
    json_decref(tasks->known);
}
