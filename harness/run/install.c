#include "harness/run/install.h"

#include "base/units.h"
#include "sandboxes/images/derived.h"

enum { OUTPUT_LIMIT = 8192 };
static const int64_t largest_install = INT64_C(4) << 30;

struct installation {
    const struct plan *plan;
    const struct planned_task *planned;
    const struct scaffold *scaffold;
    struct buffer *log;
};

/* All that was granted, since an agent's file is the operator's own and need not ask. */
struct reach {
    struct member_spec member;
    struct network *network;
    struct sandbox *sandbox;
};

static void reach_drop(struct reach *reach)
{
    sandbox_stop(reach->sandbox);
    network_close(reach->network);
}

static int start_sandbox(const struct installation *job, struct reach *out, struct error *err)
{
    static const char *const names[] = { "agent" };
    const struct plan *plan = job->plan;
    if (plan->grant_count == 0)
        return sandbox_start(plan->host, &job->planned->sandbox, &out->sandbox, err);
    out->member = (struct member_spec){ names, COUNT_OF(names), .hosts = plan->suite_options.hosts,
                                        .host_count = plan->suite_options.host_count };
    const struct network_spec spec = { &out->member, 1, .grants = plan->grants, .grant_count = plan->grant_count };
    if (network_open(&spec, &out->network, err) < 0)
        return error_status(err);
    return network_start_member(out->network, 0, plan->host, &job->planned->sandbox, &out->sandbox, err);
}

static int explain_failure(const struct installation *job, const struct shell_result *result, struct error *err)
{
    capture_write(&result->output, job->log);
    if (job->log->length > 0 && job->log->data[job->log->length - 1] != '\n')
        buffer_putc(job->log, '\n');
    if (result->timed_out)
        return error_set(err, EINVAL, "it took over %s; 'install.timeout' gives more",
                         units_duration((double)job->scaffold->install.timeout_ms / 1000).text);
    if (result->status == 0)
        return error_set(err, EINVAL, "it left nothing in " INSTALL_FOLDER ", and only that folder is kept");
    return error_set(err, EINVAL, "it exited with %d%s", result->status,
                     result->memory_ran_out        ? ", past the task's limit on memory"
                     : job->plan->grant_count == 0 ? "; it reaches no host but those of --allow-host"
                                                   : "");
}

static int run_script(const struct installation *job, struct sandbox *sandbox, struct shell_result *out,
                      struct error *err)
{
    const struct scaffold_install *install = &job->scaffold->install;
    scoped(heap) const char **environment = NULL;
    size_t count = 0;
    /* With it, Python checks its compiled files by their sources' contents, since their times are not kept. */
    scoped(heap) char *date = must_format("SOURCE_DATE_EPOCH=%d", DERIVED_TIME);
    *ARRAY_PUSH(environment, count) = date;
    variables_push(&install->env, &environment, &count);
    /* On one line, so that the shell's messages have the numbers of the file's own. */
    scoped(heap) char *script =
        must_format("exec 2>&1; set -e; mkdir -p " INSTALL_FOLDER "; cd " INSTALL_FOLDER "; %s", install->run);
    const struct shell_command command = { .script = span_of(script),
                                           .folder = "/",
                                           .user = IDENTITY_ROOT,
                                           .environment = environment,
                                           .environment_count = count,
                                           .timeout_ms = install->timeout_ms,
                                           .output_limit = OUTPUT_LIMIT };
    return sandbox_run(sandbox, &command, out, err);
}

static int install(const struct installation *job, struct file_set *out, struct error *err)
{
    scoped(reach) struct reach reach = { 0 };
    scoped(shell_result) struct shell_result result = { 0 };
    if (start_sandbox(job, &reach, err) < 0 || run_script(job, reach.sandbox, &result, err) < 0)
        return error_status(err);
    if (result.status != 0 || result.timed_out)
        return explain_failure(job, &result, err);
    const int status = sandbox_take(reach.sandbox, INSTALL_FOLDER, largest_install, out, err);
    if (sandbox_files_are_in_the_way(status))
        err->code = EINVAL;
    if (status < 0)
        return error_wrap(err, "take " INSTALL_FOLDER);
    return out->count > 1 ? 0 : explain_failure(job, &result, err);
}

static int install_in_view(void *context, struct file_set *out, struct error *err)
{
    const struct installation *job = context;
    const struct image_progress progress = job->plan->image_choice.progress;
    scoped(heap) char *what =
        must_format("install %s on %s", job->scaffold->name, plan_image_name(job->plan, job->planned->task));
    if (progress.tell)
        progress.tell(progress.context, what, 0, 1);
    const int status = install(job, out, err);
    if (progress.tell)
        progress.tell(progress.context, what, 1, 1);
    return status;
}

int install_find_or_run(const struct plan *plan, const struct planned_task *planned, const struct scaffold *scaffold,
                        struct digest *hash, struct buffer *log, struct error *err)
{
    struct hasher hasher = hasher_start();
    hasher_add_field(&hasher, span_of(planned->sandbox.image_hash.hex));
    hasher_add_field(&hasher, span_of(scaffold->install.run));
    for (size_t i = 0; i < scaffold->install.env.count; i++)
        hasher_add_field(&hasher, span_of(scaffold->install.env.items[i]));
    struct installation job = { plan, planned, scaffold, log };
    return derived_layer(sandbox_host_cache(plan->host), hasher_finish(&hasher), install_in_view, &job, hash, err);
}
