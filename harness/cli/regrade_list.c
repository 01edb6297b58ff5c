#include "harness/cli/regrade_list.h"

#include "harness/cli/command.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_NAMED_TRIALS = 20 };

#define COMMON_COLUMNS                                                                                             \
    "trial", "task", "model", "epoch", "result", "old_score", "score", "old_passed", "passed", "old_passed_clean", \
        "passed_clean"

static const char *const all_columns[] = { COMMON_COLUMNS, "reason", "agent" };
/* It has the last only where that tells something. */
static const char *const table_columns[] = { COMMON_COLUMNS, "agent" };

static bool has_changed(const struct regrade_trial *trial)
{
    return trial->result == REGRADING_FLIPPED || trial->result == REGRADING_MOVED || trial->result == REGRADING_SCORED;
}

static void add_flag(struct table *table, struct mark mark, bool flag)
{
    if (isnan(mark.score))
        table_text(table, NULL);
    else
        table_integer(table, flag);
}

static void add_row(struct table *table, const struct regrade_trial *trial, bool with_reason, bool with_agent)
{
    scoped(heap) char *task = must_format("%s/%s", trial->task->suite, trial->task->label);
    table_integer(table, trial->key.trial);
    table_text(table, task);
    table_text(table, trial->model);
    table_integer(table, trial->epoch);
    table_text(table, regrading_names[trial->result]);
    table_real(table, trial->old.score);
    table_real(table, trial->new.score);
    add_flag(table, trial->old, trial->old.passed);
    add_flag(table, trial->new, trial->new.passed);
    add_flag(table, trial->old, trial->old.passed_clean);
    add_flag(table, trial->new, trial->new.passed_clean);
    if (with_reason)
        table_text(table, trial->reason);
    if (with_agent)
        table_text(table, trial->agent);
}

static int write_rows(const struct regrade *regrade, enum table_format format, struct error *err)
{
    const bool is_whole = format != TABLE_TEXT;
    struct table *table = is_whole ? table_start(stdout, format, all_columns, COUNT_OF(all_columns)) : NULL;
    for (const struct regrade_trial *trial = regrade->trials; trial < regrade->trials + regrade->trial_count; trial++) {
        if (!has_changed(trial) && !(is_whole && trial->reason))
            continue;
        if (!table)
            table = table_start(stdout, format, table_columns, COUNT_OF(table_columns) - !regrade->names_agents);
        add_row(table, trial, is_whole, is_whole || regrade->names_agents);
    }
    return table ? table_finish(table, err) : 0;
}

/* Each result has its own allowance, so that a thousand pending trials do not hide a grader that failed. */
static void name_ungraded(const struct regrade *regrade, enum regrading result)
{
    size_t count = 0;
    for (const struct regrade_trial *trial = regrade->trials; trial < regrade->trials + regrade->trial_count; trial++) {
        if (trial->result != result || ++count > MOST_NAMED_TRIALS)
            continue;
        scoped(buffer) struct buffer reason = { 0 };
        text_for_terminal(&reason, span_of(trial->reason), TEXT_ONE_LINE);
        complain(EXIT_DONE, "trial %" PRId64 " (%s/%s) %s: %s", trial->key.trial, trial->task->suite,
                 trial->task->label, isnan(trial->old.score) ? "still has no score" : "keeps its grade", reason.data);
    }
    if (count > MOST_NAMED_TRIALS)
        complain(EXIT_DONE, "... and %zu more; --format csv names all", count - MOST_NAMED_TRIALS);
}

static void add_count(struct buffer *line, size_t count, const char *words)
{
    if (count > 0)
        buffer_printf(line, "%s%zu %s", line->length > 0 ? ", " : "", count, words);
}

static void summarize(const struct regrade *regrade, bool is_dry_run)
{
    size_t counts[REGRADING_COUNT] = { 0 }, to_pass = 0, to_fail = 0, stale = 0;
    for (const struct regrade_trial *trial = regrade->trials; trial < regrade->trials + regrade->trial_count; trial++) {
        counts[trial->result]++;
        to_pass += trial->result == REGRADING_FLIPPED && trial->new.passed > trial->old.passed;
        to_fail += trial->result == REGRADING_FLIPPED && trial->new.passed < trial->old.passed;
        stale += regrade_left_behind(trial) && trial->result == REGRADING_KEPT && !isnan(trial->old.score);
    }
    scoped(buffer) struct buffer changes = { 0 }, rest = { 0 };
    add_count(&changes, to_pass, "flipped to a pass");
    add_count(&changes, to_fail, "flipped to a failure");
    add_count(&changes, counts[REGRADING_FLIPPED] - to_pass - to_fail, "flipped in passed_clean alone");
    add_count(&changes, counts[REGRADING_MOVED], "changed in score alone");
    add_count(&changes, counts[REGRADING_SCORED], "got a first score");
    add_count(&rest, counts[REGRADING_KEPT], "cannot be graded from the store");
    add_count(&rest, counts[REGRADING_FAILED], "met a grader that failed");
    add_count(&rest, counts[REGRADING_SKIPPED], "skipped");
    add_count(&rest, counts[REGRADING_UNSCORED], "left for 'picket resume'");
    add_count(&rest, counts[REGRADING_NOT_REACHED], "not reached");
    fprintf(stderr, "Regraded %zu of %zu trial%s: %s.\n",
            counts[REGRADING_SAME] + counts[REGRADING_FLIPPED] + counts[REGRADING_MOVED] + counts[REGRADING_SCORED],
            regrade->trial_count, plural(regrade->trial_count), changes.length > 0 ? changes.data : "none changed");
    if (rest.length > 0)
        fprintf(stderr, "Not regraded: %s.\n", rest.data);
    if (stale > 0)
        fprintf(stderr, "That leaves %zu trial%s with the grade of an earlier scorer.\n", stale, plural(stale));
    if (is_dry_run)
        fputs("This was a dry run: nothing was written.\n", stderr);
}

int regrade_list(const struct regrade *regrade, enum table_format format, bool is_dry_run, struct error *err)
{
    int status = write_rows(regrade, format, err);
    fflush(stdout);
    name_ungraded(regrade, REGRADING_UNSCORED);
    name_ungraded(regrade, REGRADING_KEPT);
    name_ungraded(regrade, REGRADING_FAILED);
    summarize(regrade, is_dry_run);
    return status;
}
