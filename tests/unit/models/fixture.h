/* One model, one mock and one conversation, for tests that run once for each protocol. */
#pragma once

#include "harness/models/model.h"
#include "tests/mock_api/mock.h"
#include "tests/support/test.h"

#include <string.h>

static const struct tool_spec tools[] = {
    { "bash", "Runs a command.", "{\"type\":\"object\",\"properties\":{\"command\":{\"type\":\"string\"}}}" },
    { "submit", "Ends the task.", "{\"type\":\"object\",\"properties\":{\"answer\":{\"type\":\"string\"}}}" },
};
static const struct conversation_spec spec = { "You work alone.", tools, .tool_count = COUNT_OF(tools) };

static const char *provider;
static bool is_unstreamed;
static struct mock *mock;
static struct model *model;
static struct conversation *conversation;
static struct reply reply;
static struct error err;

/* Whatever the machine's environment holds, no test may reach a real API or use a real key. */
static inline int prepare(void **state)
{
    (void)state;
    unsetenv("OPENAI_BASE_URL");
    unsetenv("ANTHROPIC_BASE_URL");
    unsetenv("GOOGLE_GEMINI_BASE_URL");
    unsetenv("GEMINI_API_KEY");
    return setenv("OPENAI_API_KEY", MOCK_KEY, 1) | setenv("ANTHROPIC_API_KEY", MOCK_KEY, 1) |
           setenv("GOOGLE_API_KEY", MOCK_KEY, 1);
}

static inline int finish(void **state)
{
    (void)state;
    reply_drop(&reply);
    conversation_free(MOVE(conversation));
    model_free(MOVE(model));
    mock_stop(MOVE(mock));
    return 0;
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, prepare, finish)
#define FOR_BOTH_PROTOCOLS(tests)                                                            \
    ((provider = "openai-chat", cmocka_run_group_tests_name(provider, tests, NULL, NULL)) || \
     (provider = "anthropic", cmocka_run_group_tests_name(provider, tests, NULL, NULL)))

/* Runs the tests for each of the four protocols, streamed and not. */
#define FOR_EVERY_PROTOCOL(tests) for_every_protocol(tests, COUNT_OF(tests))

static inline int for_every_protocol(const struct CMUnitTest *tests, size_t count)
{
    static const char *const providers[] = { "openai", "openai-chat", "anthropic", "google" };
    int failed = 0;
    for (size_t i = 0; i < 2 * COUNT_OF(providers); i++) {
        provider = providers[i / 2];
        is_unstreamed = i % 2;
        const char *group = test_format("%s, %s", provider, is_unstreamed ? "unstreamed" : "streamed");
        print_message("%s\n", group);
        failed += _cmocka_run_group_tests(group, tests, count, NULL, NULL);
    }
    return failed > 0;
}

static inline bool is_gemini(void)
{
    return text_equal(provider, "google");
}

static inline bool is_responses(void)
{
    return text_equal(provider, "openai");
}

static inline bool is_anthropic(void)
{
    return text_equal(provider, "anthropic");
}

static inline void restart(void)
{
    conversation_free(conversation);
    conversation = conversation_start(model, &spec);
    conversation_add_user(conversation, span_of("Count the errors."));
}

static inline void connect_to(const char *url, const char *name, const char *setting)
{
    const struct model_options options = { url, &setting, .setting_count = setting != NULL,
                                           .unstreamed = is_unstreamed };
    assert_ok(model_open(test_format("%s/%s", provider, name), &options, &model, &err));
    restart();
}

/* Ends what came before, and starts a conversation with a mock that plays these steps. */
#define BEGIN(...) (finish(NULL), mock = MOCK_START(__VA_ARGS__), connect_to(mock_url(mock), "tiny", NULL))

static inline int try_until(int64_t deadline)
{
    reply_drop(&reply);
    return conversation_next(conversation, deadline, &reply, &err);
}

/* Gets the next reply. The request must be one that the API accepts. */
static inline void ask(void)
{
    assert_ok(try_until(0));
    assert_string_equal(mock_last_rejection(mock), "");
}

static inline void answer(size_t index, const char *text)
{
    assert_in_range(index + 1, 1, reply.call_count);
    conversation_add_result(conversation, &reply.calls[index], &(struct tool_result){ .text = span_of(text) });
}

static inline const char *last_request(void)
{
    return mock_request(mock, mock_request_count(mock) - 1);
}
