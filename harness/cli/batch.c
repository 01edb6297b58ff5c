#include "harness/cli/batch.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "harness/cli/agents.h"
#include "harness/cli/guards.h"
#include "harness/cli/image_progress.h"
#include "harness/cli/kept_options.h"
#include "harness/cli/models.h"
#include "harness/cli/monitor.h"
#include "harness/run/jobs.h"
#include "harness/run/run.h"
#include "harness/suite/service.h"

#include <signal.h>

enum { MOST_JOBS = 10000, LONGEST_SYSTEM_PROMPT = 16 << 20 };

int64_t count_processors(void)
{
    return (int64_t)machine_measure().processors;
}

/* How the file was saved must not make another agent of it. */
static int read_system_prompt(struct batch *batch, const char *path, struct error *err)
{
    scoped(buffer) struct buffer file = { 0 };
    if (option_value(batch->arguments, "system-prompt"))
        return error_set(err, EINVAL, "give either this or --system-prompt");
    if (file_read(AT_FDCWD, path, LONGEST_SYSTEM_PROMPT, &file, err) < 0)
        return error_status(err);
    if (text_starts_with(buffer_text(&file), "\uFEFF"))
        buffer_consume(&file, sizeof "\uFEFF" - 1);
    const struct span text = span_trim(span_of_buffer(&file));
    if (text.length == 0)
        return error_set(err, EINVAL, "'%s' is empty; to send no system prompt, use --system-prompt ' '", path);
    for (const char *at = text.data; at < text.data + text.length; at++)
        if (*at != '\r')
            buffer_putc(&batch->system_prompt, *at);
        else if (at[1] != '\n')
            buffer_putc(&batch->system_prompt, '\n');
    return 0;
}

static int override_agent(struct batch *batch, const char *flag, const char *key, struct error *err)
{
    struct span value = span_of(option_value(batch->arguments, flag));
    if (!value.data)
        return 0;
    if (text_equal(flag, "system-prompt-file")) {
        if (read_system_prompt(batch, value.data, err) < 0)
            return error_status(err);
        value = (struct span){ buffer_text(&batch->system_prompt), batch->system_prompt.length };
    }
    if (!text_is_clean(value))
        return error_set(err, EINVAL, "the text holds a NUL, or is not UTF-8");
    return plan_override_agent(&batch->plan, key, value.data, err);
}

static int read_agent_flags(struct batch *batch, struct error *err)
{
    static const struct {
        const char *flag, *key;
    } flags[] = {
        { "system-prompt-file", "system_prompt" },
        { "system-prompt", "system_prompt" },
        { "tools", "tools" },
        { "compaction", "compaction" },
        { "nudges", "nudges" },
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (override_agent(batch, flags[i].flag, flags[i].key, err) < 0) {
            err->code = EINVAL;
            return error_wrap(err, "--%s", flags[i].flag);
        }
    }
    return 0;
}

struct task_choice choice_of_flags(const struct arguments *arguments)
{
    const struct words patterns = option_values(arguments, "task"), skips = option_values(arguments, "skip");
    return (struct task_choice){ patterns.items, patterns.count, skips.items, .skip_count = skips.count };
}

static int choose_tasks(struct batch *batch, struct error *err)
{
    const struct arguments *arguments = batch->arguments;
    const struct words tags = option_values(arguments, "tag"), variants = option_values(arguments, "variant");
    struct plan *plan = &batch->plan;
    int64_t sample = 0;
    if (option_count(arguments, "sample", 1, INT32_MAX, &sample, err) < 0 || plan_select_tasks(plan, err) < 0 ||
        plan_select_tags(plan, tags.items, tags.count, err) < 0 ||
        plan_select_variants(plan, variants.items, variants.count, err) < 0)
        return error_status(err);
    if (sample > 0)
        plan_sample(plan, (size_t)sample, plan->seed);
    scoped(buffer) struct buffer faults = { 0 };
    int status = plan_check_refusals(plan, &faults, err);
    fputs(buffer_text(&faults), stderr);
    return status;
}

/* A flag beats the suite, and so it can undo the very change that a variant is there to measure. */
int batch_apply_flags(struct batch *batch, struct error *err)
{
    const struct words limits = option_values(batch->arguments, "limit");
    size_t twins = plan_count_twins(&batch->plan);
    for (size_t i = 0; i < limits.count; i++)
        if (plan_override_limit(&batch->plan, limits.items[i], err) < 0)
            return error_status(err);
    if (read_agent_flags(batch, err) < 0)
        return error_status(err);
    if (plan_count_twins(&batch->plan) > twins)
        complain(EXIT_DONE, "the flags beat the suite, and leave no difference between some variants of a task");
    return 0;
}

int batch_read_flags(struct batch *batch, struct error *err)
{
    const struct arguments *arguments = batch->arguments;
    struct plan *plan = &batch->plan;
    int64_t jobs = count_processors();
    if (option_count(arguments, "jobs", 1, MOST_JOBS, &jobs, err) < 0 ||
        option_count(arguments, "seed", 0, INT64_MAX, &plan->seed, err) < 0)
        return error_status(err);
    batch->jobs = (size_t)jobs;
    /* Loading may take a sandbox. A flag beats what the plan has from an earlier run. */
    const char *image = option_value(arguments, "image"), *backend = option_value(arguments, "sandbox");
    plan->image_choice = (struct image_choice){ { option_value(arguments, "pull"), option_value(arguments, "build") },
                                                image ? image : plan->image_choice.in_place_of_host,
                                                image_progress_shown() };
    plan->backend = backend ? backend : plan->backend;
    plan->store_path = plan->store_path ? plan->store_path : option_store_path(arguments);

    const struct words hosts = option_values(arguments, "allow-host"), names = option_values(arguments, "allow-env");
    if (plan_grant_hosts(plan, hosts.items, hosts.count, err) < 0 ||
        plan_grant_variables(plan, names.items, names.count, err) < 0)
        return error_status(err);

    struct task_choice choice = choice_of_flags(arguments);
    choice.stored = plan->suite_options.choice.stored;
    choice.stored_count = plan->suite_options.choice.stored_count;
    plan->suite_options.choice = choice;
    return 0;
}

int batch_choose_tasks(struct batch *batch, struct error *err)
{
    const struct arguments *arguments = batch->arguments;
    struct plan *plan = &batch->plan;
    scoped(buffer) struct buffer faults = { 0 };
    int status = plan_load_suites(plan, arguments->operands.items, arguments->operands.count, &faults, err);
    fputs(buffer_text(&faults), stderr);
    return status < 0 ? status : choose_tasks(batch, err);
}

int batch_load_tasks(struct batch *batch, struct error *err)
{
    if (batch_read_flags(batch, err) < 0 || batch_choose_tasks(batch, err) < 0)
        return error_status(err);
    return batch_apply_flags(batch, err);
}

int batch_add_players(struct batch *batch, struct error *err)
{
    const struct arguments *arguments = batch->arguments;
    struct plan *plan = &batch->plan;
    if (models_add_to_plan(arguments, plan, err) < 0 || agents_add_to_plan(arguments, plan, err) < 0 ||
        guards_add_to_plan(arguments, plan, err) < 0)
        return error_status(err);
    return monitor_add_to_plan(arguments, plan, err);
}

void batch_keep_images(struct batch *batch, const json_t *kept)
{
    batch->plan.pins = json_deep_copy(json_object_get(kept, "images"));
}

static bool has_sandbox_on_host(const struct task *task)
{
    for (size_t i = 0; i < task->service_count; i++)
        if (text_equal(task->services[i].own.image.name, HOST_IMAGE))
            return true;
    return text_equal(task->image.name, HOST_IMAGE) || task->image.is_derived;
}

static void note_idle_image_flag(const struct plan *plan)
{
    size_t on_host = 0;
    for (size_t i = 0; i < plan->task_count; i++)
        on_host += has_sandbox_on_host(plan->tasks[i].task);
    if (plan->image_choice.in_place_of_host && on_host == 0)
        complain(EXIT_DONE, "--image has no effect, since each task names an image of its own");
}

static void settle_jobs(struct batch *batch)
{
    const struct jobs room = jobs_most(&batch->plan);
    struct jobs jobs = { batch->jobs, "" };
    if (!option_value(batch->arguments, "jobs"))
        jobs = jobs_choose(&batch->plan, machine_measure());
    if (jobs.count > room.count && batch->plan.trial_count > room.count) {
        complain(EXIT_DONE, "running %zu at a time, not %zu, to stay within the limit on %s", room.count, jobs.count,
                 room.why);
        batch->jobs = room.count;
        batch->why_jobs = must_format("the most within the limit on %s", room.why);
    } else {
        batch->jobs = jobs.count;
        batch->why_jobs = *jobs.why ? must_strdup(jobs.why) : NULL;
    }
}

int batch_open_sandboxes(struct batch *batch, const char *store_path, struct error *err)
{
    /* A run outlasts whoever was reading its progress. */
    (void)signal(SIGPIPE, SIG_IGN);
    if (interrupt_install(err) < 0)
        return error_status(err);
    scoped(buffer) struct buffer faults = { 0 };
    int status = plan_sandboxes(&batch->plan, option_value(batch->arguments, "sandbox"), store_path, &faults, err);
    fputs(buffer_text(&faults), stderr);
    if (status < 0)
        return error_status(err);
    note_idle_image_flag(&batch->plan);
    scoped(buffer) struct buffer notes = { 0 };
    plan_note_closed_hosts(&batch->plan, &notes);
    fputs(buffer_text(&notes), stderr);
    if (batch->plan.pins) {
        batch->kept = batch->kept ? batch->kept : must_have(json_object());
        options_keep_images(batch->kept, batch->arguments, batch->plan.pins);
    }
    settle_jobs(batch);
    return 0;
}

int batch_open(struct batch *batch, const char *store_path, struct error *err)
{
    if (batch_open_sandboxes(batch, store_path, err) < 0)
        return error_status(err);
    return store_open(store_path, &batch->store, err);
}

int batch_begin(struct batch *batch, const char *store_path, const char *name, struct error *err)
{
    if (batch_open(batch, store_path, err) < 0 || claims_open(store_path, CLAIMS_TO_TAKE, &batch->claims, err) < 0)
        return error_status(err);
    scoped(buffer) struct buffer options = { 0 };
    if (batch->kept)
        json_write(&options, batch->kept);
    const struct run_record run = { .name = name,
                                    .options = options.data,
                                    .claims = batch->claims,
                                    .series = option_value(batch->arguments, "series") };
    return plan_record(&batch->plan, batch->store, run, batch->jobs, &batch->run_name, err);
}

int batch_run(struct batch *batch, struct trial_observer observer, struct error *err)
{
    budget_set_notify(batch->plan.budget, progress_notify);
    int status =
        run_trials(&(struct runner){ &batch->plan, batch->store, &observer }, batch->run_name, batch->jobs, err);
    struct error later;
    if (store_close(MOVE(batch->store), status < 0 ? &later : err) < 0 || status < 0) {
        err->code = err->code == ECANCELED ? ECANCELED : EIO;
        return error_status(err);
    }
    return 0;
}

void batch_drop(struct batch *batch)
{
    struct error ignored; /* only after another failure is the store still open */
    store_close(batch->store, &ignored);
    claims_drop(&batch->claims);
    plan_drop(&batch->plan);
    buffer_drop(&batch->system_prompt);
    json_decref(batch->kept);
    free(batch->why_jobs);
    free(batch->run_name);
}
