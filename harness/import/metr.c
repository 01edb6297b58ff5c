#include "harness/import/metr.h"

#include "base/datafile.h"
#include "harness/import/identity.h"

#include <string.h>

#define EARLIEST_TIME_MS 1e11
#define LATEST_TIME_MS 2.5e14 /* SQLite's dates end with the year 9999 */

struct reading {
    struct metr_records *records;
    struct datafile *file;
    const json_t *row;
    json_t *tasks;  /* by name: [index, line] */
    json_t *epochs; /* by task and model: how many so far */
    json_t *lines;  /* by task, model and run_id */
};

static void reading_drop(struct reading *reading)
{
    datafile_drop(&reading->file);
    json_decref(reading->tasks);
    json_decref(reading->epochs);
    json_decref(reading->lines);
}

static const json_t *find(const struct reading *reading, const char *field)
{
    const json_t *value = datafile_member(reading->row, field);
    return datafile_word_is_blank(json_string_value(value)) ? NULL : value;
}

/* Leaves `*out` as it is if the field is absent; so do the next two. */
static int read_text(struct reading *reading, const char *field, const char **out, struct error *err)
{
    const json_t *value = find(reading, field);
    if (!value)
        return 0;
    struct span text = span_trim((struct span){ json_string_value(value), json_string_length(value) });
    if (!json_is_integer(value) && (text.length == 0 || !text_is_clean(text)))
        return error_set(err, EINVAL, "%s: expected a name", field);
    *out = arena_adopt(&reading->records->texts,
                       json_is_integer(value) ? must_format("%lld", json_integer_value(value)) : datafile_name(text));
    return 0;
}

static int read_number(struct reading *reading, const char *field, double *out, struct error *err)
{
    const json_t *value = find(reading, field);
    return value && datafile_number(reading->file, value, out, err) < 0 ? error_wrap(err, "%s", field) : 0;
}

static int read_flag(struct reading *reading, const char *field, double *out, struct error *err)
{
    const json_t *value = find(reading, field);
    const char *word = json_is_string(value) ? json_string_value(value) : "";
    if (json_is_boolean(value) || strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0)
        *out = json_is_true(value) || strcasecmp(word, "true") == 0;
    else if (read_number(reading, field, out, err) < 0)
        return error_status(err);
    return value && *out != 0 && *out != 1 ? error_set(err, EINVAL, "%s: %g is neither 0 nor 1", field, *out) : 0;
}

static int check_same_task(const struct imported_task *first, const struct imported_task *task, long long line,
                           struct error *err)
{
    bool same_minutes =
        first->human_minutes == task->human_minutes || (isnan(first->human_minutes) && isnan(task->human_minutes));
    const char *field = !text_equal(first->family, task->family)               ? "task_family"
                        : !same_minutes                                        ? "human_minutes"
                        : !text_equal(first->human_source, task->human_source) ? "human_source"
                                                                               : NULL;
    return field ? error_set(err, EINVAL, "the task '%.100s' has another %s on line %lld", task->name, field, line) : 0;
}

static int read_task(struct reading *reading, size_t *index, struct error *err)
{
    struct imported_task task = { .human_minutes = NAN };
    if (read_text(reading, "task_id", &task.name, err) < 0 ||
        read_text(reading, "task_family", &task.family, err) < 0 ||
        read_text(reading, "human_source", &task.human_source, err) < 0 ||
        read_number(reading, "human_minutes", &task.human_minutes, err) < 0)
        return error_status(err);
    if (!task.name)
        return error_set(err, EINVAL, "the record has no task_id");
    if (task.human_minutes <= 0)
        return error_set(err, EINVAL, "human_minutes: %g is not above 0", task.human_minutes);
    if (!task.family) /* METR's ids are FAMILY/TASK */
        task.family = arena_adopt(&reading->records->texts, must_memdup(task.name, strcspn(task.name, "/")));

    struct imported_run *run = &reading->records->run;
    const json_t *known = json_object_get(reading->tasks, task.name);
    *index = known ? (size_t)json_integer_value(json_array_get(known, 0)) : run->task_count;
    if (known)
        return check_same_task(&run->tasks[*index], &task, json_integer_value(json_array_get(known, 1)), err);
    json_object_set_new(reading->tasks, task.name,
                        json_pack("[II]", (json_int_t)*index, (json_int_t)datafile_line(reading->file)));
    *ARRAY_PUSH(run->tasks, run->task_count) = task;
    return 0;
}

static int read_score(struct reading *reading, struct imported_trial *trial, struct error *err)
{
    double score = NAN, passed = NAN;
    if (read_number(reading, "score", &score, err) < 0 || read_number(reading, "score_cont", &score, err) < 0 ||
        read_flag(reading, "score_binarized", &passed, err) < 0)
        return error_status(err);
    if (isnan(passed))
        return error_set(err, EINVAL, "the record has no score_binarized, so it is not known whether the run passed");
    reading->records->scores_clamped += score < 0 || score > 1;
    trial->score = isnan(score) ? passed : fmin(fmax(score, 0), 1);
    trial->passed = passed == 1;
    return 0;
}

/* Times are milliseconds since 1970, but a person's run may start at 0. Any other form, such as seconds, is passed
 * over. */
static void read_times(struct reading *reading, struct imported_trial *trial)
{
    double start = NAN, end = NAN;
    struct error ignored;
    bool are_times = read_number(reading, "started_at", &start, &ignored) == 0 &&
                     read_number(reading, "completed_at", &end, &ignored) == 0 &&
                     (start == 0 || start > EARLIEST_TIME_MS) && end > start && end < LATEST_TIME_MS;
    trial->started_at = are_times && start > 0 ? start / 1000 : NAN;
    trial->seconds = are_times ? (end - start) / 1000 : NAN;
}

static int number_trial(struct reading *reading, struct imported_trial *trial, struct error *err)
{
    scoped(heap) char *pair = must_format("%zu %s", trial->task, trial->model);
    trial->epoch = (unsigned)json_get_integer(reading->epochs, pair, 0) + 1;
    json_object_set_new(reading->epochs, pair, json_integer(trial->epoch));
    if (!trial->id)
        return 0;
    scoped(heap) char *key = must_format("%zu %s %s", strlen(pair), pair, trial->id);
    long long line = json_get_integer(reading->lines, key, 0);
    if (line > 0)
        return error_set(err, EINVAL, "the run '%.100s' is on line %lld too, and would count twice", trial->id, line);
    json_object_set_new(reading->lines, key, json_integer(datafile_line(reading->file)));
    return 0;
}

static int read_trial(struct reading *reading, struct error *err)
{
    struct imported_trial trial = { 0 };
    if (read_task(reading, &trial.task, err) < 0 || read_text(reading, "run_id", &trial.id, err) < 0 ||
        read_text(reading, "model", &trial.model_served, err) < 0 ||
        read_text(reading, "alias", &trial.model, err) < 0 ||
        read_text(reading, "fatal_error_from", &trial.stop_detail, err) < 0 || read_score(reading, &trial, err) < 0)
        return error_status(err);
    if (!trial.model)
        return error_set(err, EINVAL, "the record has no alias, which names the model");
    trial.stop = text_equal(trial.stop_detail, "usageLimits") ? "limit:usage" : NULL;
    read_times(reading, &trial);
    if (number_trial(reading, &trial, err) < 0)
        return error_status(err);
    *ARRAY_PUSH(reading->records->run.trials, reading->records->run.trial_count) = trial;
    return 0;
}

/* Of what the figures rest on. */
static struct digest hash_trial(const struct imported_task *task, const struct imported_trial *trial)
{
    scoped(heap) char *numbers = must_format("%.9g %d", task->human_minutes, trial->passed);
    const char *const fields[] = { task->name, task->family, trial->model, trial->id, numbers };
    return digest_of_fields(fields, COUNT_OF(fields));
}

int metr_read(const char *name, struct span bytes, struct metr_records *out, struct error *err)
{
    scoped(reading) struct reading reading = { .records = out,
                                               .tasks = must_have(json_object()),
                                               .epochs = must_have(json_object()),
                                               .lines = must_have(json_object()) };
    int status = datafile_open(name, bytes, (const char *const[]){ "task_id", NULL }, &reading.file, err);
    while (status >= 0 && (status = datafile_next(reading.file, &reading.row, err)) > 0)
        if (read_trial(&reading, err) < 0)
            return datafile_blame(reading.file, err);
    if (status < 0)
        return status;
    if (out->run.trial_count == 0)
        return error_set(err, EINVAL, "%s: it holds no records", name);
    out->hash = imported_run_hash(&out->run, hash_trial);
    out->run.hash = out->hash.hex;
    return 0;
}

void metr_records_drop(struct metr_records *records)
{
    free(records->run.tasks);
    free(records->run.trials);
    arena_drop(&records->texts);
}
