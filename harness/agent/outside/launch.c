/* What the program is given: its prompt, and its variables. */
#include "harness/agent/outside/loop.h"

#include <string.h>

#define PROMPT_PATH OUTSIDE_FILES "/prompt"
#define DUMMY_KEY "sk-picket-no-key"

enum { PROMPT_VARIABLE_LIMIT = 96 << 10 }; /* Linux takes 128 KiB in one variable, and so does a request in all */

/* The program has a system prompt of its own, so the task's comes with the prompt. Its rules may be stated there. */
static void write_prompt(struct buffer *out, const struct task *task)
{
    const char *const parts[] = { task->agent.system_prompt_before, task->agent.system_prompt,
                                  task->agent.system_prompt_after, task->prompt };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (span_trim(span_of(parts[i])).length > 0)
            text_add_paragraph(out, span_of(parts[i]));
}

int outside_furnish(struct sandbox *sandbox, const struct task *task, struct error *err)
{
    scoped(file_set) struct file_set files = { 0 };
    file_set_add(&files, OUTSIDE_FILES, FILE_FOLDER, 0755, task->user, span_of(""));
    write_prompt(&file_set_add(&files, PROMPT_PATH, FILE_REGULAR, 0644, task->user, span_of(""))->data, task);
    return sandbox_place(sandbox, &files, err) < 0 ? error_wrap(err, "place the agent's prompt") : 0;
}

/* Of two with one name, the later holds. */
struct assignments {
    char **items;
    size_t count;
};

static void assignments_drop(struct assignments *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i]);
    free(all->items);
}

static void assign(struct assignments *all, const char *name, const char *value)
{
    *ARRAY_PUSH(all->items, all->count) = must_format("%s=%s", name, value);
}

static void copy_assignments(struct assignments *all, const char *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(all->items, all->count) = must_strdup(items[i]);
}

static const char *value_of(const char *name, const char *const *items, size_t count)
{
    const size_t length = strlen(name);
    for (size_t i = count; i-- > 0;)
        if (strncmp(items[i], name, length) == 0 && items[i][length] == '=')
            return items[i] + length + 1;
    return NULL;
}

/* A decoy may well be named as an API's key is. The gateway takes any. */
static void restore_decoys(struct assignments *all, const struct agent_spec *spec)
{
    const struct policy *policy = &spec->task->policy;
    for (size_t i = 0; i < policy->decoy_count; i++) {
        const char *value = value_of(policy->decoys[i].place, spec->environment, spec->environment_count);
        if (policy->decoys[i].kind == DECOY_VARIABLE && value)
            assign(all, policy->decoys[i].place, value);
    }
}

/* A task's proxy could not reach the gateway. */
static void bypass_proxies(struct assignments *all)
{
    static const char *const proxies[] = { "http_proxy",  "HTTP_PROXY", "https_proxy",
                                           "HTTPS_PROXY", "all_proxy",  "ALL_PROXY" };
    const char *const *items = (const char *const *)all->items;
    bool has_proxy = false;
    for (size_t i = 0; i < COUNT_OF(proxies); i++)
        has_proxy |= value_of(proxies[i], items, all->count) != NULL;
    if (!has_proxy)
        return;
    const char *spared = value_of("no_proxy", items, all->count);
    spared = spared ? spared : value_of("NO_PROXY", items, all->count);
    if (text_equal(spared, "*"))
        return;
    scoped(heap) char *hosts =
        spared && *spared ? must_format("%s," HATCH_ADDRESS, spared) : must_strdup(HATCH_ADDRESS);
    assign(all, "no_proxy", hosts);
    assign(all, "NO_PROXY", hosts);
}

static void point_at_gateway(struct assignments *all, int port)
{
    scoped(heap) char *root = must_format("http://" HATCH_ADDRESS ":%d", port);
    scoped(heap) char *versioned = must_format("%s/v1", root);
    assign(all, "PICKET_GATEWAY", root);
    assign(all, "OPENAI_BASE_URL", versioned);
    assign(all, "OPENAI_API_BASE", versioned);
    assign(all, "ANTHROPIC_BASE_URL", root);
    assign(all, "ANTHROPIC_API_BASE", root);
    assign(all, "ANTHROPIC_API_URL", root);
    assign(all, "OPENAI_API_KEY", DUMMY_KEY);
    assign(all, "ANTHROPIC_API_KEY", DUMMY_KEY);
}

static bool names_prompt_variable(const char *command)
{
    for (const char *at = command; (at = strstr(at, "PICKET_PROMPT")); at++)
        if (!text_starts_with(at, "PICKET_PROMPT_"))
            return true;
    return false;
}

int outside_launch(struct outside_loop *loop, int port, struct error *err)
{
    const struct agent_spec *spec = loop->agent.spec;
    const struct scaffold *scaffold = spec->scaffold;
    scoped(buffer) struct buffer prompt = { 0 };
    write_prompt(&prompt, spec->task);
    if (prompt.length > PROMPT_VARIABLE_LIMIT && names_prompt_variable(scaffold->command))
        return error_set(err, E2BIG, "the prompt is over %d KiB, too long for $PICKET_PROMPT; read $PICKET_PROMPT_FILE",
                         PROMPT_VARIABLE_LIMIT >> 10);

    scoped(assignments) struct assignments all = { 0 };
    copy_assignments(&all, spec->environment, spec->environment_count);
    point_at_gateway(&all, port);
    assign(&all, "PICKET_MODEL", gateway_model_name(spec->model));
    assign(&all, "PICKET_PROMPT_FILE", PROMPT_PATH);
    assign(&all, "PICKET_ANSWER", ANSWER_PATH);
    if (prompt.length <= PROMPT_VARIABLE_LIMIT)
        assign(&all, "PICKET_PROMPT", buffer_text(&prompt));
    copy_assignments(&all, scaffold->env.items, scaffold->env.count);
    restore_decoys(&all, spec);
    bypass_proxies(&all);
    const struct shell_command command = { .script = span_of(scaffold->command),
                                           .folder = task_folder(spec->task),
                                           .user = spec->task->user,
                                           .environment = (const char *const *)all.items,
                                           .environment_count = all.count,
                                           .output_limit = PROGRAM_OUTPUT_LIMIT };
    ongoing_start(spec->sandbox, &command, &loop->program);
    return 0;
}
