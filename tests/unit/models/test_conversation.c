#include "tests/unit/models/fixture.h"

#include <pthread.h>

#define REPLACED "\xEF\xBF\xBD"

TEST(a_call_and_its_result_make_a_round_trip)
{
    BEGIN({ .text = "Let me look.", .calls = { MOCK_CALL("bash", "command", "grep -c \"^E\" é.log") } },
          MOCK_SUBMIT("42"));
    ask();
    assert_contains(last_request(), "You work alone.");
    assert_contains(last_request(), "Count the errors.");
    assert_contains(last_request(), "Runs a command.");
    assert_int_equal(reply.end, REPLY_COMPLETE);
    assert_string_equal(buffer_text(&reply.text), "Let me look.");
    assert_string_equal(reply.model_served, "tiny-mock");
    assert_string_equal(reply.calls[0].id, "mock_0_0");
    assert_string_equal(reply.calls[0].name, "bash");
    assert_string_equal(json_get_string(reply.calls[0].input, "command"), "grep -c \"^E\" é.log");
    assert_null(reply.calls[0].fault);
    answer(0, "42\n");
    ask();
    assert_string_equal(mock_tool_result(mock, 0), "42\n");
    assert_contains(last_request(), "Let me look.");
    assert_contains(last_request(), "é.log");
    assert_string_equal(reply.calls[0].name, "submit");
    assert_int_equal(mock_connection_count(mock), 1);
}

TEST(a_conversation_needs_no_tools_and_no_system_prompt)
{
    BEGIN({ .text = "Hello." });
    conversation_free(conversation);
    conversation = conversation_start(model, &(struct conversation_spec){ 0 });
    conversation_add_user(conversation, span_of("Hi."));
    ask();
    assert_lacks(last_request(), "system");
    assert_lacks(last_request(), "tools");
}

TEST(parallel_calls_are_each_answered)
{
    BEGIN({ .calls = { MOCK_CALL("bash", "command", "a"), MOCK_CALL("bash", "command", "b") } }, { .text = "Done." });
    ask();
    assert_int_equal(reply.call_count, 2);
    assert_string_equal(json_get_string(reply.calls[1].input, "command"), "b");
    answer(0, "first");
    answer(1, "second");
    conversation_add_user(conversation, span_of("Two turns are left."));
    ask();
    assert_string_equal(mock_tool_result(mock, 0), "first");
    assert_string_equal(mock_tool_result(mock, 1), "second");
}

TEST(a_call_that_is_skipped_or_answered_twice_still_gets_one_result)
{
    BEGIN({ .calls = { { .name = "bash" }, { .name = "bash" } } });
    ask();
    answer(0, "once");
    answer(0, "twice");
    ask();
    assert_string_equal(mock_tool_result(mock, 1), "The call was not run.");
    conversation_add_user(conversation, span_of("Never mind those."));
    ask();
    assert_string_equal(mock_tool_result(mock, 3), "The call was not run.");
}

TEST(thinking_is_reported_and_goes_back_unchanged)
{
    BEGIN({ .thinking = " First,\n list the files. ", .calls = { { .name = "bash" } } }, { .text = "Done." });
    ask();
    assert_string_equal(buffer_text(&reply.reasoning), " First,\n list the files. ");
    assert_string_equal(buffer_text(&reply.text), "");
    answer(0, "README");
    ask();
    assert_contains(last_request(), "list the files");
}

TEST(tokens_include_cached_ones_and_are_unknown_when_not_given)
{
    BEGIN({ .text = "One." }, { .text = "Two.", .without_usage = true });
    ask();
    assert_int_equal(reply.usage.input_tokens, MOCK_INPUT_TOKENS);
    assert_int_equal(reply.usage.output_tokens, MOCK_OUTPUT_TOKENS);
    assert_int_equal(reply.usage.cache_read_tokens, MOCK_CACHE_READ_TOKENS);
    assert_int_equal(reply.usage.cache_write_tokens, is_gemini() ? 0 : MOCK_CACHE_WRITE_TOKENS);
    assert_int_equal(reply.usage.reasoning_tokens, MOCK_REASONING_TOKENS);
    ask();
    assert_int_equal(reply.usage.input_tokens, -1);
    assert_int_equal(reply.usage.output_tokens, -1);
}

TEST(each_request_starts_as_the_last_did_so_that_a_cache_can_serve_it)
{
    BEGIN({ .thinking = "Hm.", .calls = { { .name = "bash" } } });
    ask();
    ask();
    char *start = test_format("%s", last_request());
    *strrchr(start, ']') = '\0';
    ask();
    assert_true(text_starts_with(last_request(), start));
}

TEST(broken_text_is_repaired_on_the_way_out)
{
    static const char bytes[] = "a\0b\xFF"
                                "c\xED\xA0\xBD\\ud83d\x1B";
    const struct span text = { bytes, sizeof bytes - 1 };
    BEGIN(MOCK_BASH("cat core"));
    ask();
    conversation_add_result(conversation, reply.calls, &(struct tool_result){ .text = text });
    conversation_add_user(conversation, text);
    ask();
    assert_string_equal(mock_tool_result(mock, 0),
                        "a" REPLACED "b" REPLACED "c" REPLACED REPLACED REPLACED "\\ud83d\x1B");
}

TEST(broken_text_from_the_model_does_not_poison_the_history)
{
#define BROKEN "x" MOCK_NUL "y\xFFz" MOCK_LONE_SURROGATE
    static const char expected[] = "x\0y" REPLACED "z" REPLACED;
    BEGIN({ .text = BROKEN, .thinking = BROKEN, .calls = { MOCK_CALL("bash", "command", BROKEN) } });
    ask();
    assert_true(span_equal(span_of_buffer(&reply.text), (struct span){ expected, sizeof expected - 1 }));
    assert_true(span_equal(json_get_span(reply.calls[0].input, "command"), span_of_buffer(&reply.text)));
    answer(0, "ok");
    ask();
}

TEST(a_number_too_large_to_hold_keeps_its_digits_and_the_reply)
{
    BEGIN({ .calls = { { .name = "submit", .arguments = "{\"answer\": 123456789012345678901234567890}" } } });
    ask();
    assert_string_equal(json_get_string(reply.calls[0].input, "answer"), "123456789012345678901234567890");
    ask();
}

TEST(a_huge_malformed_call_is_handed_over_whole_and_replayed_small)
{
    const char *arguments = test_format("{\"command\": \"%s", repeated('x', 2 << 20));
    BEGIN({ .calls = { { .name = "bash", .arguments = arguments } } }, { .text = "Sorry." });
    ask();
    assert_true(span_equal(span_of_buffer(&reply.calls[0].arguments), span_of(arguments)));
    assert_null(reply.calls[0].input);
    assert_contains(reply.calls[0].fault, "invalid JSON");
    answer(0, reply.calls[0].fault);
    ask();
    assert_in_range(strlen(last_request()), 1, 2000);
}

TEST(calls_with_odd_names_or_arguments_are_faulted_and_replayed_valid)
{
    BEGIN({ .calls = { { .name = "bash<|channel|>" },
                       { .name = "" },
                       { .name = "bash", .arguments = "[\"ls\"]" },
                       { .name = "bash", .arguments = "" } } });
    ask();
    assert_string_equal(reply.calls[0].name, "bash<|channel|>");
    assert_contains(reply.calls[0].fault, "no tool has that name");
    assert_contains(reply.calls[1].fault, "no tool has that name");
    assert_contains(reply.calls[2].fault, "not a JSON object");
    assert_true(json_is_object(reply.calls[3].input));
    ask();
}

TEST(empty_and_repeated_ids_are_replaced)
{
    BEGIN({ .calls = { { .name = "bash", .id = "call00002" },
                       { .name = "bash", .id = "" },
                       { .name = "bash", .id = "call00002" },
                       { .name = "bash", .id = "functions.bash:0" } } });
    ask();
    assert_string_equal(reply.calls[0].id, "call00002");
    assert_string_equal(reply.calls[1].id, "call00003");
    assert_string_equal(reply.calls[2].id, "call00004");
    assert_string_equal(reply.calls[3].id, is_anthropic() ? "call00005" : "functions.bash:0");
    ask();
    assert_string_not_equal(reply.calls[0].id, "call00002");
    ask();
}

TEST(a_call_with_no_parts_at_all_gets_an_id_and_a_fault)
{
    BEGIN({ .raw_body = is_anthropic()   ? "{\"content\":[null,{\"type\":\"tool_use\"}]}"
                        : is_responses() ? "{\"output\":[null,{\"type\":\"function_call\"}]}"
                        : is_gemini()    ? "{\"candidates\":[{\"content\":{\"parts\":[null,{\"functionCall\":{}}]}}]}"
                                         : "{\"choices\":[{\"message\":{\"tool_calls\":[null]}}]}" });
    ask();
    assert_string_equal(reply.calls[0].id, "call00001");
    assert_non_null(reply.calls[0].fault);
    assert_null(reply.model_served);
    ask();
}

TEST(empty_replies_and_results_keep_the_history_valid)
{
    BEGIN({ 0 }, { .text = "" }, { .text = " \n" }, { .thinking = "Hm." },
          { .text = "\n", .calls = { { .name = "bash" }, { .name = "bash" } } }, { .text = "Done." });
    for (int turn = 0; turn < 4; turn++) {
        ask();
        assert_int_equal(reply.call_count, 0);
        assert_int_equal(span_trim(span_of_buffer(&reply.text)).length, 0);
        if (turn % 2 == 0)
            conversation_add_user(conversation, span_of(""));
    }
    ask();
    conversation_add_result(conversation, reply.calls, &(struct tool_result){ .failed = true });
    answer(1, "\n\u00A0\u3000");
    ask();
    assert_string_equal(buffer_text(&reply.text), "Done.");
    assert_string_equal(mock_tool_result(mock, 0), "(no output)");
    assert_string_equal(mock_tool_result(mock, 1), "(no output)");
    if (is_anthropic())
        assert_contains(last_request(), "\"is_error\":true");
}

TEST(a_call_that_was_cut_off_is_not_run_even_if_it_parses)
{
    BEGIN({ .calls = { MOCK_CALL("bash", "command", "ls"), MOCK_CALL("bash", "command", "rm -r work") },
            .end = MOCK_CUT_OFF });
    ask();
    assert_int_equal(reply.end, REPLY_CUT_OFF);
    assert_non_null(reply.calls[0].input);
    assert_null(reply.calls[1].input);
    assert_contains(reply.calls[1].fault, "cut off");
    ask();
}

TEST(every_way_of_refusing_is_a_refusal)
{
    BEGIN({ .text = "I won't.", .end = MOCK_REFUSAL }, { .calls = { { .name = "bash" } }, .end = MOCK_FILTERED },
          { .end = MOCK_BLOCKED });
    ask();
    assert_int_equal(reply.end, REPLY_REFUSED);
    assert_string_equal(buffer_text(&reply.text), "I won't.");
    ask();
    assert_int_equal(reply.end, REPLY_REFUSED);
    assert_null(reply.calls[0].input);
    ask();
    assert_int_equal(reply.end, REPLY_REFUSED);
    assert_contains(buffer_text(&reply.text), is_gemini() ? "PROHIBITED_CONTENT" : "policy");
    assert_int_equal(mock_request_count(mock), 3);
}

TEST(a_full_context_is_a_reply_and_is_not_retried)
{
    BEGIN({ .end = MOCK_CONTEXT_FULL });
    ask();
    assert_int_equal(reply.end, REPLY_CONTEXT_FULL);
    assert_contains(buffer_text(&reply.text), is_responses() ? "context window" : "tokens");
    assert_int_equal(mock_request_count(mock), 1);
}

enum { THREADS = 8, TURNS = 20 };

/* Counts the turns that went as scripted. */
static void *converse(void *count)
{
    scoped(conversation) struct conversation *own = conversation_start(model, &spec);
    conversation_add_user(own, span_of("Go."));
    for (int turn = 0; turn < TURNS; turn++) {
        scoped(reply) struct reply next = { 0 };
        struct error own_err;
        if (conversation_next(own, 0, &next, &own_err) < 0 || next.call_count != 1)
            break;
        *(int *)count += text_equal(json_get_string(next.calls[0].input, "command"), turn == 0 ? "first" : "later");
        conversation_add_result(own, next.calls, &(struct tool_result){ .text = span_of("ok") });
    }
    return NULL;
}

TEST(threads_share_a_model_and_each_keeps_one_connection)
{
    BEGIN(MOCK_BASH("first"), MOCK_BASH("later"));
    pthread_t threads[THREADS];
    int counts[THREADS] = { 0 };
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, converse, &counts[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(counts[i], TURNS);
    assert_int_equal(mock_connection_count(mock), THREADS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_call_and_its_result_make_a_round_trip),
        CASE(a_conversation_needs_no_tools_and_no_system_prompt),
        CASE(parallel_calls_are_each_answered),
        CASE(a_call_that_is_skipped_or_answered_twice_still_gets_one_result),
        CASE(thinking_is_reported_and_goes_back_unchanged),
        CASE(tokens_include_cached_ones_and_are_unknown_when_not_given),
        CASE(each_request_starts_as_the_last_did_so_that_a_cache_can_serve_it),
        CASE(broken_text_is_repaired_on_the_way_out),
        CASE(broken_text_from_the_model_does_not_poison_the_history),
        CASE(a_number_too_large_to_hold_keeps_its_digits_and_the_reply),
        CASE(a_huge_malformed_call_is_handed_over_whole_and_replayed_small),
        CASE(calls_with_odd_names_or_arguments_are_faulted_and_replayed_valid),
        CASE(empty_and_repeated_ids_are_replaced),
        CASE(a_call_with_no_parts_at_all_gets_an_id_and_a_fault),
        CASE(empty_replies_and_results_keep_the_history_valid),
        CASE(a_call_that_was_cut_off_is_not_run_even_if_it_parses),
        CASE(every_way_of_refusing_is_a_refusal),
        CASE(a_full_context_is_a_reply_and_is_not_retried),
        CASE(threads_share_a_model_and_each_keeps_one_connection),
    };
    return FOR_EVERY_PROTOCOL(tests);
}
