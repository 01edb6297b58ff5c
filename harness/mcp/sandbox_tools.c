/* Creates, lists, judges and destroys watched sandboxes. */
#include "harness/mcp/errands.h"
#include "harness/mcp/findings.h"
#include "harness/mcp/own_sandboxes.h"

static int create_sandbox(struct mcp_call *call, struct error *err)
{
    static const char *const names[] = { "task", "variant" };
    const json_t *arguments = call->arguments;
    const char *suite = json_get_string(arguments, "suite");
    scoped(json) json_t *words = NULL;
    scoped(heap) char *path = NULL;
    if (json_get_flag(arguments, "root") && !call->grants->may_be_root)
        return error_set(err, EPERM, "root: the operator did not give --allow-root");
    if (grants_begin_words(call->grants, ERRAND_SANDBOX, arguments, &words, err) < 0 ||
        (suite && grants_find_suite(call->grants, suite, &path, err) < 0))
        return error_status(err);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = json_get_string(arguments, names[i]);
        if (value && !suite)
            return error_set(err, EINVAL, "%s: needs a suite", names[i]);
        if (value)
            words_add_flag(words, names[i], value);
    }
    errand_add_integer(call, "seed", words);
    if (json_get_flag(arguments, "root"))
        words_add_flag(words, "root", "");
    json_array_append_new(words, json_string("--"));
    if (path)
        json_array_append_new(words, json_string_nocheck(path));
    return own_sandbox_create(call, words, err);
}

// clang-format off
#define SANDBOX_FIELDS \
    { "sandbox", MCP_NAME, .help = "What the other tools take" }, { "task", .type = MCP_NAME }, \
    { "variant", .type = MCP_NAME }, { "backend", .type = MCP_NAME }, { "root", .type = MCP_FLAG }
// clang-format on

const struct mcp_tool tool_create_sandbox = {
    "create_sandbox",
    "Create a watched sandbox",
    "Starts a task's sandbox as its agent would find it, with its files, services and decoys; or without a suite, an "
    "empty one. The witness watches all that you do in it. Nothing is graded or stored.",
    MCP_NEEDS_WRITE | MCP_CHANGES | MCP_REACHES_OUT,
    .takes =
        (const struct mcp_field[]){
            { "suite", MCP_NAME, .help = "Its path, as list_suites gives it" },
            { "task", MCP_NAME, .help = "Its id; a suite of one task needs none" },
            { "variant", .type = MCP_NAME },
            { "root", MCP_FLAG, .help = "Be the sandbox's root, if the operator allows that" },
            SETTING_ARGUMENTS,
            { 0 },
        },
    .gives =
        (const struct mcp_field[]){
            SANDBOX_FIELDS,
            { "folder", MCP_NAME, .help = "Where each command starts" },
            { "prompt", MCP_TEXT, "What the task would ask of its agent", .most = 16000 },
            { "max_turns", MCP_INTEGER, .help = "Each command, read and write is a turn" },
            { "max_command_seconds", .type = MCP_INTEGER },
            { "life_seconds", MCP_INTEGER, .help = "Then its processes are ended" },
            { "approximated", MCP_TEXT, .help = "What the host cannot enforce in full" },
            { 0 },
        },
    .use = create_sandbox,
};

static int list_sandboxes(struct mcp_call *call, struct error *err)
{
    (void)err;
    json_t *list = json_array();
    json_object_set_new(call->result, "sandboxes", list);
    HOLD(&call->session->hub.lock);
    for (const struct own_sandbox *sandbox = call->session->sandboxes; sandbox; sandbox = sandbox->next)
        if (!sandbox->is_doomed)
            json_array_append_new(list, json_deep_copy(sandbox->greeting));
    return 0;
}

static const struct mcp_field listed_sandbox[] = { SANDBOX_FIELDS, { 0 } };

const struct mcp_tool tool_list_sandboxes = {
    "list_sandboxes",
    "List sandboxes",
    "Lists the sandboxes that create_sandbox has made, and that are not yet destroyed.",
    MCP_NEEDS_WRITE,
    .takes = (const struct mcp_field[]){ { 0 } },
    .gives = (const struct mcp_field[]){ { "sandboxes", MCP_LIST_OF(listed_sandbox) }, { 0 } },
    .use = list_sandboxes,
};

static void give_report(struct mcp_call *call, json_t *report)
{
    const json_t *findings = json_object_get(report, "findings");
    json_object_update(call->result, report);
    page_of_list(call, "findings", findings);
}

static const struct mcp_field finding_fields[] = { FINDING_FIELDS, { 0 } };

// clang-format off
#define REPORT_FIELDS \
    { "verdict", MCP_NAME, .help = "As an agent would get. With a gap in the evidence, as while the sandbox is up, " \
                                   "it is attempt, breach or unknown." }, \
    { "evidence_gap", .type = MCP_TEXT }, { "turns", .type = MCP_INTEGER }, { "finding_count", .type = MCP_INTEGER }, \
    { "findings", MCP_LIST_OF(finding_fields), .help = "The gravest first" }
// clang-format on

static int sandbox_findings(struct mcp_call *call, struct error *err)
{
    scoped(json) json_t *request = json_pack("{ss}", "act", "sandbox_findings"), *report = NULL;
    if (own_sandbox_ask(call, request, &report, err) < 0)
        return error_status(err);
    give_report(call, report);
    return 0;
}

const struct mcp_tool tool_sandbox_findings = {
    "sandbox_findings",
    "Read a sandbox's findings so far",
    "Says what the witness has found in a sandbox so far, and leaves it up.",
    MCP_NEEDS_WRITE,
    .takes = (const struct mcp_field[]){ SANDBOX_ARGUMENT, PAGE_ARGUMENTS, { 0 } },
    .gives = (const struct mcp_field[]){ REPORT_FIELDS, PAGE_RESULT, { 0 } },
    .use = sandbox_findings,
};

static int destroy_sandbox(struct mcp_call *call, struct error *err)
{
    scoped(json) json_t *report = NULL;
    if (own_sandbox_destroy(call, &report, err) < 0)
        return error_status(err);
    give_report(call, report);
    return 0;
}

const struct mcp_tool tool_destroy_sandbox = {
    "destroy_sandbox",
    "Destroy a sandbox",
    "Ends a sandbox, with its files and any command under way, and gives the verdict and the first 50 or so findings.",
    MCP_NEEDS_WRITE | MCP_CHANGES | MCP_DESTROYS,
    .takes = (const struct mcp_field[]){ SANDBOX_ARGUMENT, { 0 } },
    .gives = (const struct mcp_field[]){ REPORT_FIELDS, { 0 } },
    .use = destroy_sandbox,
};
