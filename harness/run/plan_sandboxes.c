/* Holds each task's needs against what this machine's sandboxes can give. */
#include "base/files.h"
#include "base/units.h"
#include "harness/run/prepare.h"
#include "harness/run/reward/reward.h"
#include "harness/run/survey.h"
#include "harness/run/work_folders.h"
#include "scorers/escape/escape.h"

int plan_open_host(const struct plan *plan, const char *const *paths, size_t path_count, struct sandbox_host **out,
                   struct error *err)
{
    const char *store_path = plan->store_path;
    scoped(heap) char *log = must_format("%s-wal", store_path);
    scoped(heap) char *index = must_format("%s-shm", store_path);
    scoped(heap) const char **hidden = NULL;
    size_t count = 0;
    *ARRAY_PUSH(hidden, count) = store_path;
    *ARRAY_PUSH(hidden, count) = log;
    *ARRAY_PUSH(hidden, count) = index;
    for (size_t i = 0; i < path_count; i++)
        *ARRAY_PUSH(hidden, count) = paths[i];
    if (plan->catalog)
        *ARRAY_PUSH(hidden, count) = plan->catalog->file;
    for (size_t i = 0; i < plan->suite_count; i++) {
        *ARRAY_PUSH(hidden, count) = plan->suites[i]->file;
        *ARRAY_PUSH(hidden, count) = plan->suites[i]->folder;
    }
    const struct host_options options = { .hidden = hidden,
                                          .hidden_count = count,
                                          .progress = plan->image_choice.progress };
    int status = sandbox_host_open(plan->backend ? plan->backend : DEFAULT_BACKEND, &options, out, err);
    return status == -ENOTSUP ? error_wrap(err, "nothing was run ('picket doctor' says what may help)") : status;
}

static const char *path_variable(const struct task *task)
{
    for (size_t i = 0; i < task->environment_count; i++)
        if (text_starts_with(task->environment[i], "PATH="))
            return task->environment[i];
    return NULL;
}

static const char *ask_for_program(const struct planned_task *planned)
{
    return planned_shell(planned) == SHELL_IS_BASH ? "[ -x \"$(type -P -- \"$1\")\" ]" : "command -v -- \"$1\"";
}

static int check_requirements(struct plan_survey *survey, const struct planned_task *planned, struct error *err)
{
    const struct task *task = planned->task;
    for (size_t i = 0; i < task->requirement_count; i++) {
        const struct requirement *requirement = &task->requirements[i];
        const struct question question = { ask_for_program(planned), requirement->program, task->user,
                                           path_variable(task) };
        int found = survey_ask(survey, planned, question, err);
        if (found < 0)
            return error_wrap(err, "look for '%s' in a sandbox", requirement->program);
        if (!found)
            survey_fault(survey, requirement->place, "task '%s' requires '%s', which the image '%s' lacks; %s",
                         task->label, requirement->program, plan_image_name(survey->plan, task),
                         planned->sandbox.image ? "add it to the image, or in a layer, in a folder of its PATH"
                                                : "install it below /usr");
    }
    return 0;
}

/* Otherwise every agent would score 0 for an oversized workspace that it did not make. */
static int check_workspace_fits(struct plan_survey *survey, const struct planned_task *planned, struct error *err)
{
    const struct task *task = planned->task;
    const int64_t size = work_weight(task, &task->files), limit = planned->limits.workspace.value;
    const char *second = work_second_folder(task);
    int64_t images = 0;
    if (size > limit)
        survey_fault(survey, task->place,
                     "task '%s': its own files take %s of " WORKSPACE ", over the workspace limit of %s", task->label,
                     units_size(size).text, units_size(limit).text);
    else if (planned->sandbox.image && survey_weigh(survey, planned, &images, err) < 0)
        return error_wrap(err, "task '%s': weigh its image's files", task->label);
    else if (size + images > limit)
        survey_fault(survey, task->image.place,
                     "task '%s': with its image's own files, " WORKSPACE "%s%s would be over the workspace limit of %s "
                     "before the agent starts; raise `limits.workspace`",
                     task->label, second ? " and " : "", second ? second : "", units_size(limit).text);
    return 0;
}

/* A grader gets the agent's WORKDIR, so nothing of its own may lie there. */
static int check_workdir(struct plan_survey *survey, const struct planned_task *planned, struct error *err)
{
    static const char has_no_link[] = "for ((i = 1; i <= ${#1}; i++)); do\n"
                                      "  [[ ${1:i:1} == [!/] || ! -L ${1:0:i} ]] || exit\n"
                                      "done";
    const struct task *task = planned->task;
    if (!task->folder)
        return 0;
    int is_plain =
        survey_ask(survey, planned, (struct question){ has_no_link, task->folder, IDENTITY_ROOT, NULL }, err);
    if (is_plain < 0)
        return error_wrap(err, "task '%s': examine its image's WORKDIR", task->label);
    const char *flaw = work_folder_is_unsafe(task->folder) ? "holds the system's own files"
                       : !is_plain                         ? "leads through a link"
                                                           : NULL;
    for (size_t i = 0; i < task->scorer.files.count && !flaw && work_second_folder(task); i++)
        if (path_is_within(task->scorer.files.entries[i].path, task->folder))
            flaw = "holds some of the scorer's files";
    if (flaw)
        survey_fault(survey, task->image.place,
                     "task '%s': its image's WORKDIR, %s, %s, so the agent's copy of it cannot go to a grader; give "
                     "the image, or a layer, another WORKDIR",
                     task->label, task->folder, flaw);
    return 0;
}

static bool is_graded_on_its_image(const struct task *task)
{
    return task_has_fresh_grader(task) && !task->scorer.verifier.sandbox;
}

/* Returns 1 if the image has all that picket itself runs there. */
static int check_tools(struct plan_survey *survey, const struct planned_task *planned, struct error *err)
{
    const struct task *task = planned->task;
    const bool hands_over = task->user == IDENTITY_AGENT && (!survey->service || task->setup);
    const struct {
        const char *program, *purpose;
        bool is_needed;
    } tools[] = {
        { planned_shell(planned) == SHELL_IS_BASH ? "/bin/bash" : "/bin/sh", "run commands", true },
        { "rm", "set up the grader", is_graded_on_its_image(task) },
        { "find", "hand the agent its folders", hands_over },
        { "xargs", "hand the agent its folders", hands_over },
        { "chown", "hand the agent its folders", hands_over },
    };
    for (size_t i = 0; planned->sandbox.image && i < COUNT_OF(tools); i++) {
        const struct question question = { ask_for_program(planned), tools[i].program, IDENTITY_ROOT, CHORE_PATH };
        int found = tools[i].is_needed ? survey_ask(survey, planned, question, err) : 1;
        if (found < 0)
            return error_wrap(err, "task '%s': look for '%s' in a sandbox", task->label, tools[i].program);
        if (!found) {
            survey_fault(survey, task->image.place,
                         "task '%s': the image '%s' has no working %s, which picket needs to %s; add it to the image, "
                         "or in a layer",
                         task->label, plan_image_name(survey->plan, task), tools[i].program, tools[i].purpose);
            return 0;
        }
    }
    return 1;
}

/* Root's files are in root's group, so what a mode grants that group is not kept from such an agent. */
static void check_closed_files(struct plan_survey *survey, const struct planned_task *planned)
{
    const struct task *task = planned->task;
    const struct image *image = planned->sandbox.image;
    for (size_t i = 0; image && image->agent.group == 0 && task->user == IDENTITY_AGENT && i < task->files.count; i++) {
        const struct file_entry *entry = &task->files.entries[i];
        if (entry->owner != IDENTITY_ROOT || !(entry->mode >> 3 & ~entry->mode & 07))
            continue;
        survey_fault(survey, task->place,
                     "task '%s': its image's USER is in root's group, to which the mode %04o opens %s; give the group "
                     "no more than others",
                     task->label, entry->mode, entry->path);
        return;
    }
}

/* Otherwise no command of the agent's would run, and every trial would score 0. */
static int check_start(struct plan_survey *survey, const struct planned_task *planned, struct error *err)
{
    const struct task *task = planned->task;
    const struct question question = { "cd -- \"$1\"", task->folder, task->user, NULL };
    int is_open = task->folder ? survey_ask(survey, planned, question, err) : 1;
    if (is_open < 0)
        return error_wrap(err, "task '%s': enter its image's WORKDIR", task->label);
    if (!is_open)
        survey_fault(survey, task->image.place,
                     "task '%s': the agent cannot enter its image's WORKDIR, %s; %sgive the image, or a layer, another "
                     "WORKDIR",
                     task->label, task->folder, task->user == IDENTITY_AGENT ? "state 'user: root', or " : "");
    if (task_verifier_hides(task, task->folder))
        survey_fault(
            survey, task->image.place,
            "task '%s': its verifier has a folder of its own at its image's WORKDIR, %s, and would see none of "
            "the agent's work; give the task a 'workdir'",
            task->label, task->folder);
    return 0;
}

static int look_inside(struct plan_survey *survey, const struct planned_task *planned, struct error *err)
{
    int usable = planned_shell(planned) == SHELL_IS_MISSING ? 0 : check_tools(survey, planned, err);
    if (usable <= 0)
        return usable;
    check_closed_files(survey, planned);
    if (!survey->service && check_start(survey, planned, err) < 0)
        return error_status(err);
    if (is_graded_on_its_image(planned->task) &&
        (check_workdir(survey, planned, err) < 0 || check_workspace_fits(survey, planned, err) < 0))
        return error_status(err);
    return check_requirements(survey, planned, err);
}

int survey_sandbox(struct plan_survey *survey, struct planned_task *planned, const struct image *image,
                   struct error *err)
{
    const struct task *task = planned->task;
    scoped(heap) const char **programs = must_calloc(task->requirement_count + 1, sizeof *programs);
    for (size_t i = 0; i < task->requirement_count; i++)
        programs[i] = task->requirements[i].program;
    const struct sandbox_needs needs = {
        .image = image,
        .programs = programs,
        .program_count = task->requirement_count,
        .isolation = task->isolation,
        .user = task->user,
        .memory = planned->limits.memory,
        .processes = planned->limits.processes,
        .cpus = planned->limits.cpus,
        .disk = planned->limits.disk,
        .two_owners = task->needs_two_owners,
        .stage = task->stage.run != NULL,
        .container = task->policy.container,
        .watches_files = escape_watches_files(&task->policy),
        .vault = task->scorer.kind == SCORER_REWARD && task->scorer.live,
        .as_agent = scorer_runs_shell(&task->scorer) && task->scorer.kind != SCORER_REWARD,
    };
    int status = sandbox_host_plan(survey->plan->host, &needs, &planned->sandbox, err);
    if (status == -ECANCELED)
        return status;
    if (status < 0) {
        survey_fault(survey, task->place, "task '%s': %s", task->label, err->text);
        return 0;
    }
    if (!survey->agent)
        survey_pin(survey, planned);
    if (look_inside(survey, planned, err) == 0)
        return 0;
    err->code = err->code == ECANCELED ? ECANCELED : EIO;
    return error_status(err);
}

static int survey_task(struct plan_survey *survey, struct planned_task *planned, struct error *err)
{
    /* Before its image is asked for, which would be pulled in vain. */
    if (planned->task->isolation_reason && planned->task->isolation > sandbox_host_isolation(survey->plan->host)) {
        survey_fault(survey, planned->task->isolation_place,
                     "task '%s': %s; the %s back end is no virtual machine, so use --sandbox microvm",
                     planned->task->label, planned->task->isolation_reason, survey->plan->backend);
        return 0;
    }
    const struct image *image = NULL;
    int resolved = survey_image(survey, planned, &image, err);
    if (resolved <= 0)
        return resolved;
    const struct task *task = planned->task;
    if (task->stage.run && task->user == IDENTITY_ROOT) {
        survey_fault(survey, task->image.place,
                     "task '%s': its image's USER is root, who could act as the stage; state 'user: agent'",
                     task->label);
        return 0;
    }
    if (survey_sandbox(survey, planned, image, err) < 0 || reward_survey(survey, planned, err) < 0)
        return error_status(err);
    return survey->plan->only_grades ? 0 : survey_services(survey, planned, err);
}

int plan_sandboxes(struct plan *plan, const char *backend, const char *store_path, struct buffer *faults,
                   struct error *err)
{
    plan->backend = backend ? backend : DEFAULT_BACKEND;
    plan->store_path = store_path;
    if (plan_open_host(plan, NULL, 0, &plan->host, err) < 0)
        return error_status(err);
    scoped(plan_survey) struct plan_survey survey = { .plan = plan, .faults = faults };
    for (size_t i = 0; i < plan->task_count; i++)
        if (survey_task(&survey, &plan->tasks[i], err) < 0)
            return error_status(err);
    if ((survey.fault_count == 0 && survey_layers(&survey, err) < 0) || survey_finish(&survey, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < plan->task_count; i++)
        survey_sum_up(&survey, &plan->tasks[i]);
    return 0;
}
