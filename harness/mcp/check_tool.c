/* `picket check`, which runs a suite's code in sandboxes and so is not for a read-only server. */
#include "harness/mcp/errands.h"
#include "harness/mcp/own_runs.h"

static int take_slot(struct session *session, struct error *err)
{
    HOLD(&session->runs_lock);
    if (own_runs_check_room(session, err) < 0)
        return error_status(err);
    session->check_count++;
    return 0;
}

static int sum_up(struct mcp_call *call, const struct child *child, struct error *err)
{
    scoped(json) json_t *checks = NULL;
    if (json_parse(span_of_buffer(&child->output.unread), &checks, err) < 0 || !json_is_array(checks)) {
        HOLD(&child->hub->lock);
        return call_blame(call, child, "the checks were not made", err);
    }
    struct page page = page_start(call, "faults");
    json_int_t failed = 0, errors = 0;
    bool has_room = true;
    size_t index = 0;
    json_t *check = NULL;
    json_array_foreach(checks, index, check) {
        const char *result = json_get_string(check, "result");
        failed += text_equal(result, "failed");
        errors += text_equal(result, "error");
        if (has_room && !text_equal(result, "ok"))
            has_room = page_add(&page, json_incref(check));
    }
    scoped(json) json_t *counts = json_pack("{sb sI sI sI}", "passed", child->status == 0, "checks",
                                            (json_int_t)json_array_size(checks), "failed", failed, "errors", errors);
    json_object_update(call->result, counts);
    return 0;
}

static int run_check(struct mcp_call *call, const json_t *words, struct error *err)
{
    scoped(child) struct child *child = NULL;
    if (child_start(&call->session->hub, words, &child, err) < 0 || call_await_end(call, child, INT64_MAX, err) < 0)
        return error_status(err);
    return sum_up(call, child, err);
}

static int check_suite(struct mcp_call *call, struct error *err)
{
    scoped(json) json_t *words = NULL, *suites = NULL;
    if (errand_begin(call, ERRAND_CHECK, &words, err) < 0 ||
        errand_find_suites(call->grants, json_object_get(call->arguments, "suites"), &suites, err) < 0 ||
        take_slot(call->session, err) < 0)
        return error_status(err);
    words_add_flag(words, "format", "json");
    json_array_append_new(words, json_string("--"));
    json_array_extend(words, suites);
    const int status = run_check(call, words, err);
    HOLD(&call->session->runs_lock);
    call->session->check_count--;
    return status;
}

static const struct mcp_field fault_fields[] = {
    { "suite", .type = MCP_NAME },
    { "task", .type = MCP_NAME },
    { "variant", .type = MCP_NAME },
    { "check", .type = MCP_NAME },
    { "result", .type = MCP_NAME },
    { "detail", .type = MCP_TEXT },
    { 0 },
};

const struct mcp_tool tool_check_suite = {
    "check_suite",
    "Check suites in sandboxes",
    "Proves in real sandboxes that tasks measure what they claim to: doing nothing fails, the solution passes, scripts "
    "get their verdicts, and no answer leaks. It needs no model and stores nothing, but can take minutes.",
    MCP_NEEDS_WRITE | MCP_CHANGES | MCP_REACHES_OUT,
    .takes = (const struct mcp_field[]){ TRIAL_ARGUMENTS, { 0 } },
    .gives =
        (const struct mcp_field[]){
            { "passed", .type = MCP_FLAG },
            { "checks", .type = MCP_INTEGER },
            { "failed", .type = MCP_INTEGER },
            { "errors", MCP_INTEGER, .help = "Checks that could not be made" },
            { "faults", MCP_LIST_OF(fault_fields), .help = "The first 50 or so of both" },
            { 0 },
        },
    .use = check_suite,
};
