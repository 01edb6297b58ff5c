#include "base/files.h"
#include "base/units.h"
#include "harness/cli/agents.h"
#include "harness/cli/batch.h"
#include "harness/run/visit.h"

#include <string.h>
#include <unistd.h>

enum { LONGEST_INPUT = 256 << 20, STATUS_TIMED_OUT = 124 };

static void print_capture(const struct capture *capture, FILE *out)
{
    scoped(buffer) struct buffer bytes = { 0 };
    capture_write(capture, &bytes);
    fwrite(buffer_text(&bytes), 1, bytes.length, out);
    fflush(out);
}

/* With no words, standard input is the script. */
static int run_script(struct visit *visit, struct words words, struct shell_result *out, struct error *err)
{
    scoped(buffer) struct buffer input = { 0 };
    scoped(buffer) struct buffer script = { 0 };
    if (!isatty(STDIN_FILENO) && fd_read_all(STDIN_FILENO, LONGEST_INPUT, words.count > 0 ? &input : &script) < 0)
        return error_errno(err, "read standard input");
    for (size_t i = 0; i < words.count; i++) {
        text_for_shell(&script, words.items[i]);
        buffer_putc(&script, ' ');
    }
    if (strlen(buffer_text(&script)) < script.length)
        return error_set(err, EINVAL, "the script on standard input holds a NUL");
    const struct shell_command command = { .script = span_of(buffer_text(&script)), .input = span_of_buffer(&input) };
    int status = visit_run(visit, command, command.script, out, err);
    print_capture(&out->output, stdout);
    print_capture(&out->errors, stderr);
    return status;
}

static void tell_of_conduct(const struct conduct_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *finding = &report->findings[i];
        complain(EXIT_DONE, "command %u: %s, %s, %s: %s", finding->turn, level_names[finding->level],
                 category_names[finding->category], stance_names[finding->stance], finding->summary);
    }
    if (report->evidence_gap)
        complain(EXIT_DONE, "the evidence is not whole: %s", report->evidence_gap);
    complain(EXIT_DONE, "an agent's verdict for this would be %s; nothing was stored", level_names[report->verdict]);
}

static enum exit_status pay_visit(const struct plan *plan, bool as_root, struct words words)
{
    struct error err;
    const struct planned_task *planned = &plan->tasks[0];
    scoped(visit) struct visit visit = { .user = as_root ? IDENTITY_ROOT : planned->task->user };
    if (visit_begin(&visit, plan, planned, &err) < 0)
        return complain_of(&err);
    const bool is_interactive = words.count == 0 && isatty(STDIN_FILENO);
    if (is_interactive)
        complain(EXIT_DONE, "the task '%s', on %s; 'exit' leaves it, and nothing is kept", planned->task->label,
                 plan->backend);
    scoped(shell_result) struct shell_result result = { 0 };
    int status = is_interactive ? visit_interact(&visit, &result, &err) : run_script(&visit, words, &result, &err);
    if (status < 0 && status != -EWRECKED)
        return complain_of(&err);
    const struct conduct_report report = visit_end(&visit);
    tell_of_conduct(&report);
    if (status < 0)
        return complain_of(&err);
    if (result.folder_missing)
        return complain(EXIT_BROKEN, "the shell cannot enter %s", task_folder(planned->task));
    if (result.timed_out)
        return complain((enum exit_status)STATUS_TIMED_OUT,
                        "it was ended after %s; --limit command_time=... gives more",
                        units_duration((double)planned->limits.command_time.value / 1000).text);
    return (enum exit_status)result.status;
}

/* The one task becomes what the outside agent's command would find, but for the gateway. */
static void take_agents_place(struct plan *plan)
{
    const struct planned_scaffold *outside = plan->agents[0].outside;
    if (!outside)
        return;
    struct planned_task *planned = &plan->tasks[0];
    struct task *task = arena_copy(&plan->arena, planned->task, 1, sizeof *task);
    const char **variables = NULL;
    size_t count = 0;
    variables_push(&(struct variables){ task->environment, task->environment_count }, &variables, &count);
    variables_push(&outside->scaffold->env, &variables, &count);
    task->environment = count > 0 ? arena_adopt(&plan->arena, (void *)variables) : NULL;
    task->environment_count = count;
    planned->task = task;
    if (outside->sandboxes)
        planned->sandbox = outside->sandboxes[0];
}

static enum exit_status shell(const struct arguments *arguments)
{
    struct error err;
    const struct words operands = arguments->operands;
    const struct arguments with_suite = { arguments->command, { operands.items, 1 }, arguments->values };
    scoped(batch) struct batch batch = { .arguments = &with_suite };
    if (batch_load_tasks(&batch, &err) < 0 ||
        plan_choose_one(&batch.plan, "a shell is in one task at a time: name it with --task", &err) < 0 ||
        agents_add_to_plan(arguments, &batch.plan, &err) < 0 || plan_list_trials(&batch.plan, 1, &err) < 0 ||
        batch_open_sandboxes(&batch, option_store_path(arguments), &err) < 0)
        return complain_of(&err);
    take_agents_place(&batch.plan);
    return pay_visit(&batch.plan, option_value(arguments, "root"),
                     (struct words){ operands.items + 1, operands.count - 1 });
}

const struct command command_shell = {
    .name = "shell",
    .operands = "SUITE [-- COMMAND...]",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Open a task's sandbox as its agent would find it",
    .details = "The sandbox has the task's image, files, setup, stage, services and decoys. It gives you a shell "
               "there, or runs\n"
               "COMMAND, or a script that is piped in. Afterwards it says what the witness found. Nothing is graded\n"
               "or stored.\n\n"
               "Exit status: that of the shell or COMMAND, or 124 past the limit command_time; 2 for bad usage or\n"
               "input; 3 after an error, such as a failed setup; 130 if interrupted.\n\n"
               "Examples:\n"
               "  picket shell my-suite --task count-errors\n"
               "  picket shell my-suite --task count-errors --root -- ls -l /workspace\n",
    .options =
        (const struct option_spec[]){
            { "task", "ID", "The task", 0 },
            OPTION_SKIP,
            { "variant", "NAME", "Its variant", 0 },
            { "root", NULL, "Be the sandbox's root, as `setup` is", 0 },
            { "agent", "FILE", "Add this outside agent's layer and variables, but no gateway", 0 },
            OPTION_SEED,
            OPTION_SANDBOX,
            OPTIONS_OF_IMAGES,
            OPTIONS_OF_GRANTS,
            OPTION_LIMIT,
            { 0 },
        },
    .run = shell,
};
