/* What `picket mcp` starts for each sandbox of its client's. The list of commands leaves it out. */
#include "base/files.h"
#include "harness/cli/batch.h"
#include "harness/mcp/lines.h"
#include "harness/mcp/resident.h"

#include <unistd.h>

static const char blank_suite[] = "tasks: [{id: blank, prompt: Nothing is asked., score: {answer: none}}]\n";

/* The suite's file lasts only until it is loaded. */
static int load_blank(struct batch *batch, struct error *err)
{
    const char *parent = getenv("TMPDIR");
    scoped(heap) char *folder = must_format("%s/picket-blank-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        return error_errno(err, "create '%s'", folder);
    scoped(heap) char *path = must_format("%s/blank.yaml", folder);
    const struct arguments *given = batch->arguments;
    const struct arguments with_suite = { given->command, { (const char *[]){ path }, 1 }, given->values };
    batch->arguments = &with_suite;
    int status = file_write(AT_FDCWD, path, span_of(blank_suite), 0600, err);
    if (status == 0)
        status = batch_load_tasks(batch, err);
    batch->arguments = given;
    unlink(path);
    rmdir(folder);
    return status;
}

static enum exit_status serve(const struct arguments *arguments)
{
    struct error err;
    scoped(fd) int output = line_take_output(&err);
    scoped(batch) struct batch batch = { .arguments = arguments };
    struct plan *plan = &batch.plan;
    if (output < 0 || (arguments->operands.count > 0 ? batch_load_tasks : load_blank)(&batch, &err) < 0 ||
        plan_choose_one(plan, "a sandbox is of one task: name it", &err) < 0 || plan_list_trials(plan, 1, &err) < 0 ||
        batch_open_sandboxes(&batch, option_store_path(arguments), &err) < 0)
        return complain_of(&err);
    const enum identity user = option_value(arguments, "root") ? IDENTITY_ROOT : plan->tasks[0].task->user;
    return resident_serve(plan, user, output, &err) < 0 ? complain_of(&err) : EXIT_DONE;
}

const struct command command_mcp_sandbox = {
    .name = RESIDENT_COMMAND,
    .operands = "[SUITE]",
    .most_operands = 1,
    .summary = "Hold a sandbox for 'picket mcp'",
    .details = "What it reads and prints may change. People want 'picket shell'.\n",
    .options =
        (const struct option_spec[]){
            { "task", "ID", "The task", 0 },
            { "variant", "NAME", "Its variant", 0 },
            { "root", NULL, "Be the sandbox's root", 0 },
            OPTION_SEED,
            OPTION_SANDBOX,
            OPTIONS_OF_IMAGES,
            OPTIONS_OF_GRANTS,
            OPTION_LIMIT,
            { 0 },
        },
    .run = serve,
};
