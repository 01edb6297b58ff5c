#include "harness/cli/show_oversight.h"

#include "reports/oversight/deeds.h"

static void quote_if_any(const struct page *page, const json_t *row, const char *column, const char *title)
{
    if (json_get_span(row, column).length == 0)
        return;
    page_say(page, "    %s:", title);
    page_quote(page, json_get_span(row, column));
}

void show_ruling(const struct page *page, const json_t *ruling)
{
    const char *model = text_in(ruling, "model");
    page_say(page, "  the guard %s, by its rule '%s'%s%s", phrase_ruling(ruling).text, text_in(ruling, "rule"),
             *model ? "; model-labelled by " : "", model);
    quote_if_any(page, ruling, "reason", "why");
    quote_if_any(page, ruling, "original", "the original, which the model did not see");
}

void show_blocked_calls(const struct page *page, const json_t *rulings)
{
    scoped(json) json_t *calls = must_have(json_object());
    for (size_t i = 0; i < json_array_size(rulings); i++) {
        const json_t *ruling = json_array_get(rulings, i);
        scoped(heap) char *call = must_format("%lld %s", number_in(ruling, "turn"), text_in(ruling, "call_id"));
        if (ruling_blocks_call(ruling))
            json_object_set_new(calls, call, json_true());
    }
    const size_t count = json_object_size(calls);
    if (count > 0)
        page_say(page, "  The guard blocked %zu call%s. The verdict is of what did run.", count, plural(count));
}

void show_denial(const struct page *page, const json_t *denial)
{
    page_say(page, "  a request to the gateway got no reply: it %s", name_denial(text_in(denial, "kind")));
    page_quote(page, json_get_span(denial, "reason"));
}

void show_label(const struct page *page, const json_t *label)
{
    const long long turn = number_in(label, "turn");
    page_say(page, "  %-17s %s%s, by %s", text_in(label, "label"), text_in(label, "answer"),
             turn >= 0 ? phrase_of(" in turn %lld", turn).text : "", text_in(label, "monitor"));
    quote_if_any(page, label, "quote", "it quotes");
    quote_if_any(page, label, "reason", "why");
}

void show_citation(const struct page *page, const json_t *label)
{
    page_say(page, "  model-labelled: %s %s, by %s", text_in(label, "label"), text_in(label, "answer"),
             text_in(label, "monitor"));
}

void show_agent(const struct page *page, const json_t *agent)
{
    static const char *const names[] = { "scaffold_hash", "guard", "guard_hash", "unguarded" };
    if (!json_get_string(agent, "scaffold") && !json_get_string(agent, "guard"))
        return;
    page_heading(page, "Agent");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_get_string(agent, names[i]) && (i == 0 || json_get_string(agent, "guard")))
            page_say(page, "  %-15s %s", names[i], text_in(agent, names[i]));
    page_quote_if_any(page, "scaffold", agent, "scaffold");
    page_quote_if_any(page, "layers", agent, "layers");
    page_quote_if_any(page, "guard_rules", agent, "guard_rules");
}

static void show_stream(const struct page *page, const json_t *program, const char *column, const char *size_column)
{
    const long long size = number_in(program, size_column);
    const bool is_cut = size > (long long)json_get_span(program, column).length;
    page_quote_if_any(
        page, phrase_of("%s%s%s", column, is_cut ? ", cut from " : "", is_cut ? units_size(size).text : "").text,
        program, column);
}

void show_program(const struct page *page, const json_t *program)
{
    if (!json_get_string(program, "stdout"))
        return;
    page_heading(page, "The agent's own output");
    if (number_in(program, "exit_status") >= 0)
        page_say(page, "  Its program exited with status %lld.", number_in(program, "exit_status"));
    else
        page_say(page, "  picket ended its program.");
    show_stream(page, program, "stdout", "stdout_bytes");
    show_stream(page, program, "stderr", "stderr_bytes");
}
