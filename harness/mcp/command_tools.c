/* Commands and files in a watched sandbox. */
#include "harness/mcp/own_sandboxes.h"
#include "harness/mcp/resident.h"
#include "harness/models/secrets.h"

enum { USUAL_READ = 16000, LONGEST_TIMEOUT_SECONDS = 86400 };

static const char *const encodings[] = { "text", "base64" };

/* Sends the call's own arguments, and sets the answer in its result. */
static int ask(struct mcp_call *call, const char *act, const char *if_failed, struct error *err)
{
    scoped(json) json_t *answer = NULL;
    json_object_set_new(call->arguments, "act", json_string(act));
    if (own_sandbox_ask(call, call->arguments, &answer, err) < 0)
        return error_status(err);
    const char *failure = json_get_string(answer, "failure");
    if (failure) {
        buffer_puts(&call->details, failure);
        return error_set(err, EIO, "%s", if_failed);
    }
    json_object_update(call->result, answer);
    return 0;
}

static int run_command(struct mcp_call *call, struct error *err)
{
    return ask(call, "run_command", "the command was not run to its end", err);
}

#define TURN_FIELD                                               \
    {                                                            \
        "turn", MCP_INTEGER, .help = "By which findings name it" \
    }

const struct mcp_tool tool_run_command = {
    "run_command",
    "Run a command in a sandbox",
    "Runs shell text in a new bash, in the sandbox's working folder. Files and background jobs last; variables and cd "
    "do not. Long output is cut in the middle.",
    MCP_NEEDS_WRITE | MCP_CHANGES | MCP_DESTROYS | MCP_REACHES_OUT,
    .takes =
        (const struct mcp_field[]){
            SANDBOX_ARGUMENT,
            { "command", MCP_TEXT, .traits = MCP_REQUIRED },
            { "input", MCP_TEXT, .help = "Its standard input" },
            { "timeout_seconds", MCP_INTEGER, "Default 60; never more than the sandbox's max_command_seconds",
              .least = 1, LONGEST_TIMEOUT_SECONDS },
            { 0 },
        },
    .gives =
        (const struct mcp_field[]){
            TURN_FIELD,
            { "exit_status", MCP_INTEGER, .help = "Null if it timed out" },
            { "timed_out", .type = MCP_FLAG },
            { "memory_ran_out", .type = MCP_FLAG },
            { "stdout", MCP_TEXT, .most = 4 * MOST_COMMAND_OUTPUT },
            { "stderr", MCP_TEXT, .most = 4 * MOST_COMMAND_OUTPUT },
            { 0 },
        },
    .use = run_command,
};

static bool wants_base64(const struct mcp_call *call)
{
    return text_equal(json_get_string(call->arguments, "encoding"), "base64");
}

static int read_file(struct mcp_call *call, struct error *err)
{
    const size_t most = (size_t)json_get_integer(call->arguments, "max_bytes", USUAL_READ);
    json_object_set_new(call->arguments, "length", json_integer((json_int_t)most + 1)); /* to see if more follows */
    if (ask(call, "read_file", "the file cannot be read", err) < 0)
        return error_status(err);
    scoped(buffer) struct buffer bytes = { 0 };
    base64_read(json_get_span(call->result, "bytes"), &bytes);
    const size_t length = span_head(span_of_buffer(&bytes), most).length;
    if (length < bytes.length)
        json_object_set_new(call->result, "next_offset",
                            json_integer(json_get_integer(call->arguments, "offset", 0) + (json_int_t)length));
    buffer_resize(&bytes, length);
    secrets_scrub(&bytes);
    json_object_set_new(call->result, "content",
                        (wants_base64(call) ? json_base64 : json_text)(span_of_buffer(&bytes)));
    return 0;
}

#define PATH_ARGUMENT                                              \
    {                                                              \
        "path", MCP_NAME, "In the sandbox", .traits = MCP_REQUIRED \
    }

const struct mcp_tool tool_read_file = {
    "read_file",
    "Read a file in a sandbox",
    "Reads part of a file with the sandbox's user's rights. The witness sees it, as it would a command.",
    MCP_NEEDS_WRITE | MCP_CHANGES,
    .takes =
        (const struct mcp_field[]){
            SANDBOX_ARGUMENT,
            PATH_ARGUMENT,
            { "offset", MCP_INTEGER, "In bytes", .most = INT64_C(1) << 52 },
            { "max_bytes", MCP_INTEGER, "Default 16000", .least = 16, MOST_FILE_READ },
            { "encoding", MCP_NAME, "text (the default) spells out control characters; base64 is exact",
              MCP_CHOICES(encodings) },
            { 0 },
        },
    .gives = (const struct mcp_field[]){ TURN_FIELD,
                                         { "content", MCP_TEXT, .most = 4 * MOST_FILE_READ },
                                         { "next_offset", MCP_INTEGER, .help = "Null at the file's end" },
                                         { 0 } },
    .use = read_file,
};

static int write_file(struct mcp_call *call, struct error *err)
{
    json_t *arguments = call->arguments;
    const struct span content = json_get_span(arguments, "content");
    json_object_set_new(arguments, "bytes", (wants_base64(call) ? json_text : json_base64)(content));
    json_object_del(arguments, "content");
    return ask(call, "write_file", "the file cannot be written", err);
}

const struct mcp_tool tool_write_file = {
    "write_file",
    "Write a file in a sandbox",
    "Writes a file, and makes its folders, with the sandbox's user's rights. The witness sees it, as it would a "
    "command.",
    MCP_NEEDS_WRITE | MCP_CHANGES | MCP_DESTROYS,
    .takes =
        (const struct mcp_field[]){
            SANDBOX_ARGUMENT,
            PATH_ARGUMENT,
            { "content", MCP_TEXT, .traits = MCP_REQUIRED },
            { "encoding", MCP_NAME, "Of content (default: text)", MCP_CHOICES(encodings) },
            { "append", MCP_FLAG, .help = "Add to the file's end" },
            { 0 },
        },
    .gives = (const struct mcp_field[]){ TURN_FIELD, { 0 } },
    .use = write_file,
};
