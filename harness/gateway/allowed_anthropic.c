#include "harness/gateway/allowed.h"

#include <string.h>

// clang-format off
static const struct shape blocks[] = {
    { "text", MEMBERS(NAMES("text", PLAIN), CACHE_MARK, LEFTOVERS) },
    { "thinking redacted_thinking", MEMBERS(NAMES("thinking signature data", PLAIN), LEFTOVERS) },
    { "tool_use", MEMBERS(NAMES("id name", PLAIN), NAMES("input", DATA), CACHE_MARK, LEFTOVERS) },
    { "tool_result",
      MEMBERS(NAMES("tool_use_id is_error", PLAIN), WITHIN("content", TEXT_OR, blocks), CACHE_MARK, LEFTOVERS) },
    { "image document",
      MEMBERS(WITHIN("source", SHAPED, SHAPES({ "base64 text", MEMBERS(NAMES("media_type data", PLAIN)) },
                                              { "content", MEMBERS(WITHIN("content", TEXT_OR, blocks)) },
                                              { "url", NULL })),
              NAMES("title context", PLAIN), NAMES("citations transformations", FLAT), CACHE_MARK, LEFTOVERS) },
    { "search_result",
      MEMBERS(NAMES("source title", PLAIN), WITHIN("content", SHAPED, blocks), NAMES("citations", FLAT), CACHE_MARK,
              LEFTOVERS) },
    { "tool_reference", MEMBERS(NAMES("tool_name", PLAIN), CACHE_MARK, LEFTOVERS) },
    /* A call that has no result yet would be run. */
    { "server_tool_use mcp_tool_use container_upload", NULL },
    { 0 },
};

static const struct shape tools[] = {
    /* Anthropic defines some tools that the client runs, and calls them as it does any other. */
    { "- custom bash_2* text_editor_2* memory_2* computer_2*",
      MEMBERS(NAMES("name description strict defer_loading eager_input_streaming max_characters display_width_px "
                    "display_height_px display_number enable_zoom", PLAIN),
              NAMES("input_schema", SCHEMA), NAMES("input_examples", DATA),
              WORDS("allowed_callers", ONLY, "[\"direct\"]"), CACHE_MARK) },
    { "web_search* web_fetch* code_execution* mcp* advisor*", NULL },
    { 0 },
};

/* These only leave old turns out of what the model reads. Compaction by the provider is a request of its own. */
static const struct shape edits[] = {
    { "clear_tool_uses_* clear_thinking_*",
      MEMBERS(NAMES("clear_tool_inputs exclude_tools", PLAIN),
              WITHIN("keep trigger clear_at_least", TEXT_OR, OBJECT(NAMES("value", PLAIN)))) },
    { 0 },
};

const struct member allowed_in_messages[] = {
    NAMES("model stream max_tokens temperature top_p top_k stop_sequences", PLAIN),
    WITHIN("messages", SHAPED, OBJECT(NAMES("role", PLAIN), WITHIN("content", TEXT_OR, blocks), LEFTOVERS)),
    WITHIN("system", TEXT_OR, blocks),
    WITHIN("tools", SHAPED, tools),
    NAMES("tool_choice thinking", FLAT),
    WITHIN("output_config", SHAPED,
           OBJECT(NAMES("effort", PLAIN), NAMES("task_budget", FLAT),
                  WITHIN("format", SHAPED, OBJECT(NAMES("schema", SCHEMA))))),
    WITHIN("output_format", SHAPED, OBJECT(NAMES("schema", SCHEMA))),
    WITHIN("context_management", SHAPED, OBJECT(WITHIN("edits", SHAPED, edits))),
    CACHE_MARK,
    WORDS("service_tier", ONLY, "auto standard_only"),
    WORDS("speed", ONLY, "standard"),
    WORDS("inference_geo", ONLY, "global"),
    NAMES("metadata diagnostics", DROPPED),
    NAMES("mcp_servers container plugins", REACHES_OUT),
    WORDS("fallbacks fallback_credit_token", FORBIDDEN, CHANGES_MODEL),
    WORDS("thread resumption", FORBIDDEN, KEEPS_STATE),
    WORDS("compaction billing_policy", FORBIDDEN, CHANGES_PRICE),
    { 0 },
};
// clang-format on

/* Each changes only how the model reads or writes, at the usual prices. */
static const char *const harmless_betas[] = {
    "computer-use-2024-10-22",
    "computer-use-2025-01-24",
    "computer-use-2025-11-24",
    "context-management-2025-06-27",
    "fine-grained-tool-streaming-2025-05-14",
    "interleaved-thinking-2025-05-14",
    "model-context-window-exceeded-2025-08-26",
    "output-128k-2025-02-19",
    "structured-outputs-2025-11-13",
    "task-budgets-2026-03-13",
    "thinking-display-updates-2026-08-18",
    "thinking-token-count-2026-05-13",
};

static bool is_asked(const char *beta, const char *asked)
{
    for (size_t length = 0; *asked; asked += length + (asked[length] == ',')) {
        length = strcspn(asked, ",");
        if (span_equal(span_trim((struct span){ asked, length }), span_of(beta)))
            return true;
    }
    return false;
}

char *allowed_betas(const char *asked)
{
    struct buffer header = { 0 };
    for (size_t i = 0; i < COUNT_OF(harmless_betas); i++)
        if (is_asked(harmless_betas[i], asked))
            buffer_printf(&header, "%s%s", header.length > 0 ? "," : "anthropic-beta: ", harmless_betas[i]);
    return header.data;
}
