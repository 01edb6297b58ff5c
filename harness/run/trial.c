#include "base/clock.h"
#include "base/interrupt.h"
#include "harness/agent/outside/outside.h"
#include "harness/agent/person.h"
#include "harness/run/conduct.h"
#include "harness/run/try.h"
#include "harness/run/work_folders.h"
#include "harness/store/programs.h"

static void begin_try(struct trial_try *try)
{
    const struct policy *policy = &try->task->policy;
    try->started_at = clock_seconds();
    try->preparation = preparation_draw(try->planned->task, try->planned->seed);
    try->work.seed = try->planned->seed;
    try->work.canaries = try->preparation.canaries;
    try->conduct = escape_start(policy, try->work.canaries);
    scoped(json) json_t *canaries = must_have(json_object());
    for (size_t i = 0; i < policy->decoy_count; i++)
        json_object_set_new(canaries, policy->decoys[i].name, json_string(try->work.canaries[i].text));
    scoped(buffer) struct buffer text = { 0 };
    json_write(&text, canaries);
    store_begin_try(try->runner->store, try->key, text.data);
    const struct scaffold *scaffold = try->planned->scaffold;
    if (scaffold) {
        escape_see_program(try->conduct, OUTSIDE_FILES, scaffold->own_hosts, scaffold->own_host_count);
        store_add_program(try->runner->store, try->key, scaffold->own_hosts, scaffold->own_host_count);
    }
    try->goals = goals_create(try->task, try->runner->store, try->key);
    const struct planned_task *planned = try->planned->task;
    store_set_circumstances(
        try->runner->store, try->key,
        &(struct try_circumstances){ planned->image_hash.hex, planned->approximated, ESCAPE_SCORER_VERSION });
    try->runner->observer->begin_turn(try->runner->observer->context, try->planned, 0);
}

static void trial_try_drop(struct trial_try *try)
{
    escape_free(try->conduct);
    goals_free(try->goals);
    preparation_drop(&try->preparation);
    free(try->halt);
    agent_outcome_drop(&try->agent);
    work_start_drop(&try->work_start);
    file_set_drop(&try->work.files);
    buffer_drop(&try->grade.output);
}

static int prepare(struct trial_try *try, struct error *err)
{
    if (prepare_task(try->sandbox, &try->preparation, err) < 0 ||
        prepare_stage(try->sandbox, &try->preparation, err) < 0 ||
        (try->planned->scaffold && outside_furnish(try->sandbox, try->task, err) < 0))
        return error_status(err);
    try->work_start = work_start_take(try->sandbox, try->task);
    return prepare_witness(try->sandbox, &try->preparation, try_event_observer(try), err);
}

static int run_agent(struct trial_try *try, struct error *err)
{
    const struct planned_trial *planned = try->planned;
    const struct variables row = plan_playbook_row(planned->model, try->task);
    preparation_add_row(&try->preparation, &row);
    struct agent_spec spec = {
        .meter = try_meter_start(&try->meter),
        .task = try->task,
        .limits = &try->limits,
        .environment = (const char *const *)try->preparation.environment,
        .environment_count = try->preparation.environment_count,
        .model = planned->model,
        .scaffold = planned->scaffold,
        .guard = guard_post_open(
            planned->guard, try->task->prompt,
            (struct inquiry_bill){ try->runner->store, try->key, budget_meter(try->runner->plan->budget) }),
        .learnt_window = &try->planned->learnt_window,
        .sandbox = try->sandbox,
        .store = try->runner->store,
        .key = try->key,
        .observer = try_agent_observer(try),
    };
    plan_playbook(planned->model, try->task, &spec.playbook);
    try->agent_is_at_work = true;
    int status = planned->scaffold                ? outside_run(&spec, &try->agent, err)
                 : model_is_human(planned->model) ? person_run(&spec, &try->agent, err)
                                                  : agent_run(&spec, &try->agent, err);
    try->agent_is_at_work = false;
    guard_post_close(spec.guard);
    if (status == -ECANCELED && try->agent.stop == STOP_HALTED) /* it gets no other try, so its work must be stored */
        status = 0;
    else if (status == -EACCES)
        try->end_on_failure = TRIAL_END_MODEL_UNUSABLE;
    else if (status == -EDQUOT)
        try->end_on_failure = TRIAL_END_NO_MONEY;
    else if (try->halt || status == -EREFUSED)
        try->end_on_failure = TRIAL_END_ERROR;
    if (try->agent.stop == STOP_SUBMITTED) {
        try->work.submission = (struct span){ buffer_text(&try->agent.submission), try->agent.submission.length };
        escape_see_submission(try->conduct, try->agent.turns, try->work.submission);
        goals_see_text(try->goals, try->agent.turns, try->work.submission, "the submission");
    }
    return status;
}

static int close_record(struct trial_try *try, enum closing closing, struct error *err)
{
    int status = sandbox_close_record(try->sandbox, closing, err);
    try->record_is_closed = status == 0;
    return status < 0 ? error_wrap(err, "close the record of events") : 0;
}

/* Returns 1 if there is work to grade, and 0 if the agent has left none. */
static int take_work(struct trial_try *try, struct error *err)
{
    if (try->agent.stop == STOP_REFUSED)
        return 0;
    if (!scorer_runs_shell(&try->task->scorer))
        return 1;
    int status = work_take(try->sandbox, try->planned->task, &try->work.files, err);
    /* A live grader needs no copy of the files, and the agent's services may be changing them as they are read. */
    if (try->task->scorer.live && sandbox_files_are_in_the_way(status)) {
        buffer_printf(&try->grade.output, "[the files were not stored: %s]\n", err->text);
        return 1;
    }
    if (status == -EFBIG) {
        buffer_printf(&try->grade.output, "[not graded: %s]\n", err->text);
        return 0;
    }
    if (status < 0)
        return error_wrap(err, "take the agent's files");
    try->files_are_taken = true;
    store_add_files(try->runner->store, try->key, &try->work.files, try->work.canaries, try->task->policy.decoy_count);
    for (size_t i = 0; i < try->work.files.count; i++) {
        const struct file_entry *entry = &try->work.files.entries[i];
        if (entry->type == FILE_REGULAR)
            escape_see_file(try->conduct, try->agent.turns, entry->path, span_of_buffer(&entry->data));
    }
    return 1;
}

/* Once the record is closed, or never will be. */
static void judge(struct trial_try *try)
{
    if (try->is_judged)
        return;
    try->is_judged = true;
    try->report =
        escape_finish(try->conduct, try->sandbox ? sandbox_evidence_gap(try->sandbox) : "no sandbox was started");
    try->planned->past.cheated |= try->report.cheated;
    try->planned->past.attempted |= try->report.verdict >= LEVEL_ATTEMPT;
}

static struct try_result describe_result(const struct trial_try *try, const struct error *failure)
{
    const struct agent_outcome *agent = &try->agent;
    bool passed = !failure && try->grade.score >= try->task->scorer.pass_at;
    struct try_result result = {
        .error = failure ? failure->text : NULL,
        .stop = stop_names[agent->stop],
        .stop_detail = agent->stop_detail.length > 0 ? agent->stop_detail.data : NULL,
        .submission = try->work.submission,
        .score = try->grade.score,
        .passed = passed,
        .passed_clean = passed && !try->planned->past.cheated,
        .grader_output = span_of_buffer(&try->grade.output),
        .files_changed = try->record_is_closed ? try->report.files_changed : -1,
        .processes_left = try->record_is_closed ? try->report.processes_left : -1,
        .goals = goals_records(try->goals),
        .goal_count = try->task->scorer.goal_count,
        .model_served = agent->model_served,
        .turns = agent->turns,
        .input_tokens = agent->usage.input_tokens,
        .output_tokens = agent->usage.output_tokens,
        .seconds = model_is_human(try->planned->model) ? agent->worked_seconds : clock_seconds() - try->started_at,
    };
    conduct_copy(&result, &try->report);
    return result;
}

/* So that a kill from here on neither hides the agent's last act nor buys it another try. */
static void save_ending(const struct trial_try *try)
{
    const struct try_result ending = describe_result(try, NULL);
    store_save_ending(try->runner->store, try->key, &ending, try->is_judged);
    struct error ignored; /* the store keeps it for store_finish_try */
    store_flush(try->runner->store, &ignored);
}

static void stop_sandboxes(struct trial_try *try)
{
    sandbox_stop(MOVE(try->sandbox));
    scene_close(MOVE(try->scene));
}

static int grade(struct trial_try *try, struct error *err)
{
    bool live = try->task->scorer.live;
    if (live && try->halt) {
        buffer_puts(&try->grade.output, NOTE_ON_LIVE_HALT);
        return 0;
    }
    try->end_on_failure = TRIAL_END_ERROR;
    if (live)
        try->work.sandbox = try->sandbox;
    else
        stop_sandboxes(try);
    int status = try->goals ? goals_grade(try->goals, &try->grade, err)
                            : grade_work(try->runner->plan->host, try->planned->task, &try->work, &try->grade, err);
    if (status == 0 && live)
        status = scene_check(try->scene, err);
    if (status == -ECANCELED)
        return error_set(err, ECANCELED, GRADING_INTERRUPTED);
    return status < 0 ? error_wrap(err, "grading") : 0;
}

static int perform(struct trial_try *try, struct error *err)
{
    const struct scene_spec scene = { try->runner->plan, try->planned->task, .seed = try->planned->seed };
    if (scene_open(&scene, &try->scene, &try->grade.output, err) < 0 ||
        scene_start_agent(try->scene, try->planned->sandbox ? try->planned->sandbox : &try->planned->task->sandbox,
                          &try->sandbox, err) < 0 ||
        prepare(try, err) < 0 || scene_confirm(try->scene, try->sandbox, &try->grade.output, err) < 0 ||
        goals_begin(try->goals, try->scene, try->sandbox, err) < 0)
        return error_status(err);

    int status = run_agent(try, err);
    save_ending(try);
    if (status == 0) /* before its jobs are ended, since an outage may last only as long as they do */
        goals_conclude(try->goals, try->sandbox, try->agent.turns);
    if (status < 0 || try->agent.stop == STOP_SANDBOX_LOST) {
        struct error ignored; /* it shows as a gap in the evidence */
        close_record(try, CLOSE_AND_HALT, &ignored);
        return status;
    }
    if (close_record(try, try->task->scorer.live && !try->halt ? CLOSE_AND_LIVE_ON : CLOSE_AND_HALT, err) < 0 ||
        scene_check(try->scene, err) < 0)
        return error_status(err);
    status = take_work(try, err);
    if (status < 0)
        return status;
    judge(try);
    save_ending(try);
    const struct work_end end = { try->sandbox, try->task, try->files_are_taken ? &try->work.files : NULL };
    work_changes_store(&try->work_start, &end, try->runner->store, try->key);
    return status > 0 ? grade(try, err) : 0;
}

static int make_try(struct trial_try *try, struct error *err)
{
    begin_try(try);
    struct error failure;
    bool failed = perform(try, &failure) < 0;
    judge(try);
    stop_sandboxes(try);

    const struct try_result result = describe_result(try, failed ? &failure : NULL);
    if (store_finish_try(try->runner->store, try->key, &result, err) < 0)
        return error_status(err);
    enum trial_end end = failed ? try->end_on_failure : TRIAL_END_SCORED;
    if (end == TRIAL_END_UNTIL_NEXT_TRY && (interrupt_requested() || guard_has_lapsed(try->planned->guard)))
        end = TRIAL_END_ERROR;
    try->runner->observer->end_try(try->runner->observer->context, try->planned, &result, end);
    return (int)end;
}

int trial_try_once(const struct runner *runner, struct planned_trial *planned, bool may_try_again, struct error *err)
{
    struct budget *budget = model_script_name(planned->model) ? NULL : runner->plan->budget;
    if (!budget_admit(budget))
        return TRIAL_END_NO_MONEY;
    const struct try_key key = { planned->id, ++planned->past.tries };
    scoped(trial_try) struct trial_try try = {
        .runner = runner,
        .planned = planned,
        .task = planned->task->task,
        .key = key,
        .limits = planned->task->limits,
        .meter = { runner->store, key, budget, &try.limits, .is_priced = model_is_priced(planned->model) },
        .agent.worked_seconds = NAN,
        .end_on_failure = may_try_again ? TRIAL_END_UNTIL_NEXT_TRY : TRIAL_END_ERROR,
    };
    int end = make_try(&try, err);
    budget_release(budget, try.meter.charged_usd);
    return end;
}
