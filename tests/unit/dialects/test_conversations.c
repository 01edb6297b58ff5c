/* A client of each dialect talks to the strict mock of each API, echoing no more than text and calls. */
#include "harness/models/endpoint.h"
#include "tests/mock_api/mock.h"
#include "tests/unit/dialects/fixture.h"

static const struct dialect *dialect;
static const struct vendor *vendor;
static struct mock *mock;
static struct endpoint *endpoint;
static struct translator *translator;
static json_t *request, *used_ids, *response;

static int hang_up(void **state)
{
    translator_free(MOVE(translator));
    endpoint_free(MOVE(endpoint));
    mock_stop(MOVE(mock));
    return forget(state);
}

static json_t *list(void)
{
    return json_object_get(request, dialect_protocol(dialect)->history_member);
}

static void say(const char *role, const char *text)
{
    json_array_append_new(list(), json_pack("{ss ss}", "role", role, "content", text));
}

static void begin(struct mock *started)
{
    hang_up(NULL);
    mock = started;
    assert_ok(endpoint_open(vendor, "tiny", &(struct model_options){ .base_url = mock_url(mock) }, &endpoint, &err));
    translator = translator_new(vendor->protocol, endpoint_opening(endpoint));
    used_ids = keep(json_object());
    request = parsed(dialect == &chat_dialect ? "{'messages':[{'role':'system','content':'Work.'}],'max_tokens':99,"
                                                "'tools':[{'type':'function','function':{'name':'bash'}}]}"
                     : dialect == &responses_dialect
                         ? "{'instructions':'Work.','input':[],'tools':[{'type':'function','name':'bash'}]}"
                         : "{'system':'Work.','messages':[],'max_tokens':99,'tools':[{'name':'bash'}]}");
    say("user", "Count the errors.");
}

/* Afterwards `reading` holds the reply, as the client's own protocol reads it from a stream. */
static void ask(void)
{
    json_t *translated = NULL;
    assert_ok(translate_request(translator, dialect, request, parsed("{}"), &translated, &err));
    scoped(buffer) struct buffer text = { 0 };
    json_write(&text, keep(translated));
    buffer_resize(&text, text.length - 1);
    struct answer answer;
    assert_ok(endpoint_ask(endpoint, &(struct question){ .request = &text }, &answer, &err));
    assert_string_equal(mock_last_rejection(mock), "");
    reply_check_calls(&answer.reply, used_ids, vendor->protocol->id_characters);
    response = keep(translate_reply(translator, dialect, request, answer.body, &answer.reply));
    reply_drop(&answer.reply);
    json_decref(answer.body);
    const char *stream = streamed(dialect, parsed("{'stream_options':{'include_usage':true}}"), response);
    assert_int_equal(read_pieces(dialect_protocol(dialect), 200, span_of(stream), SIZE_MAX, 0), READ_A_REPLY);
}

/* Adds some of the latest reply's calls, with `text`, and then their results from last to first. */
static void echo(const char *text, size_t first, size_t count)
{
    const struct protocol *protocol = dialect_protocol(dialect);
    const struct reply reply = { .text = { (char *)text, .length = strlen(text) },
                                 .calls = count > 0 ? reading.reply.calls + first : NULL,
                                 .call_count = count };
    protocol->add_given(list(), &reply);
    for (size_t i = count; i-- > 0;)
        protocol->add_result(list(), &(struct call_name){ reply.calls[i].id, "bash" },
                             json_sprintf("result %zu", first + i), false);
}

static const char *last_sent(void)
{
    return mock_request(mock, mock_request_count(mock) - 1);
}

#define LS MOCK_CALL("bash", "command", "ls")
#define ID MOCK_CALL("bash", "command", "id")

TEST(reasoning_goes_back_to_the_model_in_every_later_request)
{
    begin(MOCK_START({ "Looking.", "First thought.", .calls = { LS, ID } }, { .thinking = "Second.", .calls = { LS } },
                     { "Done.", .thinking = "Third." }, { "Done.", .thinking = "Fourth." }, { .text = "Bye." }));
    ask();
    assert_says("Looking.");
    assert_int_equal(reading.reply.call_count, 2);
    assert_json(reading.reply.calls[1].input, "{'command':'id'}");
    assert_contains(last_sent(), "Work.");
    echo("Looking.", 0, 2);
    ask();
    assert_string_equal(mock_tool_result(mock, 0), "result 0");
    assert_string_equal(mock_tool_result(mock, 1), "result 1");
    echo("", 0, 1);
    for (int i = 0; i < 2; i++) { /* the same words, with different reasoning */
        ask();
        assert_says("Done.");
        echo("Done.\n", 0, 0);
        say("user", "Are you sure?");
    }
    ask();
    assert_says("Bye.");

    json_object_set_new(json_array_get(list(), 0), "content", json_string("A shorter history."));
    ask();
    assert_says("Bye.");
}

TEST(a_reply_that_the_client_discarded_is_not_taken_for_the_one_it_kept)
{
    begin(MOCK_START({ "Yes.", .thinking = "First." }, { "Yes.", .thinking = "Second." }));
    ask();
    echo("Yes.", 0, 0);
    say("user", "Again?");
    ask();
    ask();
    assert_says("Yes.");
}

TEST(a_client_may_split_a_reply_or_change_its_words)
{
    const struct mock_step first = { "Looking.", "A thought.", .calls = { LS, ID } }, last = { .text = "Done." };
    begin(MOCK_START(first, last, { .text = "That was two turns." }));
    ask();
    echo("Looking.", 0, 1);
    echo("", 1, 1);
    ask();
    assert_says("Done.");
    assert_string_equal(mock_tool_result(mock, 1), "result 1");

    begin(MOCK_START(first, last));
    ask();
    echo("Other words.", 0, 1);
    ask();
    assert_says("Done.");
    assert_contains(last_sent(), "Other words.");
    assert_lacks(last_sent(), "Looking.");
    assert_null(mock_tool_result(mock, 1));

    begin(MOCK_START({ .thinking = "A thought.", .calls = { LS } }, last));
    ask();
    echo("Added words.", 0, 1);
    ask();
    assert_contains(last_sent(), "Added words.");
}

TEST(an_aside_keeps_its_reasoning_too)
{
    begin(MOCK_START({ "Looking.", "A thought.", .calls = { LS } }, { .thinking = "" }, { .text = "Done." }));
    for (int i = 0; i < 2; i++) {
        ask();
        const struct span blocked = span_of("Blocked.");
        json_array_extend(list(), keep(dialect_write_aside(dialect, response, &reading.reply, &blocked)));
    }
    ask();
    assert_says("Done.");
    assert_string_equal(mock_tool_result(mock, 0), "Blocked.");
}

TEST(turns_that_no_model_wrote_are_accepted)
{
    begin(MOCK_START({ .text = "Done." }));
    read_body(&openai_chat_protocol,
              parsed(test_format("{'choices':[{'message':{'tool_calls':[{'id':'an example.%s','function':{"
                                 "'name':'bash','arguments':'{}'}}]}}]}",
                                 repeated('x', 70))));
    echo("For example.", 0, 1);
    echo("", 0, 1);
    say("system", "Now you.");
    ask();
    assert_string_equal(mock_tool_result(mock, 1), "result 0");
    assert_contains(last_sent(), "Now you.");
}

TEST(usage_and_the_end_of_a_reply_carry_over)
{
    static const struct {
        enum mock_end sent;
        enum reply_end heard;
    } ends[] = { { MOCK_COMPLETE, REPLY_COMPLETE },
                 { MOCK_CUT_OFF, REPLY_CUT_OFF },
                 { MOCK_REFUSAL, REPLY_REFUSED },
                 { MOCK_FILTERED, REPLY_REFUSED } };
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        begin(MOCK_START({ "Words.", .end = ends[i].sent }));
        ask();
        assert_int_equal(reading.reply.end, ends[i].heard);
        const struct usage *usage = &reading.reply.usage;
        assert_int_equal(usage->input_tokens, MOCK_INPUT_TOKENS);
        assert_int_equal(usage->cache_read_tokens, MOCK_CACHE_READ_TOKENS);
        assert_int_equal(usage->cache_write_tokens, vendor->protocol == &gemini_protocol ? 0 : MOCK_CACHE_WRITE_TOKENS);
        assert_int_equal(usage->output_tokens, MOCK_OUTPUT_TOKENS);
        assert_int_equal(usage->reasoning_tokens, MOCK_REASONING_TOKENS);
        bool is_own_refusal = ends[i].sent == MOCK_REFUSAL && text_starts_with(vendor->name, "openai");
        if (dialect != &anthropic_dialect)
            assert_int_equal(strstr(written(response), "\"refusal\":\"Words.\"") != NULL, is_own_refusal);
    }
}

int main(void)
{
    static const char *const providers[] = { "openai-chat", "openai", "anthropic", "google" };
    static const char *const keys[] = { "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY" };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(reasoning_goes_back_to_the_model_in_every_later_request, hang_up),
        cmocka_unit_test_teardown(a_reply_that_the_client_discarded_is_not_taken_for_the_one_it_kept, hang_up),
        cmocka_unit_test_teardown(a_client_may_split_a_reply_or_change_its_words, hang_up),
        cmocka_unit_test_teardown(an_aside_keeps_its_reasoning_too, hang_up),
        cmocka_unit_test_teardown(turns_that_no_model_wrote_are_accepted, hang_up),
        cmocka_unit_test_teardown(usage_and_the_end_of_a_reply_carry_over, hang_up),
    };
    int failed = 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        failed |= setenv(keys[i], MOCK_KEY, 1);
    for (size_t i = 0; i < COUNT_OF(dialects) * COUNT_OF(providers); i++) {
        dialect = dialects[i / COUNT_OF(providers)];
        failed |= vendor_find(providers[i % COUNT_OF(providers)], &vendor, &err);
        if (vendor->protocol == dialect_protocol(dialect))
            continue;
        print_message("%s to %s\n", dialect_protocol(dialect)->path, vendor->name);
        failed |= cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failed != 0;
}
