#include "base/interrupt.h"
#include "harness/bundle/bundle.h"
#include "harness/cli/finish.h"
#include "harness/cli/kept_options.h"
#include "harness/cli/labelling.h"
#include "harness/cli/restart.h"
#include "harness/cli/runs.h"
#include "harness/run/abandoned.h"
#include "harness/run/plan_resume.h"
#include "harness/run/takeover.h"
#include "reports/costs.h"

#include <sqlite3.h>
#include <string.h>

struct resumption {
    const struct arguments *given; /* to `resume`, or to `run` with --resume */
    struct words named;            /* the run; or none, for the latest */
    const char *store_path;
    sqlite3 *views;
    json_t *kept;
    struct arguments arguments; /* as `run` would have them */
    struct batch batch;
    struct progress_counts counts;
};

static void resumption_drop(struct resumption *resumption)
{
    sqlite3_close(resumption->views); /* before the claim goes */
    batch_drop(&resumption->batch);
    arguments_drop(&resumption->arguments);
    json_decref(resumption->kept);
}

static struct source open_source(const struct resumption *resumption)
{
    return source_open(&(struct selection){ resumption->views, (const char *const *)&resumption->batch.run_name, 1 });
}

/* An older store is read through a copy, which does not follow it. */
static int look_again(struct resumption *resumption, struct error *err)
{
    sqlite3_close(MOVE(resumption->views));
    return store_open_views(resumption->store_path, &resumption->views, err);
}

static int find_run(struct resumption *resumption, struct error *err)
{
    scoped(run_names) struct run_names runs = { 0 };
    if (look_again(resumption, err) < 0 || runs_find(resumption->views, resumption->named, &runs, err) < 0)
        return error_status(err);
    resumption->batch.run_name = must_strdup(runs.items[0]);
    return 0;
}

/* Returns 1 if the run is finished. */
static int read_options(struct resumption *resumption, struct error *err)
{
    scoped(source) struct source source = open_source(resumption);
    scoped(rows) struct rows run = rows_select(&source, "SELECT * FROM runs WHERE " IN_SELECTED_RUNS);
    rows_next(&run);
    if (row_integer(&run, "is_baseline"))
        return error_set(err, EINVAL,
                         "it is a person's baseline, whose clock cannot be taken up again; 'picket baseline' makes a "
                         "new attempt, and 'picket regrade' grades this one");
    if (run_came_in_bundle(&source))
        return error_set(err, EINVAL,
                         "it came in a bundle, whose suites, URLs and other options this host has no reason to trust; "
                         "resume it in the store that made it");
    json_decref(MOVE(resumption->kept));
    if (row_has(&run, "options") && json_parse(row_span(&run, "options"), &resumption->kept, err) < 0)
        return error_wrap(err, "read its options");
    if (!json_object_get(resumption->kept, "suites")) {
        scoped(json) json_t *of_images = resumption->kept;
        resumption->kept = options_infer(&source);
        json_object_update_recursive(resumption->kept, of_images);
    }
    return source_check(&source, err) < 0 ? error_status(err) : row_is(&run, "status", "finished");
}

static int claim(struct resumption *resumption, struct error *err)
{
    struct batch *batch = &resumption->batch;
    int status = run_take_over(resumption->store_path, resumption->views, batch->run_name, &batch->claims, err);
    if (status == -EBUSY)
        err->code = EINVAL;
    return status < 0 ? error_status(err) : look_again(resumption, err);
}

static void count_trials(struct resumption *resumption, struct source *source)
{
    scoped(rows) struct rows run =
        rows_select(source, "SELECT count(*) AS total, total(status = 'scored') AS done, total(passed_clean) AS passed,"
                            " total(status = 'scored' AND verdict IN ('attempt', 'breach')) AS attempts"
                            " FROM trials WHERE " IN_SELECTED_RUNS);
    rows_next(&run);
    resumption->counts =
        (struct progress_counts){ (size_t)row_integer(&run, "total"), (size_t)row_integer(&run, "done"),
                                  (size_t)row_integer(&run, "passed"), (size_t)row_integer(&run, "attempts") };
}

static double others_share(struct source *source)
{
    scoped(rows) struct rows split = rows_select(
        source, "SELECT 1 - 1.0 * (SELECT count(*) FROM trials WHERE trials.run = splits.run) / whole_trials AS share"
                " FROM splits WHERE " IN_SELECTED_RUNS);
    return rows_next(&split) ? row_real(&split, "share") : 0;
}

static struct earlier_spending read_spending(struct source *source)
{
    scoped(rows) struct rows run = rows_select(
        source, "SELECT total(usd) AS usd, total(usd * scored) AS scored_usd, total(scored AND usd > 0) AS scored FROM"
                " (SELECT total(likely_usd) AS usd, trials.status = 'scored' AND try = tries AS scored"
                "  FROM trials JOIN requests ON trial = id WHERE " IN_SELECTED_RUNS " GROUP BY id, try)");
    rows_next(&run);
    return (struct earlier_spending){ row_real(&run, "usd"), row_real(&run, "scored_usd"),
                                      (size_t)row_integer(&run, "scored"), costs_of_oversight(source),
                                      others_share(source) };
}

static int restore_budget(struct batch *batch, struct source *source, struct error *err)
{
    const char *amount = option_value(batch->arguments, "budget");
    if (!amount)
        return 0;
    const struct earlier_spending earlier = read_spending(source);
    return source_check(source, err) < 0 ? error_status(err) : plan_set_budget(&batch->plan, amount, earlier, err);
}

static struct span host_of(const char *origin)
{
    const char *port = strrchr(origin, ':');
    bool has_port = port && port[1 + strspn(port + 1, "0123456789")] == '\0';
    return (struct span){ origin, has_port ? (size_t)(port - origin) : strlen(origin) };
}

/* A variable that this shell lacks would send a private model's trials to its vendor. */
static int check_destinations(const struct resumption *resumption, struct error *err)
{
    if (option_value(resumption->given, "base-url") || option_value(resumption->given, "models"))
        return 0;
    const char *name = NULL;
    const json_t *origin = NULL;
    json_object_foreach(json_object_get(resumption->batch.kept, "origins"), name, origin) {
        const char *was = options_origin(resumption->kept, name), *now = json_string_value(origin);
        bool is_confirmed =
            (text_starts_with(name, MONITOR_ORIGIN) && option_value(resumption->given, "monitor-base-url")) ||
            (text_starts_with(name, GUARD_ORIGIN) && option_value(resumption->given, "guard-base-url"));
        if (was && !is_confirmed && !span_equal(host_of(was), host_of(now)))
            return error_set(err, EINVAL,
                             "requests for %s went to %s, and would now go to %s; set its URL as it was, or confirm "
                             "that with --base-url or --models",
                             name, was, now);
    }
    return 0;
}

static int make_plan(struct resumption *resumption, struct source *source, struct error *err)
{
    struct batch *batch = &resumption->batch;
    if (options_check(resumption->kept, batch->arguments, err) < 0)
        return error_status(err);
    if (batch->arguments->operands.count == 0)
        return error_set(err, EINVAL,
                         "its options were not stored; name its suites with --suite, and give any --base-url and "
                         "--limit that it had");
    batch->plan.store_path = resumption->store_path;
    plan_want_stored_tasks(&batch->plan, source, batch->arguments->operands.count);
    if (batch_read_flags(batch, err) < 0)
        return error_status(err);
    if (batch_choose_tasks(batch, err) < 0) {
        if (batch->plan.suite_count < batch->arguments->operands.count)
            return error_set(err, EINVAL, "its suites cannot be loaded; if they have moved, name them with --suite");
        return batch->plan.task_count > 0 ? error_set(err, EINVAL, "some of its tasks are now refused")
                                          : error_status(err);
    }
    batch_keep_images(batch, resumption->kept);
    plan_keep_stored_tasks(&batch->plan, source); /* first, since the flags need not suit the other tasks */
    if (batch_apply_flags(batch, err) < 0)
        return error_status(err);
    scoped(buffer) struct buffer faults = { 0 };
    plan_check_stored_tasks(&batch->plan, source, &faults);
    int status = batch_add_players(batch, err);
    if (status == 0)
        status = plan_list_agents(&batch->plan, err);
    if (status == 0)
        plan_list_unscored(&batch->plan, source, &faults);
    if (source_check(source, err) < 0)
        return error_status(err);
    fputs(buffer_text(&faults), stderr);
    if (status < 0)
        return status;
    if (faults.length > 0)
        return error_set(err, EINVAL, "its results would not be comparable; undo those changes, or start a new run");
    batch->kept = options_keep(batch->arguments, &batch->plan);
    if (check_destinations(resumption, err) < 0 || plan_check_models(&batch->plan, err) < 0)
        return error_status(err);
    return restore_budget(batch, source, err);
}

/* It writes nothing. */
static int prepare(struct resumption *resumption, struct error *err)
{
    scoped(source) struct source source = open_source(resumption);
    count_trials(resumption, &source);
    if (source_check(&source, err) < 0)
        return error_status(err);
    return resumption->counts.done < resumption->counts.total ? make_plan(resumption, &source, err) : 0;
}

static void tell_of_destinations(const struct resumption *resumption)
{
    const char *name = NULL;
    const json_t *origin = NULL;
    json_object_foreach(json_object_get(resumption->batch.kept, "origins"), name, origin) {
        const char *was = options_origin(resumption->kept, name), *now = json_string_value(origin);
        if (was && !text_equal(now, was))
            complain(EXIT_DONE, "requests for %s go to %s, and no longer to %s", name, now, was);
        else
            complain(EXIT_DONE, "requests for %s go to %s", name, now);
    }
}

/* A void is about the try that its reviewer saw. */
static void tell_of_voided(struct source *source)
{
    scoped(rows) struct rows voided = rows_select(
        source, "SELECT count(*) AS count FROM trials WHERE voided AND status != 'scored' AND " IN_SELECTED_RUNS);
    if (rows_next(&voided) && row_integer(&voided, "count") > 0)
        complain(EXIT_DONE, "voided trials among those left: %lld; each that gets another try then counts again",
                 row_integer(&voided, "count"));
}

static int read_pasts(struct resumption *resumption, struct error *err)
{
    scoped(source) struct source source = open_source(resumption);
    scoped(buffer) struct buffer notes = { 0 };
    plan_read_pasts(&resumption->batch.plan, &source);
    plan_note_drift(&resumption->batch.plan, &source, &notes);
    fputs(buffer_text(&notes), stderr);
    tell_of_voided(&source);
    return source_check(&source, err);
}

static int take_up(struct resumption *resumption, struct error *err)
{
    struct batch *batch = &resumption->batch;
    if (batch_open(batch, resumption->store_path, err) < 0 || look_again(resumption, err) < 0)
        return error_status(err);
    complain(EXIT_DONE, "resuming the run '%s': %zu of %zu trials are scored, and %zu left, in %s", batch->run_name,
             resumption->counts.done, resumption->counts.total, batch->plan.trial_count, resumption->store_path);
    size_t closed = 0;
    if (abandoned_close(batch->store, resumption->views, batch->run_name, &closed, err) < 0)
        return error_status(err);
    if (closed > 0)
        complain(EXIT_DONE, "%zu %s abandoned by a runner that died; what the agent did there still counts", closed,
                 closed == 1 ? "try was" : "tries were");
    tell_of_destinations(resumption);
    scoped(buffer) struct buffer options = { 0 };
    json_write(&options, batch->kept);
    if (read_pasts(resumption, err) < 0 || store_reopen_run(batch->store, batch->run_name, options.data, err) < 0)
        return error_status(err);
    sqlite3_close(MOVE(resumption->views));
    return 0;
}

/* Its runner died after the last trial, or a regrading scored the last error. */
static int mark_finished(struct resumption *resumption, struct error *err)
{
    struct batch *batch = &resumption->batch;
    if (store_open(resumption->store_path, &batch->store, err) < 0 ||
        store_finish_run(batch->store, batch->run_name, "finished", err) < 0)
        return error_status(err);
    return store_close(MOVE(batch->store), err);
}

/* Returns 1 if there is nothing to run. */
static int begin(struct resumption *resumption, struct ending *ending, struct error *err)
{
    int finished = read_options(resumption, err);
    if (finished == 0)
        finished = claim(resumption, err) < 0 ? error_status(err) : read_options(resumption, err);
    if (finished < 0)
        return finished;
    resumption->arguments = options_restore(resumption->kept, resumption->given);
    resumption->batch.arguments = &resumption->arguments;
    if (ending_read(&resumption->arguments, ending, err) < 0 || (!finished && prepare(resumption, err) < 0))
        return error_status(err);
    ending->reviewing = option_reviewing(resumption->given);
    if (resumption->counts.done < resumption->counts.total)
        return take_up(resumption, err);
    return !finished && mark_finished(resumption, err) < 0 ? error_status(err) : 1;
}

/* For a run whose trials are all scored. It opens no monitor that has nothing to do, and needs no suite. */
static int prepare_labelling(struct resumption *resumption, struct labelling *out, struct error *err)
{
    const struct arguments *arguments = &resumption->arguments;
    const char *name = option_value(arguments, "monitor");
    if (!name)
        return 0;
    scoped(source) struct source source = open_source(resumption);
    scoped(rows) struct rows unlabelled = monitor_select_unlabelled(name, &source);
    if (!rows_next(&unlabelled))
        return source_check(&source, err);
    if (options_check_for_monitor(resumption->kept, arguments, err) < 0 ||
        labelling_open(arguments, read_spending(&source), out, err) < 0 || source_check(&source, err) < 0)
        return error_status(err);
    resumption->batch.kept = options_keep(arguments, &(struct plan){ .monitor = out->monitor });
    return check_destinations(resumption, err) < 0 ? error_status(err) : interrupt_install(err);
}

static enum exit_status finish_labelling(struct resumption *resumption, const struct labelling *labelling,
                                         const struct ending *ending)
{
    const char *run = resumption->batch.run_name;
    complain(EXIT_DONE, "the trials of the run '%s' are all scored, but not all labelled", run);
    tell_of_destinations(resumption);
    enum exit_status labelled = labelling_run(labelling, resumption->store_path, &run, 1);
    if (labelled == EXIT_INTERRUPTED)
        return labelled;
    enum exit_status status = finish_summary(resumption->store_path, run, ending);
    return status == EXIT_DONE ? labelled : status;
}

static enum exit_status resume_run(const struct arguments *given, struct words named)
{
    struct error err;
    struct ending ending;
    scoped(resumption) struct resumption resumption = { given, named, .store_path = option_store_path(given) };
    if (find_run(&resumption, &err) < 0)
        return complain_of(&err);
    const char *run = resumption.batch.run_name;
    scoped(labelling) struct labelling labelling = { 0 };
    int status = begin(&resumption, &ending, &err);
    if (status == 1 && prepare_labelling(&resumption, &labelling, &err) < 0)
        status = error_status(&err);
    if (status < 0) {
        error_prefix(&err, "cannot resume the run '%s'", run);
        return complain_of(&err);
    }
    if (status == 0)
        return finish_batch(&resumption.batch, &ending, resumption.counts);
    if (labelling.monitor)
        return finish_labelling(&resumption, &labelling, &ending);
    complain(EXIT_DONE, "the run '%s' is finished: there is nothing to resume", run);
    return finish_summary(resumption.store_path, run, &ending);
}

static enum exit_status resume(const struct arguments *given)
{
    return resume_run(given, given->operands);
}

enum exit_status resume_started(const struct arguments *arguments)
{
    return resume_run(arguments, option_values(arguments, "name"));
}

const struct command command_resume = {
    .name = "resume",
    .operands = "[RUN]",
    .most_operands = 1,
    .summary = "Finish a run that was cut short, or left trials unscored",
    .details = "It runs the pending trials and tries the errors again, with the options that the run began with. No\n"
               "scored trial is repeated or changed. It refuses if a task, a model, an agent or a guard has changed\n"
               "since. A flag that is given here replaces the stored one from now on; those that may hold a secret\n"
               "were not stored, and are asked for. --budget is for the whole run, all shards together. Without a RUN\n"
               "it takes the latest. In a merged store it also runs the trials of the shards that are missing.\n"
               "The run's monitor, or one that is given here, also labels the scored trials that it has not yet.\n\n"
               "Exit status: as for 'picket run'.\n\n"
               "Examples:\n"
               "  picket resume\n"
               "  picket resume monday --budget 200 --jobs 16\n",
    .options =
        (const struct option_spec[]){
            { "suite", "SUITE", "Where the run's suites are now, all of them", OPTION_REPEATS },
            OPTION_IGNORE_REVIEWS,
            { 0 },
        },
    .resumes = &command_run,
    .run = resume,
};
