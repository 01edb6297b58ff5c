/* A strict mock of OpenAI's Chat Completions and Anthropic's Messages, on 127.0.0.1 in the test's own process.
 *
 *     struct mock *mock = MOCK_START(MOCK_BASH("ls"), MOCK_SUBMIT("42"));
 *     ... run picket with MOCK_ENVIRONMENT and "--model", "anthropic/any", "--base-url", mock_url(mock) ...
 *     assert_int_equal(mock_rejection_count(mock), 0);
 *     assert_contains(mock_tool_result(mock, 0), "README");
 *     mock_stop(mock);
 *
 * A request that holds N assistant messages gets step N, so every conversation plays the script from its start. The
 * last step repeats. Strings are borrowed until mock_stop. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

#define MOCK_KEY "sk-mock-4f9Qx2LmZ7pRw8TbVd31"
#define MOCK_ENVIRONMENT "OPENAI_API_KEY=" MOCK_KEY, "ANTHROPIC_API_KEY=" MOCK_KEY
/* The one model that does not exist. Any other NAME is served as "NAME-mock". */
#define MOCK_UNKNOWN_MODEL "no-such-model"

/* A step's strings are sent byte for byte, valid UTF-8 or not. These two go out as \u0000 and \ud83d. */
#define MOCK_NUL "\xC0\x80"
#define MOCK_LONE_SURROGATE "\xED\xA0\xBD"

enum {
    MOCK_INPUT_TOKENS = 100, /* of each reply, cached ones included */
    MOCK_OUTPUT_TOKENS = 10,
    MOCK_MOST_CALLS = 4,
};

struct mock_call {
    const char *name;
    /* Raw bytes. Anthropic's `input` is JSON, so there they are sent in a string unless they are an object. */
    const char *arguments;
    const char *parameter, *value; /* or else one string argument */
    const char *id;                /* default: one that is unique in the conversation */
};

enum mock_end {
    MOCK_COMPLETE,
    MOCK_CUT_OFF,
    MOCK_REFUSAL,      /* OpenAI's `refusal`, which holds the text; Anthropic's stop reason */
    MOCK_FILTERED,     /* OpenAI's finish reason `content_filter`; Anthropic's stop reason */
    MOCK_BLOCKED,      /* a 400 from a policy filter */
    MOCK_CONTEXT_FULL, /* a 400 */
};

enum { MOCK_HANG_UP = -1 }; /* as a status: close the connection without a word */

/* Comes before the step's reply. */
struct mock_fault {
    int status;
    int times;           /* counted over all conversations; 0 means always */
    const char *body;    /* default: the API's error for that status */
    const char *headers; /* each line ends with "\r\n"; default: "retry-after-ms: 1" */
};

struct mock_step {
    const char *text;
    const char *thinking; /* it must come back unchanged */
    struct mock_call calls[MOCK_MOST_CALLS];
    enum mock_end end;
    bool without_usage;
    const char *raw_body; /* sent with status 200 in place of all the above */
    struct mock_fault fault;
    int delay_ms; /* before each response; it ends early if the client leaves */
};

// clang-format off
#define MOCK_CALL(tool, key, text) { .name = (tool), .parameter = (key), .value = (text) }
/* Whole steps. */
#define MOCK_BASH(command) { .calls = { MOCK_CALL("bash", "command", command) } }
#define MOCK_SUBMIT(answer) { .calls = { MOCK_CALL("submit", "answer", answer) } }
#define MOCK_GIVE_UP(reason) { .calls = { MOCK_CALL("give_up", "reason", reason) } }
// clang-format on

struct mock;

#define MOCK_START(...) \
    mock_start((const struct mock_step[]){ __VA_ARGS__ }, COUNT_OF(((const struct mock_step[]){ __VA_ARGS__ })))
/* Copies the steps. It ends the process if it cannot listen. */
NEVER_NULL struct mock *mock_start(const struct mock_step *steps, size_t count);
void mock_stop(struct mock *mock); /* accepts NULL */
/* Lets Chat Completions requests through without a key, as a local server does. */
void mock_allow_no_key(struct mock *mock);

/* "http://127.0.0.1:PORT/v1", a base URL for either protocol. */
const char *mock_url(const struct mock *mock);

/* Requests that the real API would have refused, and why the latest was ("" if none). Scripted faults do not count. */
size_t mock_rejection_count(struct mock *mock);
const char *mock_last_rejection(struct mock *mock);

size_t mock_connection_count(struct mock *mock);
size_t mock_request_count(struct mock *mock);
/* These last until mock_stop, and are NULL past the end. */
const char *mock_request(struct mock *mock, size_t index); /* a body, in order of arrival */
const char *mock_request_head(struct mock *mock, size_t index);
/* The text of a tool result in the latest request that was valid, counted from the conversation's start. */
const char *mock_tool_result(struct mock *mock, size_t index);
