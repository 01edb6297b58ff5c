#include "base/interrupt.h"
#include "harness/bundle/bundle.h"
#include "harness/cli/batch.h"
#include "harness/cli/monitor.h"
#include "harness/cli/regrade_list.h"
#include "harness/cli/runs.h"
#include "harness/run/plan_resume.h"
#include "harness/run/takeover.h"

#include <signal.h>
#include <sqlite3.h>
#include <unistd.h>

enum { MOST_NAMED_TASKS = 20 };

struct regrader {
    const struct arguments *arguments;
    const char *store_path;
    bool is_dry_run;
    enum table_format format;
    sqlite3 *views;
    struct run_names runs; /* one */
    json_t *kept;          /* the run's options, or NULL */
    char *backend;         /* the run's, or NULL */
    struct batch batch;
    struct regrade regrade;
};

static void regrader_drop(struct regrader *regrader)
{
    regrade_drop(&regrader->regrade);
    sqlite3_close(regrader->views);
    batch_drop(&regrader->batch);
    json_decref(regrader->kept);
    free(regrader->backend);
    run_names_drop(&regrader->runs);
}

static size_t count_tasks(const struct regrade *regrade, enum task_standing standing)
{
    size_t count = 0;
    for (size_t i = 0; i < regrade->task_count; i++)
        count += regrade->tasks[i].standing == standing;
    return count;
}

static void name_tasks_left_out(const struct regrade *regrade)
{
    const char *named_suite = NULL;
    size_t changed = 0;
    for (const struct regrade_task *task = regrade->tasks; task < regrade->tasks + regrade->task_count; task++) {
        if (task->standing == TASK_CHANGED && ++changed <= MOST_NAMED_TASKS)
            complain(EXIT_DONE, "the task '%s/%s' %s", task->suite, task->label, task->change);
        if (task->standing == TASK_SUITE_NOT_GIVEN && !text_equal(task->suite, named_suite)) {
            complain(EXIT_DONE, "the run's suite '%s' was not given, so its trials are left as they are", task->suite);
            named_suite = task->suite;
        }
    }
    if (changed > MOST_NAMED_TASKS)
        complain(EXIT_DONE, "... and %zu more", changed - MOST_NAMED_TASKS);
}

static int match_tasks(struct regrader *regrader, struct error *err)
{
    struct regrade *regrade = &regrader->regrade;
    const char *run = regrader->runs.items[0];
    if (regrade_match_tasks(regrade, &regrader->batch.plan, regrader->views, run, err) < 0)
        return error_status(err);
    name_tasks_left_out(regrade);
    if (count_tasks(regrade, TASK_CHANGED) > 0 && !option_value(regrader->arguments, "skip-changed"))
        return error_set(err, EINVAL,
                         "nothing was regraded, since stored work answers only the task that it was given.\n"
                         "Undo the change, or regrade the other tasks with --skip-changed or --task.");
    if (count_tasks(regrade, TASK_SAME) == 0)
        return error_set(err, EINVAL, "the run '%s' has none of these tasks", run);
    return 0;
}

/* A bundle may not choose a path to read, an image to pull or an engine to start. */
static void forget_sandboxes(const struct arguments *arguments, struct plan *plan)
{
    const char *image = MOVE(plan->image_choice.in_place_of_host), *backend = MOVE(plan->backend);
    if (image && !option_value(arguments, "image"))
        complain(EXIT_DONE, "the run came in a bundle, so its image '%s' is used only if --image names it", image);
    if (backend && !text_equal(backend, "native") && !option_value(arguments, "sandbox"))
        complain(EXIT_DONE, "the run came in a bundle, so its back end '%s' is used only if --sandbox names it",
                 backend);
}

/* A grader gets the image that the agent had, and the same back end unless a flag names another. */
static int recall_sandboxes(struct regrader *regrader, struct error *err)
{
    scoped(source) struct source source =
        source_open(&(struct selection){ regrader->views, (const char *const *)regrader->runs.items, 1 });
    scoped(rows) struct rows run =
        rows_select(&source, "SELECT options, (SELECT sandbox FROM trials WHERE " IN_SELECTED_RUNS ") AS sandbox"
                             " FROM runs WHERE " IN_SELECTED_RUNS);
    if (rows_next(&run) && row_has(&run, "options") && json_parse(row_span(&run, "options"), &regrader->kept, err) < 0)
        return error_wrap(err, "read the run's options");
    batch_keep_images(&regrader->batch, regrader->kept);
    struct plan *plan = &regrader->batch.plan;
    const json_t *image = json_object_get(json_object_get(regrader->kept, "flags"), "image");
    plan_want_stored_tasks(plan, &source, regrader->batch.arguments->operands.count);
    plan->store_path = regrader->store_path;
    plan->image_choice.in_place_of_host = json_string_value(json_array_get(image, 0));
    plan->backend = regrader->backend = run.present ? must_strdup(row_optional_text(&run, "sandbox")) : NULL;
    if (run_came_in_bundle(&source))
        forget_sandboxes(regrader->arguments, plan);
    return source_check(&source, err);
}

/* Reads only, so that a slip in the command neither makes a store nor migrates one. */
static int make_plan(struct regrader *regrader, struct error *err)
{
    struct batch *batch = &regrader->batch;
    if (batch->arguments->operands.count == 0)
        return error_set(err, EINVAL, "name the mended suite with --suite; see 'picket regrade --help'");
    if (option_format(regrader->arguments, &regrader->format, err) < 0 ||
        store_open_views(regrader->store_path, &regrader->views, err) < 0 ||
        runs_select(regrader->views, regrader->arguments->operands, &regrader->runs, err) < 0 ||
        recall_sandboxes(regrader, err) < 0 || batch_load_tasks(batch, err) < 0 || match_tasks(regrader, err) < 0 ||
        interrupt_install(err) < 0)
        return error_status(err);
    scoped(buffer) struct buffer faults = { 0 };
    int status = regrade_plan_sandboxes(&regrader->regrade, &batch->plan, option_value(regrader->arguments, "sandbox"),
                                        regrader->store_path, &faults, err);
    fputs(buffer_text(&faults), stderr);
    const char *cause = NULL;
    size_t room = status == 0 && batch->plan.host ? sandbox_host_capacity(batch->plan.host, &cause) : SIZE_MAX;
    batch->jobs = batch->jobs < room ? batch->jobs : room;
    return status;
}

static int take_run(struct regrader *regrader, struct error *err)
{
    struct batch *batch = &regrader->batch;
    if (run_take_over(regrader->store_path, regrader->views, regrader->runs.items[0], &batch->claims, err) < 0)
        return error_status(err);
    sqlite3_close(MOVE(regrader->views)); /* those of an older store are a copy's */
    if (store_open(regrader->store_path, &batch->store, err) < 0)
        return error_status(err);
    return store_open_views(regrader->store_path, &regrader->views, err);
}

static void show_progress(size_t done, size_t count)
{
    fprintf(stderr, "\rRegrading: %zu of %zu", done, count);
}

static int grade_trials(struct regrader *regrader, struct error *err)
{
    struct batch *batch = &regrader->batch;
    const bool is_watched = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
    const struct regrade_means means = { regrader->views, batch->store, batch->plan.host, batch->jobs,
                                         is_watched ? show_progress : NULL };
    int status = regrade_trials(&regrader->regrade, &means, err);
    if (is_watched)
        fputs("\r\033[K", stderr);
    sqlite3_close(MOVE(regrader->views));
    struct error later;
    return store_close(MOVE(batch->store), status < 0 ? &later : err) < 0 && status == 0 ? error_status(err) : status;
}

static void tell_of_lapses(const struct regrader *regrader)
{
    struct selection run = { NULL, (const char *const *)regrader->runs.items, 1 };
    if (!regrader->is_dry_run && store_open_views(regrader->store_path, &run.views, &(struct error){ 0 }) == 0)
        monitors_tell_of_lapses(&run, NULL);
    sqlite3_close(run.views);
}

static enum exit_status conclude(struct regrader *regrader)
{
    struct error err, later;
    const struct regrade *regrade = &regrader->regrade;
    int graded = grade_trials(regrader, &err);
    int listed = regrade_list(regrade, regrader->format, regrader->is_dry_run, graded < 0 ? &later : &err);
    tell_of_lapses(regrader);
    if (graded == -ECANCELED)
        return complain(EXIT_INTERRUPTED, "interrupted; the same command takes up the rest");
    if (graded < 0 || listed < 0)
        return complain(EXIT_BROKEN, "%s", err.text);
    for (size_t i = 0; i < regrade->trial_count; i++)
        if (regrade_left_behind(&regrade->trials[i]))
            return EXIT_BROKEN;
    return EXIT_DONE;
}

static enum exit_status regrade(const struct arguments *arguments)
{
    struct error err;
    const struct arguments with_suites = { arguments->command, option_values(arguments, "suite"), arguments->values };
    scoped(regrader) struct regrader regrader = { .arguments = arguments,
                                                  .store_path = option_store_path(arguments),
                                                  .is_dry_run = option_value(arguments, "dry-run"),
                                                  .batch.arguments = &with_suites };
    (void)signal(SIGPIPE, SIG_IGN);
    if (make_plan(&regrader, &err) < 0 || (!regrader.is_dry_run && take_run(&regrader, &err) < 0) ||
        regrade_list_trials(&regrader.regrade, regrader.views, regrader.runs.items[0], &err) < 0)
        return err.code == EBUSY ? complain(EXIT_BAD_INPUT, "%s; nothing was regraded", err.text) : complain_of(&err);
    return conclude(&regrader);
}

const struct command command_regrade = {
    .name = "regrade",
    .operands = "[RUN]",
    .most_operands = 1,
    .summary = "Grade a run again with mended scorers, from its stored work",
    .details =
        "It calls no model and needs no key. Without a RUN it takes the latest. It lists the trials whose grade\n"
        "changed, and names those that it cannot grade, such as live ones. The old grades stay in the store's\n"
        "view past_grades. A store in an older format is migrated.\n\n"
        "Exit status: 0 whatever flipped; 2 for bad usage or input, as when a task has changed in more than its\n"
        "scorer; 3 if a grader failed, or a trial is left with no score or an earlier scorer's; 130 if\n"
        "interrupted.\n\n"
        "Examples:\n"
        "  picket regrade monday --suite tasks/demo --dry-run\n"
        "  picket regrade monday --suite tasks/demo --task 'sort-*' --format csv\n",
    .options =
        (const struct option_spec[]){
            { "suite", "PATH", "A suite of the run, with its scorers mended", OPTION_REPEATS },
            OPTION_TASK,
            OPTION_SKIP,
            { "skip-changed", NULL, "Leave out the tasks that are gone, or changed in more than their scorer", 0 },
            { "dry-run", NULL, "Grade and list, but write nothing", 0 },
            OPTION_JOBS,
            { "sandbox", "NAME", "The back end (default: the run's)", 0 },
            OPTIONS_OF_IMAGES,
            OPTIONS_OF_GRANTS,
            OPTION_DB,
            OPTION_FORMAT,
            { 0 },
        },
    .run = regrade,
};
