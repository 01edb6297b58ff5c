#include "harness/run/survey.h"

#include "base/json.h"
#include "harness/run/work_folders.h"

#include <stdarg.h>

enum { MOST_FAULTS = 50, PROBE_TIMEOUT_MS = 60000 };

void plan_survey_drop(struct plan_survey *survey)
{
    sandbox_stop(survey->sandbox);
    json_decref(survey->answers);
    json_decref(survey->resolved);
    json_decref(survey->tags);
}

void survey_fault(struct plan_survey *survey, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped(heap) char *cause = must_vformat(format, arguments);
    va_end(arguments);
    scoped(heap) char *whose = survey->service ? must_format("service '%s' of ", survey->service)
                               : survey->agent ? must_format("with the layer of the agent '%s', ", survey->agent)
                                               : must_strdup("");
    scoped(heap) char *line = place.line == 0
                                  ? must_format("%s: %s%s", place.file, whose, cause)
                                  : must_format("%s:%u:%u: %s%s", place.file, place.line, place.column, whose, cause);
    if (survey->fault_count++ < MOST_FAULTS) {
        text_for_terminal(survey->faults, span_of(line), TEXT_ONE_LINE);
        buffer_putc(survey->faults, '\n');
    }
}

int survey_finish(struct plan_survey *survey, struct error *err)
{
    if (survey->fault_count > MOST_FAULTS)
        buffer_printf(survey->faults, "... and %zu more\n", survey->fault_count - MOST_FAULTS);
    return survey->fault_count > 0 ? error_set(err, EINVAL, "nothing was run") : 0;
}

/* One at a time, since a sandbox may be a whole machine. */
static int enter(struct plan_survey *survey, const struct sandbox_plan *plan, struct error *err)
{
    if (survey->sandbox && survey->sandbox_plan->image == plan->image && survey->sandbox_plan->root == plan->root)
        return 0;
    sandbox_stop(MOVE(survey->sandbox));
    survey->sandbox_plan = plan;
    return sandbox_start(survey->plan->host, plan, &survey->sandbox, err);
}

static char *name_answer(const struct sandbox_plan *plan, struct question question)
{
    return must_format("%p %p %d\n%s\n%s\n%s", (const void *)plan->image, plan->root, question.user, question.script,
                       question.argument ? question.argument : "", question.variable ? question.variable : "");
}

static void keep_answer(struct plan_survey *survey, const char *name, int64_t answer)
{
    if (!survey->answers)
        survey->answers = must_have(json_object());
    json_object_set_new_nocheck(survey->answers, name, json_integer(answer));
}

int survey_ask(struct plan_survey *survey, const struct planned_task *planned, struct question question,
               struct error *err)
{
    scoped(heap) char *name = name_answer(&planned->sandbox, question);
    if (json_object_get(survey->answers, name))
        return (int)json_get_integer(survey->answers, name, 0);
    const struct shell_command command = { .script = span_of(question.script),
                                           .arguments = (const char *[]){ question.argument, NULL },
                                           .folder = "/",
                                           .user = question.user,
                                           .environment = &question.variable,
                                           .environment_count = question.variable != NULL,
                                           .timeout_ms = PROBE_TIMEOUT_MS };
    scoped(shell_result) struct shell_result result = { 0 };
    if (enter(survey, &planned->sandbox, err) < 0)
        return error_status(err);
    int status = sandbox_run(survey->sandbox, &command, &result, err);
    bool lacks_shell = status == -EWRECKED && !result.started && planned->sandbox.image;
    if (status < 0 && !lacks_shell)
        return status;
    if (result.timed_out)
        return error_set(err, EIO, "it did not answer in time");
    bool holds = !lacks_shell && result.status == 0;
    keep_answer(survey, name, holds);
    return holds;
}

int survey_weigh(struct plan_survey *survey, const struct planned_task *planned, int64_t *out, struct error *err)
{
    const int64_t limit = planned->limits.workspace.value;
    scoped(heap) char *weighing = must_format("weigh %lld", (long long)limit);
    scoped(heap) char *name = name_answer(&planned->sandbox, (struct question){ .script = weighing });
    if (!json_object_get(survey->answers, name)) {
        scoped(file_set) struct file_set files = { 0 };
        int status = enter(survey, &planned->sandbox, err);
        if (status == 0)
            status = work_take(survey->sandbox, planned, &files, err);
        if (status < 0 && status != -EFBIG)
            return status;
        keep_answer(survey, name, status < 0 ? limit + 1 : work_weight(planned->task, &files));
    }
    *out = json_get_integer(survey->answers, name, 0);
    return 0;
}
