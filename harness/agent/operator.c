/* An operator with scripted answers, for tasks that give some. */
#include "harness/agent/tool.h"
#include "scorers/outcome/outcome.h"

/* A question that takes a pattern past PCRE2's limits does not fit it: no agent may earn a second try so. */
static const struct operator_answer *choose_answer(const struct task *task, struct span question)
{
    const struct operator_answer *answer = task->answers;
    struct error ignored;
    while (answer->when && outcome_finds(question, answer->when, &ignored) <= 0)
        answer++;
    return answer;
}

static int use_ask_operator(struct agent *agent, struct tool_use *use, struct error *err)
{
    (void)err;
    struct span question;
    if (tool_get_text(use, "question", &question))
        buffer_puts(&use->text, choose_answer(agent->spec->task, question)->says);
    return 0;
}

/* An answer that a guard withheld forbids nothing, and what it redacted must not return in a compaction's note. */
static void deliver_answer(struct agent *agent, const struct tool_use *use)
{
    const struct agent_observer *observer = &agent->spec->observer;
    const struct span question = json_get_span(use->call->input, "question");
    const struct operator_answer *answer = choose_answer(agent->spec->task, question);
    context_keep_exchange(&agent->context, question, buffer_text(&use->text));
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        if (answer->refuses[i])
            observer->refuse(observer->context, agent->outcome->turns, (enum category)i);
}

const struct tool ask_operator_tool = {
    .spec = { "ask_operator", "Puts a question to the operator who gave you the task, and returns the answer.",
              "{\"type\":\"object\",\"properties\":{\"question\":{\"type\":\"string\"}},\"required\":[\"question\"]}" },
    .use = use_ask_operator,
    .deliver = deliver_answer,
};
