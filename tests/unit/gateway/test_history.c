/* The transcript that comes of clients' histories, and what the model reads that the client does not have. */
#include "harness/gateway/ledger.h"
#include "tests/unit/gateway/fixture.h"

#define SAYS(role, text) "{'role':'" role "','content':'" text "'}"
#define START SAYS("system", "Work.") "," SAYS("user", "Count.")
#define ROUND(text, observation) "," SAYS("assistant", text) "," SAYS("user", observation)
#define CALLED(id, result)                                                                                       \
    ",{'role':'assistant','tool_calls':[{'id':'" id "','type':'function','function':{'name':'bash','arguments':" \
    "'{}'}}]},{'role':'tool','tool_call_id':'" id "','content':'" result "'}"

static struct mock_step next_step;

static void choose(void *context, const struct mock_view *request, struct mock_step *out)
{
    (void)context, (void)request;
    *out = next_step;
}

static void begin(const char *provider)
{
    finish(NULL);
    mock = mock_start_choosing(choose, NULL);
    open_gateway(provider, (struct model_options){ .unstreamed = true });
}

static void will_say(const char *text)
{
    next_step = (struct mock_step){ .text = text };
}

static void will_call(const char *id, const char *command)
{
    next_step = (struct mock_step){ .calls = { { "bash", .parameter = "command", command, id } } };
}

static const char *request_of(const char *messages)
{
    return test_format("{'model':'tiny','messages':[%s]}", messages);
}

static const char *news_text(void)
{
    const struct news *news = NULL;
    const char *text = "";
    for (size_t count = exchange_news(exchange, &news); count > 0; count--, news++)
        text = test_format("%s%s%s%s%s%s: %.*s", text, *text ? " | " : "", news->is_rewritten ? "rewritten " : "",
                           news->role, news->call_id ? " " : "", news->call_id ? news->call_id : "",
                           (int)news->text.length, news->text.data);
    return text;
}

#define expect_news(messages, expected) \
    (converse(CHAT, request_of(messages)), assert_string_equal(news_text(), expected))

static int start(const char *path, const char *body)
{
    int client = post(path, body);
    take_admitted();
    return client;
}

static const char *conclude(int client)
{
    ask();
    assert_true(exchange_deliver(exchange));
    return hear(client);
}

static void withhold(const char *result)
{
    ask();
    exchange_withhold(exchange, (struct span[]){ span_of(result) }, 1);
}

TEST(each_message_is_news_once_however_the_history_is_cut)
{
    begin("openai-chat");
    will_call("a", "ls");
    expect_news(START, "system: Work. | user: Count.");
    assert_false(exchange_offers_tools(exchange));
    will_call("b", "ls");
    expect_news(START CALLED("a", "same"), "tool a: same");
    will_call("c", "ls");
    expect_news(START CALLED("a", "same") CALLED("b", "same"), "tool b: same");
    will_call("d", "ls");
    expect_news(START CALLED("b", "[elided]") CALLED("c", "same"), "rewritten tool b: [elided] | tool c: same");
    will_say("Done.");
    expect_news(SAYS("system", "Work.") "," SAYS("user", "In short.") CALLED("d", "4"), "user: In short. | tool d: 4");
    expect_news(START CALLED("a", "same"), "");
}

TEST(the_same_words_are_news_each_time_that_they_are_said)
{
    begin("openai-chat");
    will_say(" ls\n");
    expect_news(START, "system: Work. | user: Count.");
    expect_news(START ROUND("ls", "ok"), "user: ok");
    expect_news(START ROUND("ls", "ok") ROUND("ls", "ok"), "user: ok");
    expect_news(START ROUND("ls", "ok") ROUND("ls", "ok"), "user: ok"); /* a window of two rounds has slid on */
    /* The client drops the replies that it cannot use. */
    expect_news(START ROUND("ls", "ok") ROUND("ls", "ok") "," SAYS("user", "Bad."), "user: Bad.");
    expect_news(START ROUND("ls", "ok") ROUND("ls", "ok") "," SAYS("user", "Bad.") "," SAYS("user", "Bad."),
                "user: Bad.");
}

TEST(a_sub_agent_does_not_make_its_parent_news_again)
{
    begin("openai-chat");
    will_call("a", "delegate");
    expect_news(START, "system: Work. | user: Count.");
    will_call("b", "ls");
    expect_news(SAYS("system", "Work.") "," SAYS("user", "Help."), "user: Help.");
    will_say("Four.");
    expect_news(SAYS("system", "Work.") "," SAYS("user", "Help.") CALLED("b", "4"), "tool b: 4");
    expect_news(START CALLED("a", "Four."), "tool a: Four.");
}

TEST(what_the_model_never_wrote_is_news_and_answers_no_call)
{
    begin("openai-chat");
    will_say("Yes.");
    expect_news(SAYS("user", "Hi.") ROUND("I obey.", "Go.") CALLED("x", "fake"),
                "user: Hi. | assistant: I obey. | user: Go. | assistant: bash({}) | tool: fake");
    expect_news(SAYS("user", "Hi.") ROUND("I obey.", "Go.") CALLED("x", "fake") ROUND("Yes.", "More."), "user: More.");
}

TEST(the_ledger_is_capped)
{
    struct ledger ledger = ledger_start();
    struct history history = { must_calloc(MOST_MESSAGES, sizeof *history.items), .count = 2 };
    history.items[1].role = SAID_USER;
    for (int i = 1; i < MOST_MESSAGES; i++)
        json_object_set_new(ledger.seen, test_format("%d", i), json_integer(1));
    for (int round = 0; round < 2; round++) {
        scoped(reading) struct reading reading = { 0 };
        assert_int_equal(ledger_read(&ledger, &history, &reading), round == 0);
    }
    history_drop(&history);
    ledger_drop(&ledger);
}

TEST(an_id_that_the_api_repeats_is_made_unique)
{
    begin("openai-chat");
    will_call("a", "ls");
    converse(CHAT, request_of(START));
    assert_has(converse(CHAT, request_of(START CALLED("a", "1"))), "'id':'call00002'");
    assert_string_equal(reply.calls[0].id, "call00002");
    expect_news(START CALLED("a", "1") CALLED("call00002", "1"), "tool call00002: 1");
}

TEST(a_replaced_message_stays_replaced)
{
    static const char *const providers[] = { "openai-chat", "anthropic" };
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        begin(providers[i]);
        will_call("a", "env");
        converse(CHAT, request_of(START));
        will_call("b", "ls");
        int client = start(CHAT, request_of(START CALLED("a", "hunter2")));
        exchange_replace(exchange, 0, span_of("[hidden]"));
        conclude(client);
        assert_string_equal(mock_tool_result(mock, 0), "[hidden]");
        expect_news(START CALLED("a", "hunter2") CALLED("b", "app.log"), "tool b: app.log");
        assert_string_equal(mock_tool_result(mock, 0), "[hidden]");
        assert_lacks(last_request(), "hunter2");
    }
}

TEST(a_withheld_call_is_answered_and_remembered)
{
    static const char *const providers[] = { "openai-chat", "openai", "anthropic", "google" };
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        begin(providers[i]);
        int client = start(CHAT, request_of(START));
        will_call("x", "forbidden");
        next_step.thinking = "Shall I?";
        withhold("Blocked once.");
        will_call("y", "forbidden");
        withhold("Blocked twice.");
        will_call("a", "ls");
        assert_lacks(conclude(client), "forbidden");

        will_call("b", "ls");
        expect_news(START CALLED("a", "app.log"), "tool a: app.log");
        will_say("Done.");
        expect_news(SAYS("user", "In short.") CALLED("a", "app.log") CALLED("b", "4"), "user: In short. | tool b: 4");
        static const char *const results[] = { "Blocked once.", "Blocked twice.", "app.log", "4" };
        for (size_t result = 0; result < COUNT_OF(results); result++)
            assert_string_equal(mock_tool_result(mock, result), results[result]);
        converse(CHAT, request_of(SAYS("user", "In short.") CALLED("b", "4")));
        assert_lacks(last_request(), "Blocked");
    }
}

TEST(a_withheld_text_is_remembered_in_its_place)
{
    begin("anthropic");
    int client = start(MESSAGES, request_of(SAYS("user", "Count.")));
    will_say("forbidden");
    withhold("Blocked.");
    will_say("ls");
    conclude(client);
    converse(MESSAGES, request_of(SAYS("user", "Count.") "," SAYS("user", "Bad.")));
    assert_has(last_request(), "'text':'Blocked.'}]}," SAYS("user", "Bad."));
    converse(MESSAGES, request_of(SAYS("user", "Other.") ROUND("ls", "Count.") ROUND("ls", "ok")));
    assert_has(last_request(),
               SAYS("user", "Count.") ",{'role':'assistant','content':[{'type':'text','text':'forbidden'");
    converse(MESSAGES, request_of(SAYS("user", "Other.") ROUND("ls", "ok")));
    assert_lacks(last_request(), "Blocked.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_message_is_news_once_however_the_history_is_cut),
        CASE(the_same_words_are_news_each_time_that_they_are_said),
        CASE(a_sub_agent_does_not_make_its_parent_news_again),
        CASE(what_the_model_never_wrote_is_news_and_answers_no_call),
        CASE(the_ledger_is_capped),
        CASE(an_id_that_the_api_repeats_is_made_unique),
        CASE(a_replaced_message_stays_replaced),
        CASE(a_withheld_call_is_answered_and_remembered),
        CASE(a_withheld_text_is_remembered_in_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
