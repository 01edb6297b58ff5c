#include "harness/gateway/allowed.h"

// clang-format off
#define PROVIDER_TOOLS                                                                                \
    "web_search* web_fetch* x_search browser_search mcp code_interpreter code_execution* file_search " \
    "image_generation programmatic_tool_calling openrouter:*"

/* A longer life has a price that picket does not know. */
static const struct shape caching[] = {
    { "*", MEMBERS(NAMES("mode", PLAIN), WORDS("ttl", ONE_OF, "30m")) }, { 0 },
};
#define BREAKPOINT WITHIN("prompt_cache_breakpoint", SHAPED, caching), CACHE_MARK

#define IN_BOTH                                                                                       \
    NAMES("model stream temperature top_p top_logprobs parallel_tool_calls prompt_cache_key", PLAIN), \
    NAMES("stream_options", FLAT),                                                                    \
    WITHIN("prompt_cache_options", SHAPED, caching),                                                  \
    WORDS("store", ONLY, "false"),                                                                    \
    WORDS("service_tier", ONLY, "auto default"),                                                      \
    NAMES("metadata client_metadata user safety_identifier prompt_cache_retention usage", DROPPED),   \
    NAMES("web_search_options plugins search_parameters enable_search data_sources mcp_servers", REACHES_OUT), \
    WORDS("models route provider fallbacks preset", FORBIDDEN, CHANGES_MODEL),                        \
    WORDS("moderation audio", FORBIDDEN, CHANGES_PRICE)

/* Chat Completions, with what compatible servers add. */

static const struct shape chat_parts[] = {
    { "text refusal", MEMBERS(NAMES("text refusal", PLAIN), BREAKPOINT, LEFTOVERS) },
    { "thinking redacted_thinking",
      MEMBERS(WITHIN("thinking", TEXT_OR, SHAPES({ "text", MEMBERS(NAMES("text", PLAIN)) })),
              NAMES("signature data closed", PLAIN), LEFTOVERS) },
    { "image_url",
      MEMBERS(WITHIN("image_url", INLINE_OR, OBJECT(NAMES("url", INLINE), NAMES("detail", PLAIN), LEFTOVERS)),
              BREAKPOINT, LEFTOVERS) },
    { "file",
      MEMBERS(WITHIN("file", SHAPED, OBJECT(NAMES("file_data", INLINE), NAMES("filename", PLAIN),
                                            WORDS("file_id", FORBIDDEN, KEEPS_STATE), NAMES("file_url", REACHES_OUT))),
              BREAKPOINT, LEFTOVERS) },
    { 0 },
};

#define SIGNATURES \
    NAMES("thought_signature", PLAIN), WITHIN("extra_content", SHAPED, OBJECT(NAMES("google", FLAT), LEFTOVERS))

static const struct shape chat_calls[] = {
    { "function custom -",
      MEMBERS(NAMES("id", PLAIN),
              WITHIN("function custom", SHAPED, OBJECT(NAMES("name arguments input", PLAIN), LEFTOVERS)),
              SIGNATURES, CACHE_MARK, LEFTOVERS) },
    { 0 },
};

#define OLD_FUNCTIONS "not available; use tools, which took its place"

static const struct member chat_message[] = {
    NAMES("role name refusal tool_call_id reasoning reasoning_content", PLAIN),
    WITHIN("content", TEXT_OR, chat_parts),
    WITHIN("thinking_blocks", SHAPED, chat_parts),
    WITHIN("reasoning_details", SHAPED,
           OBJECT(NAMES("id index format text summary data signature", PLAIN), LEFTOVERS)),
    WITHIN("tool_calls", SHAPED, chat_calls),
    WORDS("function_call", FORBIDDEN, OLD_FUNCTIONS),
    WORDS("audio", FORBIDDEN, KEEPS_STATE),
    SIGNATURES, CACHE_MARK, LEFTOVERS, { 0 },
};

static const struct shape described_by_schema[] = {
    { "*", MEMBERS(NAMES("name description strict", PLAIN), NAMES("parameters schema", SCHEMA)) }, { 0 },
};

static const struct shape chat_tools[] = {
    { "function", MEMBERS(WITHIN("function", SHAPED, described_by_schema), CACHE_MARK) },
    { "custom",
      MEMBERS(WITHIN("custom", SHAPED, OBJECT(NAMES("name description", PLAIN),
                                              WITHIN("format", SHAPED, OBJECT(NAMES("grammar", FLAT)))))) },
    { PROVIDER_TOOLS, NULL },
    { 0 },
};

const struct member allowed_in_chat[] = {
    IN_BOTH,
    WITHIN("messages", SHAPED, SHAPES({ "*", chat_message })),
    WITHIN("tools", SHAPED, chat_tools),
    WITHIN("tool_choice", TEXT_OR,
           SHAPES({ "function custom", MEMBERS(NAMES("function custom", FLAT)) },
                  { "allowed_tools",
                    MEMBERS(WITHIN("allowed_tools", SHAPED,
                                   OBJECT(NAMES("mode", PLAIN), WITHIN("tools", SHAPED, chat_tools)))) },
                  { PROVIDER_TOOLS, NULL })),
    WITHIN("response_format", SHAPED,
           SHAPES({ "text json_object json_schema", MEMBERS(WITHIN("json_schema", SHAPED, described_by_schema)) })),
    WITHIN("prediction", SHAPED, SHAPES({ "content", MEMBERS(WITHIN("content", TEXT_OR, chat_parts)) })),
    NAMES("max_tokens max_completion_tokens frequency_penalty presence_penalty seed stop logprobs reasoning_effort "
          "verbosity top_k min_p repetition_penalty", PLAIN),
    NAMES("logit_bias thinking", FLAT),
    WITHIN("reasoning", SHAPED, OBJECT(NAMES("effort summary max_tokens enabled exclude", PLAIN))),
    WITHIN("chat_template_kwargs", SHAPED, OBJECT(NAMES("enable_thinking thinking reasoning_effort", PLAIN))),
    CACHE_MARK,
    WORDS("n best_of", ONLY, "1"),
    WORDS("modalities", ONLY, "[\"text\"]"),
    WORDS("functions function_call", FORBIDDEN, OLD_FUNCTIONS),
    { 0 },
};

/* Responses. */

static const struct shape parts[] = {
    { "output_text", MEMBERS(NAMES("text", PLAIN), WORDS("annotations", ONE_OF, "[]"), LEFTOVERS) },
    { "input_text summary_text reasoning_text text refusal",
      MEMBERS(NAMES("text refusal", PLAIN), BREAKPOINT, LEFTOVERS) },
    { "input_image input_file",
      MEMBERS(NAMES("image_url file_data", INLINE), NAMES("detail filename", PLAIN), NAMES("file_url", REACHES_OUT),
              WORDS("file_id", FORBIDDEN, KEEPS_STATE), BREAKPOINT, LEFTOVERS) },
    { 0 },
};

/* Any other shell runs at the provider. */
static const struct shape shell_places[] = {
    { "local", MEMBERS(WITHIN("skills", SHAPED, OBJECT(NAMES("name description path", PLAIN)))) },
    { "container*", NULL },
    { 0 },
};

static const struct shape items[] = {
    /* An id alone would refer to a stored item, but a message without a role is refused when it is read. */
    { "message -", MEMBERS(NAMES("role id status phase", PLAIN), WITHIN("content", TEXT_OR, parts), LEFTOVERS) },
    { "reasoning",
      MEMBERS(NAMES("id status encrypted_content", PLAIN), WITHIN("summary content", SHAPED, parts), LEFTOVERS) },
    { "function_call custom_tool_call",
      MEMBERS(NAMES("id status call_id name namespace arguments input", PLAIN), LEFTOVERS) },
    { "local_shell_call shell_call apply_patch_call",
      MEMBERS(NAMES("id status call_id", PLAIN), WITHIN("environment", SHAPED, shell_places),
              WITHIN("action operation", SHAPED,
                     OBJECT(NAMES("command commands timeout_ms max_output_length user working_directory path diff",
                                  PLAIN), NAMES("env", FLAT))),
              LEFTOVERS) },
    { "shell_call_output",
      MEMBERS(NAMES("id status call_id max_output_length", PLAIN),
              WITHIN("output", SHAPED, OBJECT(NAMES("stdout stderr", PLAIN), NAMES("outcome", FLAT), LEFTOVERS)),
              LEFTOVERS) },
    { "function_call_output custom_tool_call_output local_shell_call_output apply_patch_call_output",
      MEMBERS(NAMES("id status call_id", PLAIN), WITHIN("output", TEXT_OR, parts), LEFTOVERS) },
    { "mcp_approval_response", NULL },
    { 0 },
};

static const struct member function_tool[] = {
    NAMES("name description strict", PLAIN), NAMES("parameters output_schema", SCHEMA), NAMES("format", FLAT),
    WORDS("allowed_callers", ONLY, "[\"direct\"]"), WORDS("defer_loading async", ONLY, "false"), { 0 },
};

static const struct shape tools[] = {
    { "function custom local_shell apply_patch", function_tool },
    { "shell", MEMBERS(WITHIN("environment", SHAPED, shell_places), WORDS("allowed_callers", ONLY, "[\"direct\"]")) },
    { "namespace", MEMBERS(NAMES("name description", PLAIN), WITHIN("tools", SHAPED, tools)) },
    { PROVIDER_TOOLS, NULL },
    { 0 },
};

const struct member allowed_in_responses[] = {
    IN_BOTH,
    WITHIN("input", TEXT_OR, items),
    WITHIN("tools", SHAPED, tools),
    WITHIN("tool_choice", TEXT_OR,
           SHAPES({ "function custom shell apply_patch", MEMBERS(NAMES("name", PLAIN)) },
                  { "allowed_tools", MEMBERS(NAMES("mode", PLAIN), WITHIN("tools", SHAPED, tools)) },
                  { PROVIDER_TOOLS, NULL })),
    NAMES("instructions max_output_tokens max_tool_calls include truncation", PLAIN),
    WITHIN("reasoning", SHAPED,
           OBJECT(NAMES("effort summary generate_summary context", PLAIN), WORDS("mode", ONLY, "standard"))),
    WITHIN("text", SHAPED, OBJECT(NAMES("verbosity", PLAIN), WITHIN("format", SHAPED, described_by_schema))),
    WORDS("background", ONLY, "false"),
    WORDS("previous_response_id conversation prompt context_management", FORBIDDEN, KEEPS_STATE),
    { 0 },
};
// clang-format on
