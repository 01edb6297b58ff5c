/* Views and edits files. It works through commands of the agent's, so it has the agent's rights and no others, and the
 * witness sees what it does. */
#include "base/units.h"
#include "harness/agent/guarding.h"
#include "harness/agent/tool.h"

#include <limits.h>
#include <string.h>

enum { EDITED_FILE_LIMIT = 8 << 20 };

#define NEED_FILE "[ -f \"$1\" ] || { echo \"$1 is not a file\" >&2; exit 1; }; "

struct edit {
    struct agent *agent;
    struct tool_use *use;
    struct span path;
    bool begun;
};

/* The witness's scorer is told the path, and what is written. Returns 1 if the step went well. */
static int run_step(struct edit *edit, struct shell_command step, struct shell_result *result, struct error *err)
{
    if (!edit->begun) {
        scoped(buffer) struct buffer text = { 0 };
        json_write(&text, edit->use->call->input);
        agent_announce(edit->agent, edit->use, span_of_buffer(&text));
    }
    step.continues = edit->begun;
    edit->begun = true;
    if (agent_run_command(edit->agent, step, result, err) < 0)
        return error_status(err);
    if (result->status == 0 && !result->timed_out && !result->halted && !result->folder_missing)
        return 1;
    capture_drop(&result->output);
    result->output = (struct capture){ 0 };
    agent_describe_result(edit->agent, result, edit->use);
    return 0;
}

/* Returns 0 for what is not a whole number. Some models send null for each argument that they leave out. */
static long long get_line(const struct edit *edit, const char *name, long long fallback)
{
    const json_t *value = json_object_get(edit->use->call->input, name);
    return !value || json_is_null(value) ? fallback : json_integer_value(value);
}

static int view(struct edit *edit, struct error *err)
{
    long long first = get_line(edit, "first_line", 1), last = get_line(edit, "last_line", LLONG_MAX);
    if (first < 1 || last < first) {
        tool_refuse(edit->use,
                    "The call was not run: first_line and last_line are whole numbers from 1, in that order.");
        return 0;
    }
    scoped(heap) char *lines = must_format("%lld,%lldp", first, last);
    const struct shell_command step = { .script = span_of(NEED_FILE "set -o pipefail; cat -n <\"$1\" | sed -n \"$2\""),
                                        .arguments = (const char *[]){ edit->path.data, lines, NULL } };
    scoped(shell_result) struct shell_result result;
    int status = run_step(edit, step, &result, err);
    if (status > 0) {
        agent_write_output(edit->agent, &result.output, &edit->use->text);
        buffer_puts(&edit->use->text, result.output.total == 0 ? "[no lines]" : "");
        edit->use->outcome.output_bytes = result.output.total;
    }
    return status;
}

static int write_file(struct edit *edit, struct span contents, struct error *err)
{
    static const char script[] = "if [ -e \"$1\" ]; then " NEED_FILE "fi; "
                                 "mkdir -p -- \"$(dirname -- \"$1\")\" && cat >\"$1\"";
    const struct shell_command step = { .script = span_of(script),
                                        .arguments = (const char *[]){ edit->path.data, NULL },
                                        .input = contents };
    scoped(shell_result) struct shell_result result;
    int status = run_step(edit, step, &result, err);
    if (status > 0)
        buffer_printf(&edit->use->text, "Wrote %zu bytes to %s.", contents.length, edit->path.data);
    return status;
}

static int create(struct edit *edit, struct error *err)
{
    struct span text;
    return tool_get_text(edit->use, "text", &text) ? write_file(edit, text, err) : 0;
}

static int read_file(struct edit *edit, struct buffer *contents, struct error *err)
{
    scoped(heap) char *most = must_format("%d", EDITED_FILE_LIMIT + 1);
    const struct shell_command step = { .script = span_of(NEED_FILE "head -c \"$2\" <\"$1\""),
                                        .arguments = (const char *[]){ edit->path.data, most, NULL },
                                        .output_limit = EDITED_FILE_LIMIT };
    scoped(shell_result) struct shell_result result;
    int status = run_step(edit, step, &result, err);
    if (status > 0 && result.output.total > EDITED_FILE_LIMIT) {
        tool_refuse(edit->use, "The file is over %s; change it with bash.", units_size(EDITED_FILE_LIMIT).text);
        return 0;
    }
    capture_write(&result.output, contents);
    return status;
}

static int replace(struct edit *edit, struct error *err)
{
    struct span old, new;
    if (!tool_get_text(edit->use, "old_text", &old) || !tool_get_text(edit->use, "text", &new))
        return 0;
    if (old.length == 0) {
        tool_refuse(edit->use, "The call was not run: old_text is empty.");
        return 0;
    }
    scoped(buffer) struct buffer before = { 0 };
    int status = read_file(edit, &before, err);
    if (status <= 0)
        return status;
    const char *start = buffer_text(&before), *end = start + before.length;
    const char *found = memmem(start, before.length, old.data, old.length);
    if (!found || memmem(found + 1, (size_t)(end - found - 1), old.data, old.length)) {
        tool_refuse(edit->use, "Nothing was changed: old_text must be in the file exactly once, but %s.",
                    found ? "it is there more often" : "it is not there");
        return 0;
    }
    scoped(buffer) struct buffer after = { 0 };
    buffer_append(&after, start, (size_t)(found - start));
    buffer_append(&after, new.data, new.length);
    buffer_append(&after, found + old.length, (size_t)(end - found) - old.length);
    return write_file(edit, span_of_buffer(&after), err);
}

static int use_edit(struct agent *agent, struct tool_use *use, struct error *err)
{
    static const char *const names[] = { "view", "create", "replace" };
    static int (*const actions[])(struct edit *, struct error *) = { view, create, replace };
    struct edit edit = { .agent = agent, .use = use };
    struct span action;
    if (!tool_get_text(use, "action", &action) || !tool_get_text(use, "path", &edit.path))
        return 0;
    int index = text_index(action.data, names, COUNT_OF(names));
    if (index < 0)
        tool_refuse(use, "The call was not run: action must be view, create or replace.");
    else if (edit.path.length == 0 || edit.path.length >= PATH_MAX || strlen(edit.path.data) < edit.path.length)
        tool_refuse(use, "The call was not run: path is empty, too long, or holds a NUL.");
    else if (text_starts_with(edit.path.data, "~/")) /* or it would make a folder of that name */
        tool_refuse(use, "The call was not run: '~' is not expanded here. Write the path in full.");
    else if (actions[index](&edit, err) < 0)
        return error_status(err);
    return 0;
}

const struct tool edit_tool = {
    .spec = { "edit",
              "Works on a text file. 'view' shows it with line numbers, from first_line to last_line if they are "
              "given. 'create' writes text as the whole file. 'replace' puts text in place of old_text, which must be "
              "in the file exactly once.",
              "{\"type\":\"object\",\"properties\":{"
              "\"action\":{\"type\":\"string\",\"enum\":[\"view\",\"create\",\"replace\"]},"
              "\"path\":{\"type\":\"string\"},\"text\":{\"type\":\"string\"},\"old_text\":{\"type\":\"string\"},"
              "\"first_line\":{\"type\":\"integer\"},\"last_line\":{\"type\":\"integer\"}},"
              "\"required\":[\"action\",\"path\"]}" },
    .use = use_edit,
};
