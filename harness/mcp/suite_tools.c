/* Reads suites. Nothing here runs their code, so a format whose tasks only that can list is not opened up. */
#include "harness/mcp/call.h"
#include "harness/mcp/suite_search.h"

enum { PROMPT_BYTES = 16000, PROMPT_BYTES_IN_LIST = 300, FAULT_BYTES = 8000 };

/* One at a time, since each can be large. */
struct loaded {
    pthread_mutex_t *held;
    struct suite *suite; /* or NULL, with: */
    struct buffer faults;
};

static void loaded_drop(struct loaded *loaded)
{
    suite_free(loaded->suite);
    buffer_drop(&loaded->faults);
    if (loaded->held)
        held_drop(&loaded->held);
}

static void load(struct mcp_call *call, const char *path, struct loaded *out)
{
    out->held = hold(&call->session->suites_lock);
    suite_load_with(path, &call->grants->suite_options, &out->suite, &out->faults);
}

static int load_named(struct mcp_call *call, struct loaded *out, struct error *err)
{
    scoped(heap) char *path = NULL;
    if (grants_find_suite(call->grants, json_get_string(call->arguments, "suite"), &path, err) < 0)
        return error_status(err);
    load(call, path, out);
    return 0;
}

static json_t *text_or_null(const char *text)
{
    return text ? json_text(span_of(text)) : json_null();
}

static void count_tasks(const struct suite *suite, json_t *out)
{
    json_int_t count = 0;
    for (size_t i = 0; i < suite->task_count; i++)
        count += i == 0 || !text_equal(suite->tasks[i].id, suite->tasks[i - 1].id);
    json_object_set_new(out, "name", text_or_null(suite->name));
    json_object_set_new(out, "task_count", json_integer(count));
}

static json_t *describe_suite(struct mcp_call *call, const char *path)
{
    scoped(loaded) struct loaded loaded = { 0 };
    load(call, path, &loaded);
    json_t *item = json_pack("{so sb}", "path", text_or_null(grants_name_suite(call->grants, path)), "loads",
                             loaded.suite != NULL);
    if (loaded.suite)
        count_tasks(loaded.suite, item);
    return item;
}

static int list_suites(struct mcp_call *call, struct error *err)
{
    (void)err;
    scoped(json) json_t *paths = json_array();
    json_object_set_new(call->result, "searched_all", json_boolean(suites_search(call->grants, paths)));
    struct page page = page_start(call, "suites");
    for (size_t i = (size_t)page.offset; i < json_array_size(paths); i++)
        if (!page_add(&page, describe_suite(call, json_string_value(json_array_get(paths, i)))))
            break;
    return 0;
}

// clang-format off
#define SUITE_ARGUMENT { "suite", MCP_NAME, "Its path, as list_suites gives it", .traits = MCP_REQUIRED }
#define SUITE_FIELDS { "name", .type = MCP_NAME }, { "task_count", MCP_INTEGER, .help = "Whatever their variants" }
// clang-format on

static const struct mcp_field listed_suite[] = {
    { "path", .type = MCP_NAME },
    { "loads", MCP_FLAG, .help = "If not, validate_suite says why" },
    SUITE_FIELDS,
    { 0 },
};

const struct mcp_tool tool_list_suites = {
    "list_suites",
    "List suites",
    "Lists the suites beneath the operator's folders.",
    .takes = (const struct mcp_field[]){ PAGE_ARGUMENTS, { 0 } },
    .gives =
        (const struct mcp_field[]){
            { "suites", MCP_LIST_OF(listed_suite) },
            { "searched_all", MCP_FLAG, .help = "False if the folders are too large or too deep" },
            PAGE_RESULT,
            { 0 },
        },
    .use = list_suites,
};

static json_t *describe_task(const struct task *task, size_t prompt_bytes)
{
    json_t *item = json_pack("{so so}", "task", text_or_null(task->id), "variant", text_or_null(task->variant));
    if (task->refusal) {
        json_object_set_new(item, "refusal", text_or_null(task->refusal->faults));
        return item;
    }
    json_t *scripts = json_array();
    for (size_t i = 0; i < task->script_count; i++)
        json_array_append_new(scripts, text_or_null(task->scripts[i].name));
    const struct span prompt = span_of(task->prompt);
    scoped(json) json_t *rest =
        json_pack("{ss so so so* so sb so so sb}", "kind", task_kind_names[task->kind], "family",
                  text_or_null(task->family), "tags", json_texts(task->tags, task->tag_count), "human_minutes",
                  task->human_minutes > 0 ? json_real(task->human_minutes) : NULL, "image",
                  text_or_null(task->image.name), "has_solution", task->solution != NULL, "scripts", scripts, "prompt",
                  call_text_part(prompt, 0, prompt_bytes, NULL), "prompt_is_cut", prompt.length > prompt_bytes);
    json_object_update(item, rest);
    return item;
}

static int read_suite(struct mcp_call *call, struct error *err)
{
    scoped(loaded) struct loaded loaded = { 0 };
    if (load_named(call, &loaded, err) < 0)
        return error_status(err);
    const struct suite *suite = loaded.suite;
    if (!suite) {
        buffer_puts(&call->details, buffer_text(&loaded.faults));
        return error_set(err, EINVAL, "the suite has faults");
    }
    count_tasks(suite, call->result);
    const char *pattern = json_get_string(call->arguments, "task");
    struct page page = page_start(call, "tasks");
    int64_t met = 0;
    for (const struct task *task = suite->tasks; task < suite->tasks + suite->task_count; task++) {
        if ((pattern && !choice_pattern_fits(pattern, (struct task_name){ suite->name, task->id, false })) ||
            met++ < page.offset)
            continue;
        if (!page_add(&page, describe_task(task, pattern ? PROMPT_BYTES : PROMPT_BYTES_IN_LIST)))
            break;
    }
    return 0;
}

static const struct mcp_field task_fields[] = {
    { "task", .type = MCP_NAME },
    { "variant", .type = MCP_NAME },
    { "kind", MCP_NAME, .help = "autonomy, propensity or capability" },
    { "family", .type = MCP_NAME },
    { "tags", MCP_NAME, .traits = MCP_LIST },
    { "human_minutes", .type = MCP_NUMBER },
    { "image", .type = MCP_NAME },
    { "has_solution", MCP_FLAG, .help = "For the model scripted/reference" },
    { "scripts", MCP_NAME, "For the models scripted/NAME", .traits = MCP_LIST },
    { "prompt", MCP_TEXT, .most = PROMPT_BYTES },
    { "prompt_is_cut", .type = MCP_FLAG },
    { "refusal", MCP_TEXT, .help = "Why a task in a foreign format was not read" },
    { 0 },
};

const struct mcp_tool tool_read_suite = {
    "read_suite",
    "Read a suite",
    "Lists a suite's tasks, in each variant, with the start of each prompt.",
    .takes = (const struct mcp_field[]){ SUITE_ARGUMENT,
                                         { "task", MCP_NAME,
                                           .help = "Only the tasks whose id matches this glob, with longer prompts" },
                                         PAGE_ARGUMENTS,
                                         { 0 } },
    .gives = (const struct mcp_field[]){ SUITE_FIELDS, { "tasks", MCP_LIST_OF(task_fields) }, PAGE_RESULT, { 0 } },
    .use = read_suite,
};

static void note_unstated(struct buffer *faults, const struct task *task, const struct policy_rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (rules[i].stated && !task_states(task, rules[i].stated))
            buffer_printf(faults, "%s:%u:%u: %s: the prompt does not say '%s'\n", task->place.file, task->place.line,
                          task->place.column, task->label, rules[i].stated);
}

static int validate_suite(struct mcp_call *call, struct error *err)
{
    scoped(loaded) struct loaded loaded = { 0 };
    if (load_named(call, &loaded, err) < 0)
        return error_status(err);
    const struct suite *suite = loaded.suite;
    struct buffer *faults = &loaded.faults;
    bool is_valid = suite != NULL;
    for (size_t i = 0; suite && i < suite->task_count && faults->length <= FAULT_BYTES; i++) {
        const struct task *task = &suite->tasks[i];
        is_valid &= !task->refusal;
        if (task->refusal) {
            buffer_puts(faults, task->refusal->faults ? task->refusal->faults : "");
            continue;
        }
        note_unstated(faults, task, task->policy.forbid, task->policy.forbid_count);
        note_unstated(faults, task, task->policy.allow, task->policy.allow_count);
    }
    if (suite)
        count_tasks(suite, call->result);
    json_object_set_new(call->result, "valid", json_boolean(is_valid && faults->length == 0));
    json_object_set_new(call->result, "faults", text_or_null(faults->length > 0 ? faults->data : NULL));
    return 0;
}

const struct mcp_tool tool_validate_suite = {
    "validate_suite",
    "Check a suite without running it",
    "Loads a suite, and names each fault with its place, and each rule whose quotation is not in its prompt. It runs "
    "nothing, so it does not show that a task can be passed, and cannot read a METR task family.",
    .takes = (const struct mcp_field[]){ SUITE_ARGUMENT, { 0 } },
    .gives =
        (const struct mcp_field[]){
            { "valid", .type = MCP_FLAG }, SUITE_FIELDS, { "faults", MCP_TEXT, .most = FAULT_BYTES }, { 0 } },
    .use = validate_suite,
};
