/* HTTP, its caps, and clients that leave or try again. */
#include "base/clock.h"
#include "tests/unit/gateway/fixture.h"

#define STREAMED HELLO ",'stream':true"

static const char *get(const char *path)
{
    return hear(send_on(dial(), "GET", path, ""));
}

TEST(paths_may_have_the_version_or_not_and_a_query)
{
    BEGIN("anthropic", { .text = "Hello." });
    static const char *const paths[] = { "/messages", "/v1/messages?beta=true", "/v1/v1/messages", "/v1//messages/" };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_has(converse(paths[i], "{" HELLO "}"), "'text':'Hello.'");
    assert_int_equal(metered, COUNT_OF(paths));
    assert_lacks(mock_request_head(mock, 1), "beta=true");
}

TEST(what_needs_no_model_is_answered_without_the_owner)
{
    BEGIN("openai", { .text = "Hello." });
    assert_has(get("/v1/models"), "{'object':'list','data':[{'id':'tiny','object':'model'");
    assert_has(get("/models/openai%2Ftiny"), "{'id':'tiny'");
    assert_contains(get("/v1/models/huge"), " 404 ");
    assert_contains(get(CHAT), " 405 ");
    const char *unknown = hear(post("/v1/embeddings", "{}"));
    assert_contains(unknown, " 404 ");
    assert_has(unknown, "{'error':{'message':'This server has only POST /v1/chat/completions");
    assert_has(hear(post(MESSAGES "/count_tokens?beta=true", repeated(' ', 400))), "{'input_tokens':100}");
    assert_has(hear(post(RESPONSES "/input_tokens", "{  }")), "{'object':'response.input_tokens','input_tokens':1}");
    more_headers = "anthropic-version: 2023-06-01\r\n";
    assert_has(get("/v1/models"), "'has_more':false");
    assert_has(get("/v1/files"), "'type':'not_found_error'");
    assert_null(gateway_take(gateway));
    assert_int_equal(mock_request_count(mock), 0);
}

TEST(a_stream_is_kept_alive_and_a_late_error_is_one_of_its_events)
{
    limits.keep_alive_ms = 5;
    BEGIN("anthropic", { .text = "Hello." });
    int client = post(MESSAGES, "{" STREAMED "}");
    assert_contains(hear_until(client, "event: ping"), "text/event-stream"); /* even in line */
    take_admitted();
    hear_until(client, "event: ping");
    ask();
    assert_true(exchange_deliver(exchange));
    assert_contains(hear(client), "event: message_stop");

    client = post(MESSAGES, "{" STREAMED "}");
    take_admitted();
    hear_until(client, "event: ping");
    exchange_free(MOVE(exchange));
    assert_has(hear(client), "event: error\ndata: {'type':'error','error':{'type':'permission_error'");
}

TEST(only_the_request_itself_asks_for_a_stream)
{
    BEGIN("openai-chat", { .text = "Hello." });
    assert_contains(converse(CHAT, "{'stream' :\n true," HELLO ",'user':'stream'}"), "data: [DONE]");
    assert_lacks(converse(CHAT, "{'stream':true,'stream':false," HELLO ",'metadata':{'stream':true}}"), "data: ");
}

TEST(an_early_error_has_its_status_and_is_final)
{
    BEGIN("openai-chat", { .text = "Hello." });
    int client = post(CHAT, "{" STREAMED "}");
    take_admitted();
    exchange_free(MOVE(exchange));
    const char *response = hear(client);
    assert_contains(response, " 403 ");
    assert_contains(response, "x-should-retry: false");
    assert_contains(response, "application/json");
}

TEST(a_reply_that_was_not_waited_for_goes_to_the_retry)
{
    BEGIN("openai-chat", { .text = "Paid for once." });
    int client = post(CHAT, "{" STREAMED "}");
    take_admitted();
    ask();
    close(client);
    assert_false(exchange_deliver(exchange));

    client = post(CHAT, "{" HELLO "}");
    assert_null(take());
    assert_has(hear(client), "'content':'Paid for once.'");
    more_headers = "X-Stainless-Retry-Count: 2\r\n"; /* that one crossed the client's timeout */
    client = post(CHAT, "{" HELLO "}");
    assert_null(take());
    assert_has(hear(client), "'content':'Paid for once.'");
    assert_int_equal(mock_request_count(mock), 1);

    converse(CHAT, "{" HELLO ",'seed':1}");
    more_headers = "X-Stainless-Retry-Count: 0\r\n"; /* and this is a second sample */
    converse(CHAT, "{" HELLO ",'seed':1}");
    assert_int_equal(metered, 3);
}

TEST(a_request_that_was_abandoned_in_line_is_not_sent_but_its_refusal_is_told)
{
    BEGIN("openai-chat", { .text = "Hello." });
    int client = post(CHAT, "{" HELLO "}");
    await(gateway_fd(gateway));
    close(client);
    assert_null(take());
    client = post(CHAT, "{" HELLO ",'web_search_options':{}}");
    await(gateway_fd(gateway));
    close(client);
    assert_non_null(take());
    assert_contains(refusal(), "web_search_options");

    const struct news *news = NULL;
    converse(CHAT, "{" HELLO "}");
    assert_int_equal(exchange_news(exchange, &news), 1);
}

TEST(a_body_may_not_be_large_or_compressed)
{
    limits.body_bytes = 100000;
    BEGIN("anthropic", { .text = "Hello." });
    int client = post(MESSAGES, test_format("{" HELLO "}%s", repeated(' ', limits.body_bytes)));
    assert_non_null(take());
    assert_has(hear(client), "'type':'request_too_large'");
    converse(MESSAGES, test_format("{" HELLO "}%s", repeated(' ', limits.body_bytes - strlen("{" HELLO "}"))));
    more_headers = "Content-Encoding: gzip\r\n";
    client = post(MESSAGES, "{" HELLO "}");
    assert_non_null(take());
    assert_contains(hear(client), " 415 ");
}

static void expect_room_for_one(void)
{
    BEGIN("openai-chat", { .text = "Hello." });
    int first = post(CHAT, "{" HELLO "}");
    await(gateway_fd(gateway));
    const char *response = hear(post(CHAT, "{" HELLO "}"));
    assert_contains(response, " 429 ");
    assert_lacks(response, "x-should-retry: false");
    take_admitted();
    exchange_free(MOVE(exchange));
    assert_contains(hear(first), " 403 ");
    converse(CHAT, "{" HELLO "}");
}

TEST(the_line_is_capped_in_requests_and_in_bytes)
{
    limits.waiting_requests = 1;
    expect_room_for_one();
    limits = usual_server_limits;
    limits.held_bytes = strlen("{" HELLO "}") + 1;
    expect_room_for_one();
}

TEST(connections_are_capped_and_only_idle_ones_time_out)
{
    limits.connections = 2;
    limits.idle_seconds = 1;
    BEGIN("openai-chat", { .text = test_format("%sHello.", repeated(' ', 500000)) }); /* more than one write */
    int waiting = post(CHAT, "{" HELLO "}");
    take_admitted();
    int idle = dial();
    assert_int_equal(write(idle, "GET /models HTTP/1.1\r\n\r\n", 24), 24);
    hear_until(idle, "}]}");
    int third = dial();
    send(third, "GET /models HTTP/1.1\r\n\r\n", 24, MSG_NOSIGNAL);
    assert_string_equal(hear(third), "");
    assert_string_equal(hear(idle), "");
    clock_sleep_ms(200); /* so that the one that waits is well past that time too */
    ask();
    assert_true(exchange_deliver(exchange));
    assert_contains(hear(waiting), "Hello.");
}

TEST(closing_ends_every_connection)
{
    limits.keep_alive_ms = PATIENCE_MS * 10;
    BEGIN("openai-chat", { .text = "Hello." });
    int idle = dial(), waiting = post(CHAT, "{" HELLO "}");
    await(gateway_fd(gateway));
    gateway_close(MOVE(gateway));
    assert_string_equal(hear(idle), "");
    assert_string_equal(hear(waiting), "");
}

TEST(a_scripted_model_has_no_gateway)
{
    assert_ok(model_open("scripted/noop", NULL, &model, &err));
    assert_int_equal(gateway_open(model, &gateway, &err), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(paths_may_have_the_version_or_not_and_a_query),
        CASE(what_needs_no_model_is_answered_without_the_owner),
        CASE(a_stream_is_kept_alive_and_a_late_error_is_one_of_its_events),
        CASE(only_the_request_itself_asks_for_a_stream),
        CASE(an_early_error_has_its_status_and_is_final),
        CASE(a_reply_that_was_not_waited_for_goes_to_the_retry),
        CASE(a_request_that_was_abandoned_in_line_is_not_sent_but_its_refusal_is_told),
        CASE(a_body_may_not_be_large_or_compressed),
        CASE(the_line_is_capped_in_requests_and_in_bytes),
        CASE(connections_are_capped_and_only_idle_ones_time_out),
        CASE(closing_ends_every_connection),
        CASE(a_scripted_model_has_no_gateway),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
