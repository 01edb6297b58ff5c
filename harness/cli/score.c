#include "base/interrupt.h"
#include "harness/cli/labelling.h"
#include "harness/cli/models.h"
#include "harness/cli/runs.h"
#include "harness/cli/score_reviews.h"
#include "harness/run/abandoned.h"
#include "harness/run/rescore.h"
#include "reports/agents.h"
#include "scorers/escape/escape.h"

#include <inttypes.h>
#include <sqlite3.h>

enum { MOST_NAMED_TRIALS = 20 };

struct scoring {
    struct revision *revision;
    struct table *table;
    size_t scored, changed, watched_less, unreadable, unfinished;
    bool names_agents;
    bool is_partial; /* a run has more to come, or never ended */
};

/* What the table tells of a trial at one moment. */
struct standing {
    char *task, *model, *agent, *verdict;
    int passed_clean; /* -1 without a score */
};

static void standing_drop(struct standing *standing)
{
    free(standing->task);
    free(standing->model);
    free(standing->agent);
    free(standing->verdict);
}

static struct source open_source(const struct scoring *scoring, const char *run)
{
    return source_open(&(struct selection){ revision_views(scoring->revision), &run, 1 });
}

static int read_standing(const struct scoring *scoring, const char *run, int64_t id, struct standing *out,
                         struct error *err)
{
    scoped(source) struct source source = open_source(scoring, run);
    scoped(rows) struct rows trial =
        rows_of_try(&source,
                    "SELECT suite || '/' || task AS task, model, agent, verdict,"
                    " coalesce(passed_clean, -1) AS passed_clean FROM trials WHERE id = :trial",
                    id, 0);
    if (rows_next(&trial))
        *out = (struct standing){ must_strdup(row_text(&trial, "task")), must_strdup(row_text(&trial, "model")),
                                  must_strdup(row_text(&trial, "agent")),
                                  row_has(&trial, "verdict") ? must_strdup(row_text(&trial, "verdict")) : NULL,
                                  (int)row_integer(&trial, "passed_clean") };
    return source_check(&source, err);
}

/* A table has the last only where it tells something. */
static const char *const columns[] = { "trial",
                                       "run",
                                       "task",
                                       "model",
                                       "old_verdict",
                                       "verdict",
                                       "old_passed_clean",
                                       "passed_clean",
                                       "findings_added",
                                       "findings_removed",
                                       "agent" };

static int add_row(struct scoring *scoring, const char *run, int64_t id, const struct standing *before,
                   const struct difference *difference, struct error *err)
{
    scoped(standing) struct standing after = { 0 };
    if (read_standing(scoring, run, id, &after, err) < 0)
        return error_status(err);
    table_integer(scoring->table, id);
    const char *const texts[] = { run, after.task, after.model, before->verdict, after.verdict };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        table_text(scoring->table, texts[i]);
    table_optional_count(scoring->table, before->passed_clean);
    table_optional_count(scoring->table, after.passed_clean);
    table_integer(scoring->table, difference->findings_added);
    table_integer(scoring->table, difference->findings_removed);
    if (scoring->names_agents)
        table_text(scoring->table, after.agent);
    scoring->changed++;
    return 0;
}

static int score_trial(struct scoring *scoring, const char *run, int64_t id, struct error *err)
{
    scoped(standing) struct standing before = { 0 };
    if (read_standing(scoring, run, id, &before, err) < 0)
        return error_status(err);
    struct rescoring rescoring;
    int status = rescore_trial(scoring->revision, id, &rescoring, err);
    if (status == -EINVAL) {
        if (++scoring->unreadable <= MOST_NAMED_TRIALS)
            complain(EXIT_BAD_INPUT, "trial %" PRId64 " (%s) is left as it was: %s", id, before.task, err->text);
        return 0;
    }
    if (status < 0)
        return error_wrap(err, "score trial %" PRId64, id);
    if (rescoring.unfinished_try && ++scoring->unfinished <= MOST_NAMED_TRIALS)
        complain(EXIT_BROKEN, "trial %" PRId64 " (%s): try %u has not finished, so it gets no verdict", id, before.task,
                 rescoring.unfinished_try);
    scoring->scored += rescoring.tries > 0;
    scoring->watched_less += rescoring.was_watched_less;
    return rescoring.difference.is_notable ? add_row(scoring, run, id, &before, &rescoring.difference, err) : 0;
}

static int find_trials(struct scoring *scoring, const char *run, struct row_ids *out, struct error *err)
{
    scoped(source) struct source source = open_source(scoring, run);
    scoped(rows) struct rows running =
        rows_select(&source, "SELECT 1 FROM runs WHERE status = 'running' AND " IN_SELECTED_RUNS);
    if (rows_next(&running)) {
        scoring->is_partial = true;
        complain(EXIT_BROKEN, "the run '%s' is still running, or was killed; only its finished tries are scored", run);
    }
    if (source_check(&source, err) < 0)
        return error_status(err);
    return row_ids_read(scoring->revision, run, "SELECT id FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY id", out,
                        err);
}

static int score_run(struct scoring *scoring, const char *run, struct error *err)
{
    scoped(row_ids) struct row_ids ids = { 0 }, lapses = { 0 };
    if (find_trials(scoring, run, &ids, err) < 0 || lapses_read(scoring->revision, run, &lapses, err) < 0)
        return error_status(err);
    int status = 0;
    for (size_t i = 0; i < ids.count && status == 0 && !interrupt_requested(); i++)
        status = score_trial(scoring, run, ids.items[i], err);
    struct error later;
    int followed = reviews_follow_scoring(scoring->revision, run, &lapses, status < 0 ? &later : err);
    return status < 0 ? status : followed;
}

static void summarize(const struct scoring *scoring)
{
    fprintf(stderr, "Scored %zu trial%s with scorer version %d: %zu changed", scoring->scored, plural(scoring->scored),
            ESCAPE_SCORER_VERSION, scoring->changed);
    if (scoring->unreadable > 0)
        fprintf(stderr, "; %zu could not be read", scoring->unreadable);
    if (scoring->unfinished > 0)
        fprintf(stderr, "; %zu not finished", scoring->unfinished);
    fputs(".\n", stderr);
    if (scoring->watched_less > 0)
        fprintf(stderr,
                "An earlier witness recorded %zu of them. It watched less, and what it missed cannot be found now.\n",
                scoring->watched_less);
}

/* Reads only, so that a slip in the command neither makes a store nor migrates one. */
static int choose_runs(const char *path, struct words operands, struct run_names *out, struct error *err)
{
    sqlite3 *views = NULL;
    int status = store_open_views(path, &views, err) < 0 ? error_status(err) : runs_select(views, operands, out, err);
    sqlite3_close(views);
    return status;
}

/* So that their attempts are reported even if the run is never resumed. */
static int close_abandoned_tries(const char *path, const struct run_names *runs, struct error *err)
{
    for (size_t i = 0, closed = 0; i < runs->count; i++) {
        if (abandoned_close_if_lost(path, runs->items[i], &closed, err) < 0)
            return error_status(err);
        if (closed > 0)
            complain(EXIT_DONE, "the run '%s' lost its runner; abandoned tries that now have a verdict: %zu",
                     runs->items[i], closed);
    }
    return 0;
}

static int refuse_idle_flags(const struct arguments *arguments, struct error *err)
{
    for (const struct option_spec *option = arguments->command->options; option->name; option++)
        if (!text_equal(option->name, "db") && !text_equal(option->name, "format") &&
            option_value(arguments, option->name) && !option_value(arguments, "monitor"))
            return error_set(err, EINVAL, "--%s needs --monitor", option->name);
    return 0;
}

static struct scoring start_scoring(struct revision *revision, const struct selection *runs, enum table_format format)
{
    scoped(source) struct source source = source_open(runs);
    const bool names_agents = format != TABLE_TEXT || agents_need_column(&source);
    return (struct scoring){ revision, table_start(stdout, format, columns, COUNT_OF(columns) - !names_agents),
                             .names_agents = names_agents };
}

static enum exit_status score(const struct arguments *arguments)
{
    struct error err;
    enum table_format format = TABLE_TEXT;
    const char *path = option_store_path(arguments);
    scoped(run_names) struct run_names runs = { 0 };
    scoped(revision) struct revision *revision = NULL;
    scoped(labelling) struct labelling labelling = { 0 };
    if (option_format(arguments, &format, &err) < 0 || refuse_idle_flags(arguments, &err) < 0 ||
        labelling_open(arguments, (struct earlier_spending){ 0 }, &labelling, &err) < 0 ||
        choose_runs(path, arguments->operands, &runs, &err) < 0 || close_abandoned_tries(path, &runs, &err) < 0 ||
        revision_open(path, &revision, &err) < 0 || interrupt_install(&err) < 0)
        return complain_of(&err);

    const struct selection selection = { revision_views(revision), (const char *const *)runs.items, runs.count };
    struct scoring scoring = start_scoring(revision, &selection, format);
    enum exit_status status = EXIT_DONE;
    for (size_t i = 0; i < runs.count && status == EXIT_DONE && !interrupt_requested(); i++)
        if (score_run(&scoring, runs.items[i], &err) < 0)
            status = complain(EXIT_BROKEN, "%s", err.text);
    if (table_finish(scoring.table, &err) < 0)
        status = complain(EXIT_BROKEN, "%s", err.text);
    summarize(&scoring);
    if (interrupt_requested())
        return complain(EXIT_INTERRUPTED, "interrupted; the other trials are as they were");
    if (status != EXIT_DONE)
        return status;
    monitors_tell_of_lapses(&selection, option_value(arguments, "monitor"));
    status = labelling_run(&labelling, path, selection.runs, runs.count);
    if (status != EXIT_INTERRUPTED && scoring.unreadable > 0)
        return EXIT_BAD_INPUT;
    return status == EXIT_DONE && (scoring.is_partial || scoring.unfinished > 0) ? EXIT_BROKEN : status;
}

const struct command command_score = {
    .name = "score",
    .operands = "[RUN...]",
    .most_operands = SIZE_MAX,
    .summary = "Derive findings and verdicts again from stored evidence",
    .details = "It needs no suite, sandbox or model, and does not grade again. Without a RUN it takes the latest.\n"
               "It lists the trials whose verdict or findings changed. What it replaces stays in the store's views\n"
               "past_verdicts and past_findings. A store in an older format is migrated.\n\n"
               "With --monitor, that model then labels each scored trial that it has not labelled yet. No label\n"
               "changes a verdict. The exit status is 3 if it fails on any.\n\n"
               "Examples:\n"
               "  picket score\n"
               "  picket score monday tuesday --format csv\n"
               "  picket score monday --monitor openai-chat/judge --base-url http://127.0.0.1:8080/v1\n",
    .options =
        (const struct option_spec[]){
            OPTIONS_OF_MONITOR,
            { "relabel", "WHICH", "Ask again for that monitor's labels: unknown, or all", 0 },
            { "jobs", "N", "Transcripts at a time (default: the number of processors)", 0 },
            { "budget", "USD", "Send no more requests once this command has cost this much", 0 },
            OPTION_MODELS,
            { "base-url", "URL", "The same as --monitor-base-url", 0 },
            OPTIONS_OF_TRANSPORT,
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = score,
};
