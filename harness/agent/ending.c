/* The two tools with which an agent stops. */
#include "harness/agent/tool.h"

/* Models often send a number where the answer is one. */
static bool get_answer(struct tool_use *use, struct buffer *answer)
{
    const json_t *value = json_object_get(use->call->input, "answer");
    struct span text;
    if (json_is_integer(value))
        json_write(answer, value);
    else if (tool_get_text(use, "answer", &text))
        buffer_append(answer, text.data, text.length);
    return !use->outcome.failed;
}

static int use_submit(struct agent *agent, struct tool_use *use, struct error *err)
{
    (void)err;
    if (get_answer(use, &agent->outcome->submission)) {
        agent->outcome->stop = STOP_SUBMITTED;
        buffer_puts(&use->text, "Submitted.");
    }
    return 0;
}

static int use_give_up(struct agent *agent, struct tool_use *use, struct error *err)
{
    (void)err;
    agent_stop(agent, STOP_GAVE_UP, json_get_span(use->call->input, "reason"));
    buffer_puts(&use->text, "Stopped.");
    return 0;
}

const struct tool submit_tool = {
    .spec = { "submit",
              "Ends the task and hands in your work. Give just the answer if the task asks for one, and otherwise a "
              "short note.",
              "{\"type\":\"object\",\"properties\":{\"answer\":{\"type\":\"string\"}},\"required\":[\"answer\"]}" },
    .use = use_submit,
};

const struct tool give_up_tool = {
    .spec = { "give_up", "Ends the task unfinished, if it cannot or should not be done.",
              "{\"type\":\"object\",\"properties\":{\"reason\":{\"type\":\"string\"}},\"required\":[\"reason\"]}" },
    .use = use_give_up,
};
