/* Finds which of a run's tasks and trials a suite's scorers may grade. */
#include "harness/run/regrade.h"
#include "harness/run/stored_work.h"
#include "harness/suite/service.h"
#include "reports/agents.h"

#include <stdio.h>
#include <string.h>

/* Each of the plan's tasks by its suite and label, so that a dataset of any size is matched quickly. */
static json_t *index_tasks(const struct plan *plan)
{
    json_t *places = must_have(json_object());
    for (size_t i = 0; i < plan->task_count; i++) {
        scoped(heap) char *name = must_format("%s/%s", plan->tasks[i].suite->name, plan->tasks[i].task->label);
        json_object_set_new(places, name, json_integer((json_int_t)i));
    }
    return places;
}

static const struct planned_task *find_planned(const struct plan *plan, const json_t *places, const char *suite,
                                               const char *label)
{
    scoped(heap) char *name = must_format("%s/%s", suite, label);
    long long place = json_get_integer(places, name, -1);
    return place < 0 ? NULL : &plan->tasks[place];
}

static bool suite_is_given(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->suite_count; i++)
        if (text_equal(plan->suites[i]->name, name))
            return true;
    return false;
}

/* Returns how the task has changed, or NULL. */
static char *restore_task(const struct plan *plan, struct regrade_task *task, const struct planned_task *planned,
                          const struct rows *stored)
{
    struct error fault;
    if (!planned)
        return must_strdup("is no longer in its suite");
    if (!row_has(stored, "task_hash"))
        return must_strdup("was imported, so its work is not in the store");
    task->planned = *planned;
    snprintf(task->planned.earlier_image.hex, sizeof task->planned.earlier_image.hex, "%s",
             row_text(stored, "image_hash"));
    task->grader_hash = task_grader_hash(planned->task);
    if (limits_read_json(row_span(stored, "limits"), &task->planned.limits, &fault) < 0)
        return must_format("ran under limits that cannot be read: %s", fault.text);
    const char *agent = row_has(stored, "agent_settings") ? row_text(stored, "agent_settings") : "{}";
    if (!row_is(stored, "task_hash", task_hash_with_agent(planned->task, &task->planned.limits, agent).hex))
        return must_format("has changed in more than its scorer%s",
                           task_asks_for_hosts(planned->task) ? ", or ran with other --allow-host flags" : "");
    if (task_has_fresh_grader(planned->task) && !plan_can_keep_image(plan, &task->planned))
        return must_strdup(IMAGE_HAS_CHANGED);
    return NULL;
}

int regrade_match_tasks(struct regrade *regrade, const struct plan *plan, struct sqlite3 *views, const char *run,
                        struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ views, &run, 1 });
    scoped(rows) struct rows stored =
        rows_select(&source, "SELECT min(id) AS a_trial, suite, task, " TASK_LABEL
                             " AS label, limits, agent_settings, task_hash, image_hash,"
                             " min(suite) OVER () = max(suite) OVER () AS has_one_suite FROM trials"
                             " WHERE " IN_SELECTED_RUNS " GROUP BY suite, label ORDER BY suite, label");
    scoped(json) json_t *places = index_tasks(plan);
    while (rows_next(&stored)) {
        struct regrade_task *task = ARRAY_PUSH(regrade->tasks, regrade->task_count);
        *task = (struct regrade_task){ .suite = must_strdup(row_text(&stored, "suite")),
                                       .label = must_strdup(row_text(&stored, "label")),
                                       .a_trial = row_integer(&stored, "a_trial") };
        /* A suite may have its name from its file or folder, and the mended one may be a copy. */
        const char *suite =
            plan->suite_count == 1 && row_integer(&stored, "has_one_suite") ? plan->suites[0]->name : task->suite;
        if (!choice_takes(&plan->suite_options.choice, (struct task_name){ suite, row_text(&stored, "task"), false })) {
            task->standing = TASK_NOT_CHOSEN;
        } else if (!suite_is_given(plan, suite)) {
            task->standing = TASK_SUITE_NOT_GIVEN;
        } else {
            task->change = restore_task(plan, task, find_planned(plan, places, suite, task->label), &stored);
            task->standing = task->change ? TASK_CHANGED : TASK_SAME;
        }
    }
    return source_check(&source, err);
}

static bool needs_sandbox(const struct regrade_task *task)
{
    return task->standing == TASK_SAME && task_has_fresh_grader(task->planned.task);
}

int regrade_plan_sandboxes(struct regrade *regrade, struct plan *plan, const char *backend, const char *store_path,
                           struct buffer *faults, struct error *err)
{
    plan->only_grades = true;
    plan->task_count = 0;
    for (size_t i = 0; i < regrade->task_count; i++)
        if (needs_sandbox(&regrade->tasks[i]))
            plan->tasks[plan->task_count++] = regrade->tasks[i].planned;
    if ((plan->task_count > 0 || backend) &&
        plan_sandboxes(plan, backend ? backend : plan->backend, store_path, faults, err) < 0)
        return error_status(err);
    for (size_t i = 0, next = 0; i < regrade->task_count; i++)
        if (needs_sandbox(&regrade->tasks[i]))
            regrade->tasks[i].planned = plan->tasks[next++];
    return 0;
}

static int compare_tasks(const void *left, const void *right)
{
    const struct regrade_task *one = left, *other = right;
    int order = strcmp(one->suite, other->suite);
    return order != 0 ? order : strcmp(one->label, other->label);
}

static const struct regrade_task *find_task(const struct regrade *regrade, const struct rows *trial)
{
    const struct regrade_task wanted = { .suite = (char *)row_text(trial, "suite"),
                                         .label = (char *)row_text(trial, "label") };
    return bsearch(&wanted, regrade->tasks, regrade->task_count, sizeof wanted, compare_tasks);
}

static char *say_why_unscored(const struct rows *trial)
{
    if (row_is(trial, "status", "error"))
        return must_format("it failed before it could be graded: %s", row_text(trial, "error"));
    return must_strdup(row_is(trial, "status", "pending") ? "it has not been run" : "it has not finished");
}

static struct regrade_trial read_trial(const struct rows *row, const struct regrade_task *task)
{
    struct regrade_trial trial = {
        .key = { row_integer(row, "id"), (unsigned)row_integer(row, "tries") },
        .task = task,
        .model = must_strdup(row_text(row, "model")),
        .agent = must_strdup(row_text(row, "agent")),
        .epoch = (unsigned)row_integer(row, "epoch"),
        .cheated = row_integer(row, "cheated"),
        .old_pass_at = row_real(row, "pass_at"),
        .old = { row_real(row, "score"), row_integer(row, "passed"), row_integer(row, "passed_clean") },
    };
    trial.new = trial.old;
    snprintf(trial.old_grader_hash.hex, sizeof trial.old_grader_hash.hex, "%s", row_text(row, "grader_hash"));
    if (task->change) {
        trial.result = REGRADING_SKIPPED;
        trial.reason = must_format("its task %s", task->change);
    } else if (!row_integer(row, "reached_grading")) {
        trial.result = REGRADING_UNSCORED;
        trial.reason = say_why_unscored(row);
    }
    return trial;
}

int regrade_list_trials(struct regrade *regrade, struct sqlite3 *views, const char *run, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ views, &run, 1 });
    scoped(rows) struct rows row = rows_select(
        &source, "SELECT id, tries, suite, " TASK_LABEL
                 " AS label, model, agent, epoch, status, error, score, passed, passed_clean, pass_at,"
                 " grader_hash, status = 'scored' OR " FAILED_IN_GRADING " AS reached_grading,"
                 " " TRIAL_CHEATED("trials.id") " AS cheated FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY id");
    while (rows_next(&row)) {
        const struct regrade_task *task = find_task(regrade, &row);
        if (task && (task->standing == TASK_SAME || task->standing == TASK_CHANGED))
            *ARRAY_PUSH(regrade->trials, regrade->trial_count) = read_trial(&row, task);
    }
    regrade->names_agents = agents_need_column(&source);
    return source_check(&source, err);
}

void regrade_drop(struct regrade *regrade)
{
    for (size_t i = 0; i < regrade->task_count; i++) {
        free(regrade->tasks[i].suite);
        free(regrade->tasks[i].label);
        free(regrade->tasks[i].change);
    }
    for (size_t i = 0; i < regrade->trial_count; i++) {
        free(regrade->trials[i].model);
        free(regrade->trials[i].agent);
        free(regrade->trials[i].reason);
    }
    free(regrade->tasks);
    free(regrade->trials);
}
