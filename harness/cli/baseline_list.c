#include "harness/cli/baseline_list.h"

#include "reports/source.h"

#include <sqlite3.h>

static const char *const columns[] = {
    "suite",    "task",   "variant",   "suite_minutes", "suite_source",     "attempts",
    "failures", "errors", "set_aside", "baselines",     "measured_minutes",
};

struct tally {
    size_t attempts, failures, errors, set_aside, baselines;
    size_t other_graders; /* of the baselines */
    double minutes;
};

static void count(struct tally *tally, const struct rows *attempt, const struct task *task)
{
    bool is_same = row_is(attempt, "counts_for", task_work_hash(task).hex);
    tally->attempts++;
    if (!is_same || row_is(attempt, "outcome", "piped") || row_is(attempt, "outcome", "repeat") ||
        row_is(attempt, "outcome", "voided")) {
        tally->set_aside++;
    } else if (row_is(attempt, "outcome", "counted")) {
        tally->baselines++;
        tally->minutes = row_real(attempt, "measured_minutes");
        tally->other_graders += !row_is(attempt, "grader_hash", task_grader_hash(task).hex);
    } else {
        tally->failures += row_is(attempt, "outcome", "failed");
        tally->errors += !row_is(attempt, "outcome", "failed");
    }
}

static void add_row(struct table *table, const struct planned_task *planned, const struct tally *tally)
{
    const struct task *task = planned->task;
    table_text(table, planned->suite->name);
    table_text(table, task->id);
    table_text(table, task->variant);
    table_real(table, task->human_minutes > 0 ? task->human_minutes : NAN);
    table_text(table, task->human_source);
    const size_t counts[] = { tally->attempts, tally->failures, tally->errors, tally->set_aside, tally->baselines };
    table_counts(table, counts, COUNT_OF(counts));
    table_real(table, tally->minutes);
}

static void add_yaml(struct buffer *out, const struct task *task, const struct tally *tally)
{
    scoped(json) json_t *id = json_text(span_of(task->id));
    scoped(buffer) struct buffer lines = { 0 };
    buffer_puts(&lines, "  - id: ");
    json_write(&lines, id);
    if (!text_equal(task->variant, DEFAULT_VARIANT))
        buffer_printf(&lines, "  # in the variant %s", task->variant);
    buffer_printf(&lines, "\n    human_minutes: %.4g\n    human_source: baseline  # of %zu\n", tally->minutes,
                  tally->baselines);
    text_for_terminal(out, span_of_buffer(&lines), TEXT_KEEP_LINES);
}

/* `source` is NULL where there is no store yet. */
static struct tally tally_task(struct source *source, const struct planned_task *planned)
{
    struct tally tally = { .minutes = NAN };
    if (!source)
        return tally;
    /* The two hashes differ for an attempt that came in a bundle, and was set apart. */
    scoped(rows) struct rows attempt =
        rows_select(source, "SELECT b.*, own.work_hash AS counts_for FROM baselines AS b"
                            " JOIN baseline_rows AS own USING (trial) WHERE b.suite = ?1 AND task = ?2");
    sqlite3_bind_text(attempt.statement, 1, planned->suite->name, -1, SQLITE_STATIC);
    sqlite3_bind_text(attempt.statement, 2, planned->task->id, -1, SQLITE_STATIC);
    while (rows_next(&attempt))
        count(&tally, &attempt, planned->task);
    return tally;
}

static int write_list(const struct plan *plan, struct source *source, enum table_format format, struct error *err)
{
    struct table *table = table_start(stdout, format, columns, COUNT_OF(columns));
    scoped(buffer) struct buffer yaml = { 0 };
    size_t other_graders = 0;
    for (const struct planned_task *planned = plan->tasks; planned < plan->tasks + plan->task_count; planned++) {
        const struct tally tally = tally_task(source, planned);
        add_row(table, planned, &tally);
        other_graders += tally.other_graders;
        if (tally.baselines > 0)
            add_yaml(&yaml, planned->task, &tally);
    }
    if (table_finish(table, err) < 0 || (source && source_check(source, err) < 0))
        return error_status(err);
    if (format == TABLE_TEXT && yaml.length > 0)
        printf("\nTo keep the measured times, give the suite's tasks these keys:\n\n%s", yaml.data);
    if (other_graders > 0)
        complain(EXIT_DONE, "%zu of the baselines passed another grader than the suite has now; see 'picket regrade'",
                 other_graders);
    return 0;
}

enum exit_status baseline_list(const struct plan *plan, const char *store_path, enum table_format format)
{
    struct error err;
    sqlite3 *views = NULL;
    int status = store_open_views(store_path, &views, &err);
    if (status == -ENOENT) {
        complain(EXIT_DONE, "there is no store at '%s' yet, so nobody has been timed", store_path);
        status = write_list(plan, NULL, format, &err);
    } else if (status == 0) {
        scoped(source) struct source source = source_open(&(struct selection){ .views = views });
        status = write_list(plan, &source, format, &err);
    }
    sqlite3_close(views);
    return status < 0 ? complain_of(&err) : EXIT_DONE;
}
