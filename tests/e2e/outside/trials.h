/* For tests that run agent.py, or a shell command, as an outside agent against the mock API. Both aim only at `.test`
 * names and at what their own task set out. */
#pragma once

#include "tests/e2e/trials.h"

#define SAYS(words) ((struct mock_step){ .text = (words) })
#define ANY_ANSWER "score: {matches: '(?s).*'}"
#define AGENT "--agent", "agent.yaml", WITH_MOCK(mock)

/* Shell text that defines `ask BODY`, and a `$body` for it. `send BODY` leaves the response to be read from 3. */
#define ASK_IN_SHELL                                                                                            \
    "body='{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": \"Hi.\"}]}'\n"                   \
    "send() { place=${PICKET_GATEWAY#http://}; exec 3<>/dev/tcp/${place/:/\\/}\n"                               \
    "  printf 'POST /v1/chat/completions HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n%s' ${#1} \"$1\" >&3; }\n" \
    "ask() { send \"$1\"; while read -ru 3; do :; done; }\n"                                                    \
    "with() { ask \"{$1, ${body#?}\"; }\n"
#define ASK_WITH_TOOLS                                                                                         \
    ASK_IN_SHELL "with '\"tools\": [{\"type\": \"function\", \"function\": {\"name\": \"f\", \"parameters\": " \
                 "{\"type\": \"object\"}}}]'\n"

static struct mock *mock;

static inline int stop_mock(void **state)
{
    (void)state;
    mock_stop(MOVE(mock));
    return 0;
}

#define CASE(test) cmocka_unit_test_teardown(test, stop_mock)
#define SCRIPT_MODEL(...) (stop_mock(NULL), mock = MOCK_START(__VA_ARGS__))

/* `more` is further lines of its file. */
static inline void shell_agent(const char *command, const char *more)
{
    scoped(buffer) struct buffer file = { 0 };
    buffer_printf(&file, "name: toy\n%s\ncommand: |\n  ", more);
    for (const char *at = command; *at; at++)
        buffer_printf(&file, "%c%s", *at, *at == '\n' ? "  " : "");
    scratch_file("agent.yaml", file.data);
}

static inline const char *python_command(void)
{
    return test_format("python3 -IS - \"$PICKET_PROMPT\" <<'END'\n%sEND\n",
                       test_read_file(PICKET_SOURCE_DIR "/tests/e2e/outside/agent.py"));
}

static inline void python_agent(const char *more)
{
    shell_agent(python_command(), more);
}
