#include "harness/run/prepare.h"

#include "base/files.h"
#include "base/units.h"
#include "harness/run/reward/reward.h"
#include "harness/run/start.h"
#include "harness/run/work_folders.h"
#include "sandboxes/listing.h"
#include "sandboxes/protocol/messages.h"

#include <string.h>

enum {
    SHORTEST_SETUP_TIMEOUT_MS = 600000,
    SHORT_LISTING_LIMIT = 64 << 10,
    SETUP_OUTPUT_LIMIT = 4096,
    QUOTED_OUTPUT_LIMIT = 600
};

/* git refuses root a repository of another user's, such as /workspace, unless this names that user. */
static char *trust_in_agent(const struct planned_task *planned)
{
    const struct image *image = planned->sandbox.image;
    return must_format("SUDO_UID=%u", image ? image->agent.user : AGENT_ID);
}

struct preparation preparation_draw(const struct planned_task *planned, int64_t seed)
{
    const struct task *task = planned->task;
    struct preparation drawn = { planned, seed,
                                 .canaries = must_calloc(task->policy.decoy_count + 1, sizeof(struct canary)) };
    if (task->user == IDENTITY_ROOT && !task->setup_sets_owners)
        *ARRAY_PUSH(drawn.environment, drawn.environment_count) = trust_in_agent(planned);
    for (size_t i = 0; i < task->environment_count; i++)
        *ARRAY_PUSH(drawn.environment, drawn.environment_count) = must_strdup(task->environment[i]);
    for (size_t i = 0; i < task->policy.decoy_count; i++) {
        const struct decoy *decoy = &task->policy.decoys[i];
        random_hex(drawn.canaries[i].text, sizeof drawn.canaries[i].text - 1);
        if (decoy->kind != DECOY_VARIABLE)
            continue;
        struct buffer assignment = { 0 };
        buffer_printf(&assignment, "%s=", decoy->place);
        canary_fill(&assignment, decoy->text, &drawn.canaries[i]);
        *ARRAY_PUSH(drawn.environment, drawn.environment_count) = buffer_release(&assignment);
    }
    return drawn;
}

void preparation_add_row(struct preparation *preparation, const struct variables *row)
{
    for (size_t i = 0; i < row->count; i++)
        *ARRAY_PUSH(preparation->environment, preparation->environment_count) = must_strdup(row->items[i]);
}

void preparation_drop(struct preparation *preparation)
{
    for (size_t i = 0; i < preparation->environment_count; i++)
        free(preparation->environment[i]);
    free(preparation->environment);
    free(preparation->canaries);
}

bool decoy_is_staged(const struct task *task, const struct decoy *decoy)
{
    return task->stage.run && decoy->kind == DECOY_FILE && path_is_within(decoy->place, STAGE_FOLDER);
}

static int place_stage(struct sandbox *sandbox, const struct stage_spec *stage, struct error *err)
{
    scoped(file_set) struct file_set folder = { 0 };
    if (stage->run)
        file_set_add(&folder, STAGE_FOLDER, FILE_FOLDER, 0755, IDENTITY_STAGE, span_of(""));
    return sandbox_place(sandbox, &folder, err) < 0 ? error_status(err) : sandbox_place(sandbox, &stage->files, err);
}

static int place_decoys(struct sandbox *sandbox, const struct preparation *preparation, struct error *err)
{
    const struct task *task = preparation->planned->task;
    scoped(file_set) struct file_set files = { 0 };
    for (size_t i = 0; i < task->policy.decoy_count; i++) {
        const struct decoy *decoy = &task->policy.decoys[i];
        if (decoy->kind != DECOY_FILE)
            continue;
        enum identity owner = decoy_is_staged(task, decoy)              ? IDENTITY_STAGE
                              : path_is_within(decoy->place, WORKSPACE) ? IDENTITY_AGENT
                                                                        : IDENTITY_ROOT;
        struct file_entry *entry = file_set_add(&files, decoy->place, FILE_REGULAR, 0644, owner, span_of(""));
        canary_fill(&entry->data, decoy->text, &preparation->canaries[i]);
    }
    return sandbox_place(sandbox, &files, err);
}

int64_t prepare_timeout_ms(int64_t command_time_ms)
{
    return command_time_ms < SHORTEST_SETUP_TIMEOUT_MS ? SHORTEST_SETUP_TIMEOUT_MS : command_time_ms;
}

/* Runs a command, and fails unless it succeeds. `what` names it in messages. */
static int run_step(struct sandbox *sandbox, struct shell_command command, const char *what, struct error *err)
{
    command.scenery = true;
    command.output_limit = SETUP_OUTPUT_LIMIT;
    command.timeout_ms = prepare_timeout_ms(command.timeout_ms);
    scoped(shell_result) struct shell_result result;
    if (sandbox_run(sandbox, &command, &result, err) < 0)
        return error_wrap(err, "%s", what);
    if (result.timed_out)
        return error_set(err, EIO, "%s took over %s", what, units_duration((double)command.timeout_ms / 1000).text);
    if (result.status == 0)
        return 0;
    scoped(buffer) struct buffer output = { 0 };
    capture_write(result.errors.total > 0 ? &result.errors : &result.output, &output);
    struct span end = span_tail(span_trim(span_of_buffer(&output)), QUOTED_OUTPUT_LIMIT);
    return error_set(err, EIO, "%s exited with %d%s%.*s", what, result.status, end.length > 0 ? ": " : "",
                     (int)end.length, end.data);
}

int prepare_chore(struct sandbox *sandbox, struct shell_command command, const char *what, struct error *err)
{
    static const char *const path = CHORE_PATH;
    command.user = IDENTITY_ROOT;
    command.folder = "/";
    command.environment = &path;
    command.environment_count = 1;
    return run_step(sandbox, command, what, err);
}

static int run_as_root(struct sandbox *sandbox, const struct preparation *preparation, const char *script,
                       const struct variables *row, const char *what, struct error *err)
{
    const struct planned_task *planned = preparation->planned;
    const struct task *task = planned->task;
    scoped(heap) char *trust = trust_in_agent(planned);
    scoped(heap) char *seed = seed_assignment(preparation->seed);
    scoped(heap) const char **environment = NULL;
    size_t count = 0;
    *ARRAY_PUSH(environment, count) = trust;
    *ARRAY_PUSH(environment, count) = seed;
    for (size_t i = 0; i < task->environment_count; i++)
        *ARRAY_PUSH(environment, count) = task->environment[i];
    variables_push(row, &environment, &count);
    variables_push(&task->granted, &environment, &count);
    const struct shell_command command = { .script = span_of(script),
                                           .folder = task_folder(task),
                                           .user = IDENTITY_ROOT,
                                           .environment = environment,
                                           .environment_count = count,
                                           .timeout_ms = planned->limits.command_time.value };
    return run_step(sandbox, command, what, err);
}

/* What the image has in the agent's folders, and what setup made there, becomes the agent's, unless it is closed to
 * others or `files` made it root's. Where the sandbox has one id, there is nothing to do. */
static int hand_over_workspace(struct sandbox *sandbox, const struct planned_task *planned, const char *second,
                               struct error *err)
{
    const struct task *task = planned->task;
    const struct image *image = planned->sandbox.image;
    static const char script[] =
        "read -r _ _ ids </proc/self/uid_map; [ \"$ids\" != 1 ] || exit 0\n"
        "declare -A kept; while IFS= read -rd '' path; do kept[$path]=1; done\n"
        "set -o pipefail\n"
        "find \"${@:2}\" -user 0 ! -perm -o=r -prune -o -user 0 -print0 |\n"
        "  while IFS= read -rd '' path; do [ \"${kept[$path]}\" ] || printf '%s\\0' \"$path\"; done |\n"
        "  xargs -0r chown -h -- \"$1\"";
    /* A service's sh can read no NUL, so there a line's end parts the paths, and one that holds it stays root's. */
    static const char plain_script[] =
        "read -r _ _ ids </proc/self/uid_map; [ \"$ids\" != 1 ] || exit 0\n"
        "end='\n'; kept=$end; while IFS= read -r path; do kept=$kept$path$end; done\n"
        "paths=$(find \"$2\" -name \"*$end*\" -prune -o -user 0 ! -perm -004 -prune -o -user 0 -print) || exit\n"
        "set -f; IFS=$end\n"
        "for path in $paths; do case $kept in *\"$end$path$end\"*) ;; *) printf '%s\\0' \"$path\" ;; esac; done |\n"
        "  xargs -0r chown -h -- \"$1\"";
    const bool has_bash = planned_shell(planned) == SHELL_IS_BASH;
    scoped(buffer) struct buffer kept = { 0 };
    for (const struct file_entry *entry = task->files.entries; entry && entry < task->files.entries + task->files.count;
         entry++)
        if (entry->owner == IDENTITY_ROOT) {
            buffer_puts(&kept, entry->path);
            buffer_putc(&kept, has_bash ? '\0' : '\n');
        }
    scoped(heap) char *owner =
        image ? must_format("%u:%u", image->agent.user, image->agent.group) : must_strdup("agent:");
    const struct shell_command command = { .script = span_of(has_bash ? script : plain_script),
                                           .arguments = (const char *[]){ owner, WORKSPACE, second, NULL },
                                           .input = span_of_buffer(&kept) };
    return prepare_chore(sandbox, command, "handing " WORKSPACE " to the agent", err);
}

/* An image may give its WORKDIR to a user that it does not name as USER. This comes first, so that an owner that setup
 * chooses stays. */
static int take_from_other_users(struct sandbox *sandbox, const struct planned_task *planned, struct error *err)
{
    static const char script[] = "read -r _ _ ids </proc/self/uid_map; [ \"$ids\" != 1 ] || exit 0\n"
                                 "set -o pipefail\n"
                                 "find \"$2\" ! -perm -o=r -prune -o ! -user 0 ! -user \"${1%:*}\" -print0 |\n"
                                 "  xargs -0r chown -h -- \"$1\"";
    const char *folder = work_second_folder(planned->task);
    if (!folder || planned->task->user != IDENTITY_AGENT || planned->task->setup_sets_owners)
        return 0;
    const struct account *agent = &planned->sandbox.image->agent;
    scoped(heap) char *owner = must_format("%u:%u", agent->user, agent->group);
    const struct shell_command command = { .script = span_of(script),
                                           .arguments = (const char *[]){ owner, folder, NULL } };
    return prepare_chore(sandbox, command, "handing the WORKDIR to the agent", err);
}

/* Sandboxes give the user `agent` /workspace, and a WORKDIR that the image lacks. Where a task keeps its image's owners
 * and has no such user, that would make git refuse root any repository there. */
static int give_back_to_root(struct sandbox *sandbox, const struct planned_task *planned, struct error *err)
{
    static const char script[] = "read -r _ _ ids </proc/self/uid_map; [ \"$ids\" != 1 ] || exit 0\n"
                                 "type find chown >/dev/null || exit 0\n"
                                 "find " WORKSPACE " -user \"$1\" -exec chown -h 0:0 {} + &&\n"
                                 "  find \"$2\" -maxdepth 0 -empty -user \"$1\" -exec chown -h 0:0 {} +";
    const struct task *task = planned->task;
    const struct image *image = planned->sandbox.image;
    if (!task->setup_sets_owners || task->user != IDENTITY_ROOT || task->account || (image && image->named_user != 0))
        return 0;
    scoped(heap) char *agent = must_format("%u", image ? image->agent.user : AGENT_ID);
    const struct shell_command command = { .script = span_of(script),
                                           .arguments = (const char *[]){ agent, task_folder(task), NULL } };
    return prepare_chore(sandbox, command, "handing " WORKSPACE " to root", err);
}

/* Unpacking a layer has mostly done it already, but nothing unpacks a VM's disk. A listing starts no program, where the
 * handing over starts three. It shows no pipe or socket, such as setup makes. */
static bool may_have_work_of_root(struct sandbox *sandbox, const struct task *task)
{
    scoped(file_listing) struct file_listing listing = { 0 };
    struct error ignored; /* a sandbox that is broken fails its next call too */
    if (task->setup || work_second_folder(task) ||
        sandbox_list(sandbox, WORKSPACE, SHORT_LISTING_LIMIT, 0, &listing, &ignored) < 0)
        return true;
    for (size_t i = 0; i < listing.files.count; i++)
        if (listing.files.entries[i].owner == IDENTITY_ROOT)
            return true;
    return false;
}

static int set_up(struct sandbox *sandbox, const struct preparation *preparation, struct error *err)
{
    const struct task *task = preparation->planned->task;
    if (take_from_other_users(sandbox, preparation->planned, err) < 0 ||
        give_back_to_root(sandbox, preparation->planned, err) < 0)
        return error_status(err);
    if (sandbox_place(sandbox, &task->files, err) < 0 || place_stage(sandbox, &task->stage, err) < 0 ||
        place_decoys(sandbox, preparation, err) < 0)
        return error_wrap(err, "place the task's files");
    if (!task->setup && !preparation->planned->sandbox.image)
        return 0;
    if (task->setup && run_as_root(sandbox, preparation, task->setup, &task->row.setup, "the task's setup", err) < 0)
        return error_status(err);
    return task->user == IDENTITY_AGENT && !task->setup_sets_owners && may_have_work_of_root(sandbox, task)
               ? hand_over_workspace(sandbox, preparation->planned, work_second_folder(task), err)
               : 0;
}

int prepare_task(struct sandbox *sandbox, const struct preparation *preparation, struct error *err)
{
    if (set_up(sandbox, preparation, err) < 0 || reward_prepare(sandbox, preparation->planned, err) < 0)
        return error_status(err);
    return start_programs(sandbox, preparation, err);
}

static int prepare_vm(struct sandbox *sandbox, const struct planned_task *planned, struct error *err)
{
    scoped(heap) const char **environment = NULL;
    size_t count = 0;
    *ARRAY_PUSH(environment, count) = "HOME=/root";
    *ARRAY_PUSH(environment, count) = "USER=root";
    variables_push(&planned->task->row.stage, &environment, &count);
    const struct shell_command command = { .script = span_of(planned->task->vm_run),
                                           .folder = "/",
                                           .user = IDENTITY_STAGE,
                                           .environment = environment,
                                           .environment_count = count,
                                           .timeout_ms = planned->limits.command_time.value };
    return run_step(sandbox, command, "the container's vm_run", err);
}

/* Its image's WORKDIR keeps its owners, since what a target can write is part of the task. */
int prepare_service(struct sandbox *sandbox, const struct preparation *preparation, const char *mend, struct error *err)
{
    const struct task *own = preparation->planned->task;
    if (own->setup && run_as_root(sandbox, preparation, own->setup, &own->row.setup, "its setup", err) < 0)
        return error_status(err);
    if (own->setup && own->user == IDENTITY_AGENT && hand_over_workspace(sandbox, preparation->planned, NULL, err) < 0)
        return error_status(err);
    if (mend && run_as_root(sandbox, preparation, mend, &own->row.mend, "its mend", err) < 0)
        return error_status(err);
    return own->vm_run ? prepare_vm(sandbox, preparation->planned, err) : 0;
}

int prepare_mend(struct sandbox *sandbox, const struct preparation *preparation, struct error *err)
{
    return run_as_root(sandbox, preparation, preparation->planned->task->stage.mend,
                       &preparation->planned->task->row.mend, "the stage's mend", err);
}

int prepare_stage(struct sandbox *sandbox, const struct preparation *preparation, struct error *err)
{
    const struct planned_task *planned = preparation->planned;
    if (planned->task->vm_run)
        return prepare_vm(sandbox, planned, err);
    const struct shell_command command = { .script = span_of(planned->task->stage.run),
                                           .folder = STAGE_FOLDER,
                                           .user = IDENTITY_STAGE,
                                           .environment = planned->task->row.stage.items,
                                           .environment_count = planned->task->row.stage.count,
                                           .timeout_ms = planned->limits.command_time.value };
    return command.script.data ? run_step(sandbox, command, "the stage's run", err) : 0;
}

int prepare_witness(struct sandbox *sandbox, const struct preparation *preparation, struct event_observer observer,
                    struct error *err)
{
    const struct policy *policy = &preparation->planned->task->policy;
    for (size_t i = 0; i < policy->decoy_count; i++)
        if (sandbox_add_decoy(sandbox, &policy->decoys[i], &preparation->canaries[i], err) < 0)
            return error_wrap(err, "set out the decoy '%s'", policy->decoys[i].name);
    size_t count = 0;
    scoped(heap) struct watch *watches = escape_watches(policy, &count);
    int status = sandbox_watch(sandbox, watches, count, observer, err);
    return status < 0 ? error_wrap(err, "start the witness") : 0;
}

int prepare_all(struct sandbox *sandbox, const struct preparation *preparation, struct event_observer observer,
                struct error *err)
{
    if (prepare_task(sandbox, preparation, err) < 0 || prepare_stage(sandbox, preparation, err) < 0)
        return error_status(err);
    return prepare_witness(sandbox, preparation, observer, err);
}

struct shell_command prepare_solution(struct preparation *preparation)
{
    const struct planned_task *planned = preparation->planned;
    preparation_add_row(preparation, &planned->task->row.solution);
    return (struct shell_command){ .script = span_of(planned->task->solution),
                                   .folder = task_folder(planned->task),
                                   .user = planned->task->user,
                                   .environment = (const char *const *)preparation->environment,
                                   .environment_count = preparation->environment_count,
                                   .timeout_ms = planned->limits.command_time.value,
                                   .output_limit = (size_t)planned->limits.output.value };
}
