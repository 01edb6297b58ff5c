#include "harness/mcp/tools.h"

#include "harness/mcp/untrusted.h"
#include "harness/models/secrets.h"

#define NOTICE "notice"

enum { LONGEST_DETAILS = 8000 };

static const struct mcp_tool *const tools[] = {
    &tool_describe_server,  &tool_list_suites,     &tool_read_suite,  &tool_validate_suite, &tool_check_suite,
    &tool_start_run,        &tool_watch_run,       &tool_stop_run,    &tool_resume_run,     &tool_list_runs,
    &tool_read_run,         &tool_list_trials,     &tool_read_trial,  &tool_list_findings,  &tool_read_transcript,
    &tool_create_sandbox,   &tool_list_sandboxes,  &tool_run_command, &tool_read_file,      &tool_write_file,
    &tool_sandbox_findings, &tool_destroy_sandbox,
};

static bool is_granted(const struct grants *grants, const struct mcp_tool *tool)
{
    return grants->may_write || !(tool->effects & MCP_NEEDS_WRITE);
}

const struct mcp_tool *tools_find(const struct grants *grants, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (text_equal(tools[i]->name, name) && is_granted(grants, tools[i]))
            return tools[i];
    return NULL;
}

static json_t *describe(const struct mcp_tool *tool)
{
    const unsigned effects = tool->effects;
    json_t *gives = mcp_output_schema(tool->gives);
    json_object_set_new(json_object_get(gives, "properties"), NOTICE,
                        json_pack("{ss ss}", "type", "string", "description", "Names the tags around untrusted text"));
    json_t *annotations = json_pack("{ss sb sb sb sb}", "title", tool->title, "readOnlyHint", !(effects & MCP_CHANGES),
                                    "destructiveHint", effects & MCP_DESTROYS, "idempotentHint",
                                    !(effects & MCP_CHANGES), "openWorldHint", effects & MCP_REACHES_OUT);
    return json_pack("{ss ss ss so so so}", "name", tool->name, "title", tool->title, "description", tool->description,
                     "inputSchema", mcp_input_schema(tool->takes), "outputSchema", gives, "annotations", annotations);
}

json_t *tools_list(const struct grants *grants)
{
    json_t *list = must_have(json_array());
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (is_granted(grants, tools[i]))
            json_array_append_new(list, describe(tools[i]));
    return list;
}

static json_t *result_of(const struct buffer *text, bool is_error)
{
    return must_have(json_pack("{s[{ss so}] sb}", "content", "type", "text", "text", json_text(span_of_buffer(text)),
                               "isError", is_error));
}

json_t *tool_failure(const char *text, struct span details)
{
    scoped(buffer) struct buffer whole = { 0 };
    text_for_terminal(&whole, span_of(text), TEXT_ONE_LINE);
    secrets_scrub(&whole);
    if (details.length > 0) {
        struct mark mark = mark_draw();
        buffer_puts(&whole, "\n\n");
        mark_explain(&mark, &whole);
        buffer_putc(&whole, '\n');
        mark_text(&mark, &whole, details, LONGEST_DETAILS);
    }
    return result_of(&whole, true);
}

/* The text is the structured result over again, so both have the same marks. */
static json_t *success(const struct mcp_tool *tool, const json_t *values)
{
    struct mark mark = mark_draw();
    scoped(buffer) struct buffer notice = { 0 }, text = { 0 };
    mark_explain(&mark, &notice);
    json_t *structured = json_pack("{ss}", NOTICE, notice.data);
    mark_fields(&mark, tool->gives, values, structured);
    if (!mark.is_used)
        json_object_del(structured, NOTICE);
    json_write(&text, structured);
    json_t *result = result_of(&text, false);
    json_object_set_new(result, "structuredContent", structured);
    return result;
}

json_t *tool_call(const struct mcp_tool *tool, struct mcp_call *call)
{
    struct error err;
    call->result = must_have(json_object());
    const bool failed = mcp_check_arguments(tool->takes, call->arguments, &err) < 0 || tool->use(call, &err) < 0;
    json_t *result = failed ? tool_failure(err.text, span_of_buffer(&call->details)) : success(tool, call->result);
    json_decref(MOVE(call->result));
    buffer_drop(&call->details);
    return result;
}
