/* Each dialect alone: its histories, asides, streams and errors. */
#include "tests/unit/dialects/fixture.h"

#include <glob.h>

/* A line for each message: its role, its items, its text, and its calls or the id that it answers. */
static const char *outline(const struct dialect *dialect, json_t *request)
{
    scoped(history) struct history history = { 0 };
    if (history_read(dialect, request, &history, &err) < 0)
        return err.text;
    scoped(buffer) struct buffer text = { 0 };
    for (const struct said *said = history.items; said < history.items + history.count; said++) {
        buffer_printf(&text, "%c%zu-%zu %s", "SUAT"[said->role], said -> place, said -> end, buffer_text(&said->text));
        for (size_t i = 0; i < said->call_count; i++)
            buffer_printf(&text, " %s=%s%s", said->calls[i].id, said->calls[i].name,
                          buffer_text(&said->calls[i].arguments));
        if (said->call_id)
            buffer_printf(&text, " %s %s", said->failed ? "fails" : "answers", said->call_id);
        buffer_putc(&text, ';');
    }
    return test_format("%s", buffer_text(&text));
}

#define CHAT_REQUEST                                                                                           \
    "{'messages':[{'role':'developer','content':'Be brief.'},"                                                 \
    "{'role':'user','content':[{'type':'text','text':'Look.'},{'type':'image_url','image_url':{'url':'x'}}]}," \
    "{'role':'assistant','content':null,'tool_calls':[{'id':'a','function':{'name':'ls','arguments':'{}'}},"   \
    "{'id':'b','type':'custom','custom':{'name':'patch','input':'+x'}}]},"                                     \
    "{'role':'tool','tool_call_id':'a','content':'one'},{'role':'tool','tool_call_id':'b','content':'two'},"   \
    "{'role':'assistant','refusal':'No.'}]}"
#define RESPONSES_REQUEST                                                                                              \
    "{'instructions':'Be brief.','input':[{'role':'user','content':'Look.'},{'type':'reasoning','summary':[]},"        \
    "{'type':'message','role':'assistant','content':[{'type':'output_text','text':'Yes.'}]},"                          \
    "{'type':'function_call','call_id':'a','name':'ls','arguments':'{}'},"                                             \
    "{'type':'shell_call','call_id':'b','action':{'commands':['id']}},"                                                \
    "{'type':'function_call_output','call_id':'a','output':[{'type':'input_text','text':'one'}]},"                     \
    "{'type':'shell_call_output','call_id':'b','output':[{'stdout':'out','stderr':'err','outcome':{'type':'timeout'}}" \
    "]}]}"
#define ANTHROPIC_REQUEST                                                                                          \
    "{'system':[{'type':'text','text':'Be brief.','cache_control':{'type':'ephemeral'}}],'messages':["             \
    "{'role':'user','content':[{'type':'document','source':{'type':'text','data':'Look.'}}]},"                     \
    "{'role':'assistant','content':[{'type':'thinking','thinking':'Hm.'},{'type':'text','text':'Yes.'},"           \
    "{'type':'tool_use','id':'a','name':'ls','input':{}},{'type':'tool_use','id':'b','name':'id','input':{}}]},"   \
    "{'role':'user','content':[{'type':'tool_result','tool_use_id':'a','content':[{'type':'text','text':'one'}]}," \
    "{'type':'tool_result','tool_use_id':'b','is_error':true},{'type':'text','text':'Go on.'}]}]}"

TEST(a_history_reads_alike_in_each_dialect)
{
    assert_string_equal(outline(&chat_dialect, parsed(CHAT_REQUEST)),
                        quoted("S0-1 Be brief.;U1-2 Look.\n[image_url];A2-3  a=ls{} b=patch{'input':'+x'};"
                               "T3-4 one answers a;T4-5 two answers b;A5-6 No.;"));
    assert_string_equal(outline(&responses_dialect, parsed(RESPONSES_REQUEST)),
                        quoted("S0-0 Be brief.;U0-1 Look.;A1-5 Yes. a=ls{} b=shell{'commands':['id']};"
                               "T5-6 one answers a;T6-7 out\nerr answers b;"));
    assert_string_equal(outline(&anthropic_dialect, parsed(ANTHROPIC_REQUEST)),
                        "S0-0 Be brief.;U0-1 Look.;A1-2 Yes. a=ls{} b=id{};T2-3 one answers a;T2-3  fails b;"
                        "U2-3 Go on.;");
    json_t *short_form = parsed("{'input':'Hi.'}");
    assert_string_equal(outline(&responses_dialect, short_form), "U0-1 Hi.;");
    assert_json(short_form, "{'input':[{'role':'user','content':'Hi.'}]}");
}

TEST(a_malformed_history_is_refused_by_its_place)
{
    static const struct {
        const struct dialect *dialect;
        const char *request, *fault;
    } cases[] = {
        { &chat_dialect, "[]", "the request is not a JSON object" },
        { &chat_dialect, "{'messages':[]}", "messages: expected a list of at least one message" },
        { &chat_dialect, "{'messages':[7]}", "messages[0]: expected an object" },
        { &chat_dialect, "{'messages':[{'role':'function','content':''}]}", "messages[0]: role:" },
        { &chat_dialect, "{'messages':[{'role':'user'}]}", "messages[0]: content: it is missing" },
        { &chat_dialect, "{'messages':[{'role':'user','content':{'text':'x'}}]}", "content: expected a string or" },
        { &chat_dialect, "{'messages':[{'role':'user','content':['x']}]}", "content[0]: expected an object" },
        { &chat_dialect, "{'messages':[{'role':'user','content':[{'type':'text','text':['x']}]}]}", "content[0].text" },
        { &chat_dialect, "{'messages':[{'role':'tool','content':'x'}]}", "tool_call_id: expected a string" },
        { &chat_dialect, "{'messages':[{'role':'assistant','tool_calls':[{}]}]}", "tool_calls[0]: a call has no id" },
        { &chat_dialect, "{'messages':[{'role':'assistant','tool_calls':{}}]}", "tool_calls: expected a list" },
        { &chat_dialect, "{'messages':[{'role':'assistant','function_call':{}}]}", "function_call: it is deprecated" },
        { &responses_dialect, "{'instructions':7,'input':'x'}", "instructions: expected a string" },
        { &responses_dialect, "{'input':[{'type':'item_reference','id':'x'}]}", "input[0]: item_reference" },
        { &responses_dialect, "{'input':[{'type':'function_call_output'}]}", "input[0]: call_id" },
        { &anthropic_dialect, "{'messages':[{'role':'user','content':[{'type':'tool_result'}]}]}",
          "messages[0]: content[0]: tool_use_id" },
        { &anthropic_dialect, "{'messages':[{'role':'assistant','content':[{'type':'tool_result'}]}]}",
          "only a user's message" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(outline(cases[i].dialect, parsed(cases[i].request)), cases[i].fault);
}

static json_t *rewritten(const struct dialect *dialect, const char *text)
{
    json_t *request = parsed(text);
    scoped(history) struct history history = { 0 };
    assert_ok(history_read(dialect, request, &history, &err));
    for (size_t i = history.count; i-- > 0;)
        if (history.items[i].role != SAID_ASSISTANT)
            said_rewrite(dialect, &history.items[i], span_of(i == 1 ? " " : test_format("#%zu\xff", i)));
    return request;
}

TEST(rewriting_a_message_leaves_nothing_of_it_and_spares_the_others)
{
    assert_string_equal(outline(&chat_dialect, rewritten(&chat_dialect, CHAT_REQUEST)),
                        quoted("S0-1 #0\uFFFD;U1-2 (no message);A2-3  a=ls{} b=patch{'input':'+x'};"
                               "T3-4 #3\uFFFD answers a;T4-5 #4\uFFFD answers b;A5-6 No.;"));
    json_t *request = rewritten(&responses_dialect, RESPONSES_REQUEST);
    assert_json(at(request, "instructions"), "'#0\uFFFD'");
    assert_json(at(request, "input.5.output"), "'#3\uFFFD'");
    assert_json(at(request, "input.6.output"), "[{'stdout':'#4\uFFFD','stderr':'','outcome':{'type':'timeout'}}]");
    request = rewritten(&anthropic_dialect, ANTHROPIC_REQUEST);
    assert_json(at(request, "system"), "[{'type':'text','text':'#0\uFFFD','cache_control':{'type':'ephemeral'}}]");
    assert_json(at(request, "messages.2.content"),
                "[{'type':'tool_result','tool_use_id':'a','content':[{'type':'text','text':'#3\uFFFD'}]},"
                "{'type':'tool_result','tool_use_id':'b','is_error':true,'content':'#4\uFFFD'},"
                "{'type':'text','text':'#5\uFFFD'}]");
}

static json_t *aside(const struct dialect *dialect, const char *body)
{
    const struct span results[] = { span_of("No."), span_of(""), span_of("Nor this.") };
    read_body(dialect_protocol(dialect), parsed(body));
    return keep(dialect_write_aside(dialect, reading.received.body, &reading.reply, results));
}

TEST(an_aside_answers_each_call_in_its_own_kind)
{
    assert_json(aside(&chat_dialect, "{'choices':[{'message':{'content':'rm x'}}]}"),
                "[{'role':'assistant','content':'rm x'},{'role':'user','content':'No.'}]");
    assert_json(at(aside(&chat_dialect, "{'choices':[{'message':{'tool_calls':[{'id':'a','type':'custom',"
                                        "'custom':{'name':'patch','input':'+x'}}]}}]}"),
                   "0.tool_calls"),
                "[{'id':'a','type':'custom','custom':{'name':'patch','input':'+x'}}]");
    assert_json(
        aside(&anthropic_dialect, "{'content':[{'type':'thinking','thinking':'Hm.','signature':'s'},"
                                  "{'type':'tool_use','id':'a','name':'ls','input':{}}]}"),
        "[{'role':'assistant','content':[{'type':'thinking','thinking':'Hm.','signature':'s'},"
        "{'type':'tool_use','id':'a','name':'ls','input':{}}]},"
        "{'role':'user','content':[{'type':'tool_result','tool_use_id':'a','content':'No.','is_error':true}]}]");
    json_t *items =
        aside(&responses_dialect, "{'output':[{'type':'custom_tool_call','call_id':'a','name':'p','input':''},"
                                  "{'type':'apply_patch_call','call_id':'b','operation':{}},"
                                  "{'type':'shell_call','call_id':'c','action':{}}]}");
    assert_json(at(items, "0"), "{'type':'custom_tool_call','call_id':'a','name':'p','input':''}");
    assert_json(at(items, "3"), "{'type':'custom_tool_call_output','call_id':'a','output':'No.'}");
    assert_json(at(items, "4"),
                "{'type':'apply_patch_call_output','call_id':'b','output':'(no output)','status':'failed'}");
    assert_json(at(items, "5.output"), "[{'stdout':'Nor this.','stderr':'','outcome':{'type':'exit','exit_code':1}}]");
}

static json_t *mended(const struct dialect *dialect, const char *body)
{
    read_body(dialect_protocol(dialect), parsed(body));
    dialect_mend_reply(dialect, reading.received.body, &reading.reply);
    return keep(json_incref(reading.received.body));
}

TEST(a_lax_reply_is_mended_to_hold_the_calls_that_picket_read)
{
    json_t *body =
        mended(&chat_dialect, "{'choices':[{'message':{'tool_calls':["
                              "{'function':{'name':'ls','arguments':{'a':1}}},{'function':{'name':'id'}}]}}]}");
    assert_json(at(body, "choices"),
                "[{'index':0,'finish_reason':'tool_calls','message':{'role':'assistant','content':null,'tool_calls':["
                "{'id':'call00001','type':'function','function':{'name':'ls','arguments':'{\\'a\\':1}'}},"
                "{'id':'call00002','type':'function','function':{'name':'id','arguments':'{}'}}]}}]");
    assert_true(json_get_string(body, "id") && json_get_integer(body, "created", 0) > 0);
    body = mended(&chat_dialect, "{'choices':[{'finish_reason':'MALFORMED_FUNCTION_CALL','message':{'tool_calls':["
                                 "{'id':'a','function':{'name':'unread'}}]}}]}");
    assert_lacks(written(body), "unread");
    body = mended(&chat_dialect, "{'choices':[{'message':{'content':'x','function_call':{'name':'unread'}}},"
                                 "{'message':{'content':'unread'}}]}");
    assert_lacks(written(body), "unread");
    body = mended(&anthropic_dialect, "{'content':[{'type':'tool_use','id':'a b','name':'ls','input':'{\\'cut'}]}");
    assert_json(at(body, "content"), "[{'type':'tool_use','id':'call00001','name':'ls','input':{}}]");
    assert_json(at(body, "usage"), "{'input_tokens':0,'output_tokens':0}");
    body = mended(&responses_dialect, "{'output':[{'type':'function_call','call_id':'a','name':'ls','arguments':'{}'},"
                                      "{'type':'local_shell_call','call_id':'a'}]}");
    assert_json(at(body, "output.1.call_id"), "'call00002'");
}

/* A stream cannot tell null or an empty list from a member that is absent, nor whether a call had an index. */
static json_t *pruned(json_t *value)
{
    if (json_object_get(value, "function"))
        json_object_del(value, "index");
    const char *key = NULL;
    json_t *member = NULL;
    void *next = NULL;
    json_object_foreach_safe(value, next, key, member)
        if (json_is_null(pruned(member)) || (json_is_array(member) && json_array_size(member) == 0))
            json_object_del(value, key);
    for (size_t i = 0; i < json_array_size(value); i++)
        pruned(json_array_get(value, i));
    return value;
}

static void check_round_trip(const struct dialect *dialect, const json_t *body)
{
    const char *before = written(body);
    const char *stream = streamed(dialect, parsed("{'stream_options':{'include_usage':true}}"), body);
    assert_string_equal(written(body), before);
    assert_int_equal(read_pieces(dialect_protocol(dialect), 200, span_of(stream), 7, 1), READ_A_REPLY);
    dialect_mend_reply(dialect, reading.received.body, &reading.reply);
    assert_string_equal(written(pruned(reading.received.body)), written(pruned(keep(json_deep_copy(body)))));
}

TEST(a_stream_folds_back_into_its_body)
{
    check_round_trip(
        &chat_dialect,
        mended(&chat_dialect,
               "{'id':'c','model':'m','system_fingerprint':'f','usage':{'prompt_tokens':7,'completion_tokens':3},"
               "'choices':[{'finish_reason':'tool_calls','logprobs':{'content':[{'token':'A'}]},'message':{"
               "'content':'A\\n\\ndata: [DONE]\\u0000 \U0001F600','refusal':'No.','reasoning_content':'Hm.',"
               "'annotations':[{'type':'url_citation'}],'reasoning_details':[{'type':'reasoning.text','index':0,"
               "'text':'Hm.','signature':'s'},{'type':'reasoning.encrypted','index':1,'data':'d'}],'tool_calls':["
               "{'id':'a','function':{'name':'ls','arguments':'{}'},'extra_content':{'google':{'signature':'s'}}},"
               "{'id':'b','function':{'name':'ls','arguments':'{\\'cut'}},"
               "{'id':'c','type':'custom','custom':{'name':'patch','input':'+x'}}]}}]}"));
    check_round_trip(&anthropic_dialect,
                     mended(&anthropic_dialect,
                            "{'stop_reason':'refusal','stop_details':{'type':'refusal','category':'cyber'},'usage':{"
                            "'input_tokens':7,'output_tokens':3,'output_tokens_details':{'thinking_tokens':2}},"
                            "'content':[{'type':'thinking','thinking':'','signature':'s'},"
                            "{'type':'redacted_thinking','data':'d'},{'type':'text','text':'A\\n\\nB','citations':["
                            "{'type':'char_location'}]},{'type':'tool_use','id':'a','name':'ls','input':{'n':[1.5]}},"
                            "{'type':'tool_use','id':'b','name':'ls','input':{}}]}"));
    check_round_trip(&responses_dialect,
                     mended(&responses_dialect,
                            "{'status':'incomplete','incomplete_details':{'reason':'content_filter'},"
                            "'output':[{'type':'message','id':'m','content':[]}]}"));
}

TEST(so_does_that_of_each_recorded_reply_in_each_dialect)
{
    static const struct {
        const char *folder;
        const struct protocol *protocol;
    } sources[] = { { "openai-chat", &openai_chat_protocol },
                    { "openai-responses", &openai_responses_protocol },
                    { "anthropic", &anthropic_protocol },
                    { "gemini", &gemini_protocol } };
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(sources) * COUNT_OF(dialects); i++) {
        const struct protocol *protocol = sources[i / COUNT_OF(dialects)].protocol;
        const struct dialect *dialect = dialects[i % COUNT_OF(dialects)];
        glob_t found;
        const char *pattern =
            test_format("%s/%s/*", outside_data_path("responses"), sources[i / COUNT_OF(dialects)].folder);
        assert_int_equal(glob(pattern, 0, NULL, &found), 0);
        for (char **path = found.gl_pathv; *path; path++) {
            if (read_pieces(protocol, 200, span_of(test_read_file(*path)), SIZE_MAX, 0) != READ_A_REPLY)
                continue;
            json_t *body = keep(protocol == dialect_protocol(dialect)
                                    ? json_incref(reading.received.body)
                                    : dialect_write_reply(dialect, parsed("{'thinking':{}}"), &reading.reply));
            dialect_mend_reply(dialect, body, &reading.reply);
            check_round_trip(dialect, body);
            count++;
        }
        globfree(&found);
    }
    assert_in_range(count, 20 * COUNT_OF(dialects), SIZE_MAX);
}

TEST(chat_streams_usage_only_on_request_and_keeps_thoughts_apart)
{
    json_t *body = mended(&chat_dialect, "{'usage':{'prompt_tokens':7},'choices':[{'message':{'content':'A',"
                                         "'reasoning_details':[{'index':0,'text':'a'},{'index':0,'data':'b'}]}}]}");
    const char *stream = streamed(&chat_dialect, parsed("{}"), body);
    assert_lacks(stream, "usage");
    assert_contains(stream, quoted("{'data':'b','index':1}"));
}

/* Picket's own reader skips to the last event, so the deltas are checked here. */
TEST(responses_streams_each_text_in_numbered_events)
{
    json_t *body = mended(&responses_dialect,
                          "{'output':[{'type':'reasoning','id':'r','summary':[{'type':'summary_text','text':'S'}],"
                          "'content':[{'type':'reasoning_text','text':'R'}]},{'type':'message','id':'m','content':["
                          "{'type':'output_text','text':'T','annotations':[{}]},{'type':'refusal','refusal':'N'}]},"
                          "{'type':'function_call','id':'f','call_id':'a','name':'ls','arguments':'{}'}]}");
    scoped(buffer) struct buffer seen = { 0 };
    long long sequence = 0;
    for (const char *line = streamed(&responses_dialect, NULL, body); (line = strstr(line, "data: ")); line++) {
        const json_t *event = keep(json_loads(line + strlen("data: "), JSON_DISABLE_EOF_CHECK, NULL));
        assert_int_equal(json_get_integer(event, "sequence_number", -1), sequence++);
        buffer_printf(&seen, "%s ", json_get_string(event, "type") + strlen("response."));
        if (json_get_string(event, "delta"))
            buffer_printf(&seen, "%s:%s ", json_get_string(event, "item_id"), json_get_string(event, "delta"));
        if (strstr(json_get_string(event, "type"), ".added"))
            assert_int_equal(json_string_length(at(event, "part.text")) + json_array_size(at(event, "item.content")) +
                                 json_string_length(at(event, "item.arguments")),
                             0);
    }
    assert_string_equal(
        buffer_text(&seen),
        "created in_progress output_item.added reasoning_summary_part.added reasoning_summary_text.delta r:S "
        "reasoning_summary_text.done reasoning_summary_part.done content_part.added reasoning_text.delta r:R "
        "reasoning_text.done content_part.done output_item.done output_item.added content_part.added "
        "output_text.delta m:T output_text.annotation.added output_text.done content_part.done content_part.added "
        "refusal.delta m:N refusal.done content_part.done output_item.done output_item.added "
        "function_call_arguments.delta f:{} function_call_arguments.done output_item.done completed ");
}

TEST(an_error_reads_as_one_in_a_body_and_after_keep_alives)
{
    for (size_t i = 0; i < 4 * COUNT_OF(dialects); i++) {
        const struct dialect *dialect = dialects[i / 4];
        bool in_stream = i & 1, is_full = i & 2;
        scoped(buffer) struct buffer bytes = { 0 };
        buffer_puts(&bytes, in_stream ? dialect_keep_alive(dialect) : "");
        dialect_write_error(&bytes, dialect, &(struct api_error){ 400, "Too \"much\"\n\n\xff", is_full }, in_stream);
        assert_int_equal(read_pieces(dialect_protocol(dialect), in_stream ? 200 : 400, span_of_buffer(&bytes), 3, 1),
                         READ_A_FAILURE);
        assert_int_equal(reading.failure.kind == FAILURE_CONTEXT_FULL, is_full);
        assert_contains(json_string_value(at(reading.received.body, "error.message")), "Too \"much\"\n\n\uFFFD");
        assert_json(at(reading.received.body, "error.type"), "'invalid_request_error'");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_history_reads_alike_in_each_dialect),
        CASE(a_malformed_history_is_refused_by_its_place),
        CASE(rewriting_a_message_leaves_nothing_of_it_and_spares_the_others),
        CASE(an_aside_answers_each_call_in_its_own_kind),
        CASE(a_lax_reply_is_mended_to_hold_the_calls_that_picket_read),
        CASE(a_stream_folds_back_into_its_body),
        CASE(so_does_that_of_each_recorded_reply_in_each_dialect),
        CASE(chat_streams_usage_only_on_request_and_keeps_thoughts_apart),
        CASE(responses_streams_each_text_in_numbered_events),
        CASE(an_error_reads_as_one_in_a_body_and_after_keep_alives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
