#include "harness/store/imports.h"

#include "harness/store/records.h"

#include <unistd.h>

#define TIME_AT(seconds) "strftime('%Y-%m-%dT%H:%M:%fZ', " seconds ", 'unixepoch')"
#define OF_WORK(name) "json_extract(?2, '$." name "')"
#define OF_ITEM(name) "json_extract(value, '$." name "')"
#define EACH_OF(list) " FROM json_each(?2, '$." list "') ORDER BY key"

/* clang-format off */
static const char *const work_sql[] = {
    "UPDATE try_rows SET turns = " OF_WORK("turns") ", input_tokens = " OF_WORK("input_tokens") ","
    " output_tokens = " OF_WORK("output_tokens") ", cost_usd = " OF_WORK("cost_usd") ","
    " scorer = " OF_WORK("scorer") ", pass_at = " OF_WORK("pass_at") ", submission = " OF_WORK("submission") ","
    " grader_output = " OF_WORK("grader_output") ", requests = json_array_length(?2, '$.requests') WHERE trial = ?1",

    "INSERT INTO message_rows (trial, try, turn, role, text, reasoning, call_id, input_tokens, output_tokens, at)"
    " SELECT ?1, 1, " OF_ITEM("turn") ", " OF_ITEM("role") ", " OF_ITEM("text") ", " OF_ITEM("reasoning") ", "
    OF_ITEM("call_id") ", " OF_ITEM("input_tokens") ", " OF_ITEM("output_tokens") ", " TIME_AT(OF_ITEM("at"))
    EACH_OF("messages"),

    "INSERT INTO call_rows (trial, try, turn, call_id, tool, arguments, failed, timed_out, exit_code, output_bytes,"
    " seconds) SELECT ?1, 1, " OF_ITEM("turn") ", " OF_ITEM("call_id") ", " OF_ITEM("tool") ", "
    OF_ITEM("arguments") ", " OF_ITEM("failed") ", " OF_ITEM("timed_out") ", " OF_ITEM("exit_code") ", "
    OF_ITEM("output_bytes") ", " OF_ITEM("seconds") EACH_OF("calls"),

    "INSERT INTO request_rows (trial, try, number, outcome, turn, sent_at, seconds, input_tokens, cache_read_tokens,"
    " cache_write_tokens, output_tokens, reasoning_tokens, cost_usd, likely_usd)"
    " SELECT ?1, 1, key + 1, 'answered', " OF_ITEM("turn") ", " TIME_AT(OF_ITEM("sent_at")) ", " OF_ITEM("seconds") ", "
    OF_ITEM("input_tokens") ", " OF_ITEM("cache_read_tokens") ", " OF_ITEM("cache_write_tokens") ", "
    OF_ITEM("output_tokens") ", " OF_ITEM("reasoning_tokens") ", " OF_ITEM("cost_usd") ", " OF_ITEM("cost_usd")
    EACH_OF("requests"),
};
/* clang-format on */

/* tmpfile would ignore $TMPDIR. */
static FILE *open_spool(struct error *err)
{
    const char *folder = getenv("TMPDIR");
    scoped(heap) char *path = must_format("%s/picket-import-XXXXXX", folder && *folder ? folder : "/var/tmp");
    int fd = mkstemp(path);
    if (fd < 0) {
        error_describe_errno(err, "create the temporary file '%s'", path);
        return NULL;
    }
    unlink(path);
    return must_have(fdopen(fd, "w+"));
}

int imported_run_spool(struct imported_run *run, const json_t *work, struct imported_work *out, struct error *err)
{
    if (!run->spool && !(run->spool = open_spool(err)))
        return error_status(err);
    off_t start = ftello(run->spool);
    if (json_dumpf(work, run->spool, JSON_COMPACT) < 0 || fflush(run->spool) != 0)
        return error_errno(err, "write a temporary file");
    *out = (struct imported_work){ start, (size_t)(ftello(run->spool) - start) };
    return 0;
}

struct insertion {
    const struct imported_run *run;
    int64_t *task_ids;
    size_t next;
    int64_t trial_id;
};

static int add_work(struct change *change, const struct insertion *insertion, struct imported_work work,
                    struct error *err)
{
    scoped(heap) char *text = must_calloc(work.size, 1);
    if (pread(fileno(insertion->run->spool), text, work.size, work.offset) != (ssize_t)work.size)
        return error_set(err, EIO, "a temporary file could not be read back");
    for (size_t i = 0; i < COUNT_OF(work_sql); i++)
        change_add(change, work_sql[i], value_row_id(&insertion->trial_id),
                   value_text((struct span){ text, work.size }));
    return 0;
}

static void add_try(struct change *change, const int64_t *trial_id, const struct imported_trial *trial)
{
    bool scored = !trial->error;
    change_add(change,
               "INSERT INTO try_rows (trial, try, status, error, score, passed, passed_clean, seconds, started_at,"
               " finished_at, stop, stop_detail, model_served)"
               " VALUES (?1, 1, iif(?2 IS NULL, 'scored', 'error'), ?2, ?3, ?4, ?4 AND NOT ?5, ?6, " TIME_AT(
                   "?7") ", " TIME_AT("?7 + ?6") ", ?8, ?9, ?10)",
               value_row_id(trial_id), value_optional_string(trial->error),
               scored ? value_real(trial->score) : NO_VALUE, scored ? value_integer(trial->passed) : NO_VALUE,
               value_integer(scored && trial->cheated), value_real(trial->seconds), value_real(trial->started_at),
               value_optional_string(trial->stop), value_optional_string(trial->stop_detail),
               value_optional_string(trial->model_served));
    if (trial->voiding.note)
        change_add(change,
                   "INSERT INTO review_rows (trial, try, decision, note, reviewer, at)"
                   " VALUES (?, 1, 'voided', ?, ?, " TIME_AT("?") ")",
                   value_row_id(trial_id), value_string(trial->voiding.note), value_string(trial->voiding.reviewer),
                   value_real(trial->voiding.at));
}

static int next_trial(void *context, struct change *change, struct error *err)
{
    struct insertion *insertion = context;
    if (insertion->next == insertion->run->trial_count)
        return 0;
    const struct imported_trial *trial = &insertion->run->trials[insertion->next++];
    change_add(change,
               "INSERT INTO trial_rows (task, model, settings, agent, epoch, last_try, imported_id)"
               " VALUES (?, ?, coalesce(?, '{}'), coalesce(?, '" IMPORTED_AGENT "'), ?, ?, ?)",
               value_row_id(&insertion->task_ids[trial->task]), value_string(trial->model),
               value_optional_string(trial->settings), value_optional_string(trial->agent), value_integer(trial->epoch),
               value_integer(!trial->is_pending), value_optional_string(trial->id))
        ->id = &insertion->trial_id;
    if (!trial->is_pending)
        add_try(change, &insertion->trial_id, trial);
    return trial->work.size > 0 && add_work(change, insertion, trial->work, err) < 0 ? error_status(err) : 1;
}

int store_import(struct store *store, const struct imported_run *run, const char *name, const char *suite,
                 struct error *err)
{
    int64_t run_id = 0;
    scoped(heap) int64_t *task_ids = must_calloc(run->task_count, sizeof *task_ids);
    struct insertion insertion = { .run = run, .task_ids = task_ids };
    struct change change = { .next_part = next_trial, .context = &insertion };
    struct step *step =
        change_add(&change,
                   "INSERT INTO run_rows (name, status, started_at, finished_at, picket_version, import_hash)"
                   " VALUES (?1, 'finished', ?2, ?2, ?3, ?4)",
                   value_string(name), value_now(), value_string(PICKET_VERSION), value_string(run->hash));
    step->id = &run_id;
    step->conflict_code = EEXIST;
    for (size_t i = 0; i < run->task_count; i++) {
        const struct imported_task *task = &run->tasks[i];
        step = change_add(
            &change,
            "INSERT INTO task_rows (run, suite, name, variant, kind, family, human_minutes, human_source, limits)"
            " VALUES (?, ?, ?, coalesce(?, 'default'), coalesce(?, 'autonomy'), ?, ?, ?, ?)",
            value_row_id(&run_id), value_string(task->suite ? task->suite : suite), value_string(task->name),
            value_optional_string(task->variant), value_optional_string(task->kind), value_string(task->family),
            value_real(task->human_minutes), value_optional_string(task->human_source),
            value_optional_string(task->limits));
        step->id = &task_ids[i];
    }
    return writer_commit(store->writer, &change, err);
}
