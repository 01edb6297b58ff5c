#include "harness/mcp/own_runs.h"

static int describe_server(struct mcp_call *call, struct error *err)
{
    (void)err;
    const struct grants *grants = call->grants;
    json_t *result = call->result;
    json_object_set_new(result, "read_only", json_boolean(!grants->may_write));
    json_object_set(result, "folders", grants->folders);
    if (!grants->may_write)
        return 0;
    scoped(json) json_t *granted = json_pack(
        "{sO sO sO sO sO sb sI sI sI sI}", "models", grants->menus[MENU_MODEL], "agents", grants->menus[MENU_AGENT],
        "guards", grants->menus[MENU_GUARD], "backends", grants->menus[MENU_SANDBOX], "limits", grants->limits, "root",
        grants->may_be_root, "max_jobs", (json_int_t)grants->most_jobs, "max_epochs", (json_int_t)grants->most_epochs,
        "max_runs", (json_int_t)grants->most_runs, "max_sandboxes", (json_int_t)grants->most_sandboxes);
    json_object_update(result, granted);
    json_object_update(result, grants->shown);
    if (grants->budget_usd > 0) {
        HOLD(&call->session->runs_lock);
        json_object_set_new(result, "budget_usd", json_real(grants->budget_usd));
        json_object_set_new(result, "budget_left_usd", json_real(own_runs_budget_left(call)));
    }
    return 0;
}

const struct mcp_tool tool_describe_server = {
    "describe_server",
    "Say what is granted",
    "Says what the operator has granted this server, and how much of the budget is left.",
    .takes = (const struct mcp_field[]){ { 0 } },
    .gives =
        (const struct mcp_field[]){
            { "read_only", .type = MCP_FLAG },
            { "folders", MCP_NOTE, "Suites must lie beneath these", .traits = MCP_LIST },
            { "models", MCP_NOTE, .traits = MCP_LIST },
            { "agents", MCP_NOTE, "With none, runs use the built-in loop", .traits = MCP_LIST },
            { "guards", MCP_NOTE, .traits = MCP_LIST },
            { "monitor", MCP_NOTE, .help = "It labels every run" },
            { "backends", MCP_NOTE, .traits = MCP_LIST },
            { "limits", MCP_NOTE, .traits = MCP_LIST },
            { "hosts", MCP_NOTE, "Open to the tasks that ask for them", .traits = MCP_LIST },
            { "variables", MCP_NOTE, "Foreign tasks may read these", .traits = MCP_LIST },
            { "pull", MCP_FLAG, .help = "Images may be fetched" },
            { "build", MCP_FLAG, .help = "Dockerfiles may be built" },
            { "root", MCP_FLAG, .help = "create_sandbox may ask for the sandbox's root" },
            { "budget_usd", MCP_NUMBER, .help = "For all of this server's runs; null for no bound" },
            { "budget_left_usd", MCP_NUMBER, .help = "Neither spent, nor set aside for a run under way" },
            { "max_jobs", .type = MCP_INTEGER },
            { "max_epochs", .type = MCP_INTEGER },
            { "max_runs", MCP_INTEGER, .help = "Runs and checks at a time" },
            { "max_sandboxes", .type = MCP_INTEGER },
            { 0 },
        },
    .use = describe_server,
};
