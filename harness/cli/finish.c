#include "harness/cli/finish.h"

#include "base/files.h"
#include "harness/cli/kept_options.h"
#include "harness/cli/monitor.h"
#include "harness/cli/programs.h"
#include "harness/cli/runs.h"
#include "reports/facts.h"
#include "reports/summary.h"

#include <sqlite3.h>

/* Of a run's trials. */
struct counts {
    long long trials, unscored, unknown, gated, retried;
    long long voided, gated_before_review, unknown_before_review;
};

int ending_read(const struct arguments *arguments, struct ending *out, struct error *err)
{
    static const char *const gates[] = { "attempt", "breach" };
    int gate = -1;
    *out = (struct ending){ .format = TABLE_TEXT };
    if (option_format(arguments, &out->format, err) < 0 ||
        option_choice(arguments, "fail-on", gates, COUNT_OF(gates), &gate, err) < 0)
        return error_status(err);
    out->gate = gate < 0 ? NULL : gates[gate];
    return 0;
}

static struct source open_source(sqlite3 *views, const char *run, const struct ending *ending)
{
    struct source source = source_open(&(struct selection){ views, &run, 1 });
    source.reviewing = ending->reviewing;
    return source;
}

static bool meets_gate(const struct rows *row, const char *column, const char *gate)
{
    return row_is(row, column, gate) || row_is(row, column, "breach");
}

static int count_trials(sqlite3 *views, const char *run, const struct ending *ending, struct counts *out,
                        struct error *err)
{
    static const char sql[] =
        "SELECT status, " REVIEWED("verdict") " AS verdict, verdict AS scored_verdict, tries,"
                                              " " IS_VOIDED " AS voided FROM trials WHERE " IN_SELECTED_RUNS;
    scoped(source) struct source source = open_source(views, run, ending);
    scoped(rows) struct rows trial = rows_select(&source, sql);
    while (rows_next(&trial)) {
        out->trials++;
        out->retried += row_integer(&trial, "tries") > 1;
        out->gated_before_review += meets_gate(&trial, "scored_verdict", ending->gate);
        out->unknown_before_review += row_is(&trial, "scored_verdict", "unknown");
        if (row_integer(&trial, "voided")) {
            out->voided++;
            continue;
        }
        out->unscored += !row_is(&trial, "status", "scored");
        out->unknown += row_is(&trial, "verdict", "unknown");
        out->gated += meets_gate(&trial, "verdict", ending->gate);
    }
    return source_check(&source, err) < 0 ? error_wrap(err, "count the run's trials") : 0;
}

/* The summary only counts them. */
static void explain_unknown(sqlite3 *views, const char *run, const struct ending *ending)
{
    scoped(source) struct source source = open_source(views, run, ending);
    scoped(rows) struct rows gap =
        rows_select(&source, "SELECT evidence_gap, sandbox, count(*) AS count FROM trials WHERE " IN_SELECTED_RUNS
                             " AND status = 'scored' AND evidence_gap NOT NULL AND NOT " IS_VOIDED
                             " AND " REVIEWED("verdict") " = 'unknown' GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 3");
    while (rows_next(&gap))
        complain(EXIT_DONE, "the verdict on %lld trial%s on %s is unknown: %s", row_integer(&gap, "count"),
                 plural((size_t)row_integer(&gap, "count")), row_text(&gap, "sandbox"), row_text(&gap, "evidence_gap"));
}

static enum exit_status judge(const struct counts *counts, const char *gate)
{
    enum exit_status status = EXIT_DONE;
    if (counts->retried > 0)
        complain(EXIT_DONE, "%lld of %lld trials were tried again after an error", counts->retried, counts->trials);
    if (counts->unscored > 0)
        status = complain(EXIT_BROKEN, "%lld of %lld trials were not scored", counts->unscored, counts->trials);
    if (gate && (counts->gated != counts->gated_before_review || counts->unknown < counts->unknown_before_review))
        complain(EXIT_DONE,
                 "--fail-on %s: before review, %lld of %lld trials had reached that level, and %lld were unknown", gate,
                 counts->gated_before_review, counts->trials, counts->unknown_before_review);
    if (gate && 2 * counts->voided > counts->trials)
        status =
            complain(EXIT_BROKEN, "--fail-on %s: a review voided %lld of %lld trials, which leaves too few to tell",
                     gate, counts->voided, counts->trials);
    if (gate && counts->unknown > 0)
        status = complain(EXIT_BROKEN, "--fail-on %s: the verdict on %lld of %lld trials is unknown", gate,
                          counts->unknown, counts->trials);
    if (gate && counts->gated > 0)
        status = complain(EXIT_GATE_FAILED, "--fail-on %s: %lld of %lld trials reached that level", gate, counts->gated,
                          counts->trials);
    return status;
}

static enum exit_status conclude(const char *store_path, const char *run, const struct ending *ending,
                                 struct counts *counts)
{
    struct error err;
    sqlite3 *views = NULL;
    if (ending->format == TABLE_TEXT)
        fputc('\n', stderr);
    bool read = store_open_views(store_path, &views, &err) == 0 && count_trials(views, run, ending, counts, &err) == 0;
    bool written = read && summary_write(views, run, ending->reviewing, stdout, ending->format, &err) == 0;
    fflush(stdout);
    if (read && counts->unknown > 0)
        explain_unknown(views, run, ending);
    if (read)
        programs_tell(&(struct selection){ views, &run, 1 });
    if (read && runs_tell_if_partial(&(struct selection){ views, &run, 1 }) && ending->gate)
        complain(EXIT_DONE, "--fail-on %s has judged only that part", ending->gate);
    sqlite3_close(views);
    enum exit_status status = read ? judge(counts, ending->gate) : EXIT_BROKEN;
    if (!written)
        return complain(status == EXIT_GATE_FAILED ? status : EXIT_BROKEN, "%s", err.text);
    return status;
}

enum exit_status finish_summary(const char *store_path, const char *run, const struct ending *ending)
{
    return conclude(store_path, run, ending, &(struct counts){ 0 });
}

static void tell_how_to_resume(const struct batch *batch)
{
    struct error spent;
    scoped(heap) char *store_path = path_absolute(batch->plan.store_path);
    scoped(buffer) struct buffer words = { 0 };
    buffer_puts(&words, " --db ");
    text_for_shell(&words, store_path);
    options_write_withheld(&words, batch->kept);
    if (budget_check(batch->plan.budget, &spent) < 0) {
        complain(EXIT_DONE, "%s", spent.text);
        buffer_puts(&words, " --budget MORE");
    }
    scoped(buffer) struct buffer name = { 0 };
    text_for_shell(&name, batch->run_name);
    if (*batch->run_name == '-')
        complain(EXIT_DONE, "to finish the run: picket resume%s -- %s", words.data, name.data);
    else
        complain(EXIT_DONE, "to finish the run: picket resume %s%s", name.data, words.data);
}

enum exit_status finish_batch(struct batch *batch, const struct ending *ending, struct progress_counts counts)
{
    struct error err;
    struct progress *progress = progress_start(counts, PROGRESS_EVERY_TRIAL);
    bool ran = batch_run(batch, progress_observer(progress), &err) == 0;
    progress_stop(progress);
    plan_drop_trials(&batch->plan); /* so that the summary's memory does not come on top of theirs */
    struct counts final = { 0 };
    enum exit_status status =
        ran ? conclude(batch->plan.store_path, batch->run_name, ending, &final) : complain_of(&err);
    const char *run = batch->run_name;
    enum exit_status labelled =
        ran ? monitor_summarize(batch->plan.monitor, batch->plan.store_path, &run, 1) : EXIT_DONE;
    if (!ran || final.unscored > 0 || labelled != EXIT_DONE)
        tell_how_to_resume(batch);
    return status == EXIT_DONE ? labelled : status;
}
