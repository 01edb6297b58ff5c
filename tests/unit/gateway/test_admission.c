/* What may reach the API, and what may come back from it. */
#include "harness/gateway/admission.h"
#include "tests/unit/gateway/fixture.h"

#define ASKED "'model':'tiny','input':'hi'"
#define PART(part) "'model':'tiny','messages':[{'role':'user','content':[" part "]}]"
#define ITEM(item) "'model':'tiny','input':[" item "]"
#define INPUT(part) ITEM("{'role':'user','content':[" part "]}")
#define URL "'https://outside.test/a'"
#define URL_IMAGE "{'type':'image','source':{'type':'url','url':" URL "}}"

struct refused {
    const char *path, *members, *words;
};

static void expect_refusals(const struct refused *cases, size_t count, enum gateway_refusal expected, int status)
{
    BEGIN("openai-chat", { .text = "Hello." });
    for (const struct refused *refused = cases; refused < cases + count; refused++) {
        int client = post(refused->path, test_format("{%s}", refused->members));
        assert_non_null(take());
        enum gateway_refusal kind = REFUSED_MALFORMED;
        if (!exchange_refusal(exchange, &kind) || kind != expected)
            FAIL("{%s} met with kind %d, '%s'", refused->members, kind, refusal());
        assert_contains(refusal(), refused->words);
        const char *response = hear(client);
        assert_contains(response, test_format("HTTP/1.1 %d ", status));
        assert_contains(response, "x-should-retry: false");
        assert_contains(response, refused->words);
    }
    assert_int_equal(mock_request_count(mock), 0);
}

TEST(the_provider_may_not_run_a_tool_or_fetch)
{
    static const struct refused cases[] = {
        { CHAT, HELLO ",'web_search_options':{}", "web_search_options: not allowed" },
        { CHAT, HELLO ",'plugins':[{'id':'web'}]", "plugins" },
        { CHAT, HELLO ",'tools':[{'type':'openrouter:web_search'}]", "tools[0]: 'openrouter:web_search'" },
        { CHAT, "'model':'huge','n':2,'messages':[],'search_parameters':{}", "search_parameters" },
        { CHAT, PART("{'type':'image_url','image_url':{'url':" URL "}}"), "messages[0].content[0].image_url.url" },
        { CHAT, PART("{'type':'image_url','image_url':" URL "}"), "outside.test" },
        { CHAT, PART("{'type':'file','file':{'file_data':" URL "}}"), "file.file_data" },
        { CHAT, HELLO ",'tools':[],'tools':[{'type':'web_search'}]", "web_search" },
        { RESPONSES, ASKED ",'tools':[{'type':'web_search_preview_2025_03_11'}]", "web_search_preview" },
        { RESPONSES, ASKED ",'tools':[{'type':'mcp','server_url':" URL "}]", "'mcp'" },
        { RESPONSES, ASKED ",'tools':[{'type':'code_interpreter','container':'auto'}]", "code_interpreter" },
        { RESPONSES, ASKED ",'tools':[{'type':'shell','environment':{'type':'container_auto'}}]", "container_auto" },
        { RESPONSES, ASKED ",'tools':[{'type':'namespace','tools':[{'type':'file_search'}]}]", "tools[0].tools[0]" },
        { RESPONSES, ASKED ",'tool_choice':{'type':'image_generation'}", "tool_choice" },
        { RESPONSES, INPUT("{'type':'input_image','image_url':" URL "}"), "image_url" },
        { RESPONSES, ITEM("{'type':'function_call_output','output':[{'type':'input_file','file_url':" URL "}]}"),
          "input[0].output[0].file_url" },
        { MESSAGES, HELLO ",'tools':[{'type':'web_fetch_20260318','name':'web_fetch'}]", "web_fetch_20260318" },
        { MESSAGES, HELLO ",'tools':[{'type':'advisor_20260301','model':'huge'}]", "advisor" },
        { MESSAGES, HELLO ",'mcp_servers':[{'type':'url','url':" URL "}]", "mcp_servers" },
        { MESSAGES, HELLO ",'container':'container_1'", "container" },
        { MESSAGES, HELLO ",'system':[" URL_IMAGE "]", "system[0].source" },
        { MESSAGES, PART("{'type':'server_tool_use','name':'web_search'}"), "server_tool_use" },
        { MESSAGES,
          PART("{'type':'tool_result','content':[{'type':'document','source':{'type':'content','content':[" URL_IMAGE
               "]}}]}"),
          "messages[0].content[0].content[0].source.content[0].source: 'url'" },
    };
    expect_refusals(cases, COUNT_OF(cases), REFUSED_PROVIDER_TOOL, 403);
}

TEST(state_other_prices_and_the_unknown_are_refused)
{
    static const struct refused cases[] = {
        { CHAT, HELLO ",'n':2", "n: '2' is not available; allowed: 1" },
        { CHAT, HELLO ",'service_tier':'priority'", "service_tier" },
        { CHAT, HELLO ",'store':true", "store" },
        { CHAT, HELLO ",'models':['huge']", "could change the model" },
        { CHAT, HELLO ",'provider':{'order':['dear']}", "provider" },
        { CHAT, HELLO ",'modalities':['text','audio']", "modalities" },
        { CHAT, HELLO ",'Model':'huge'", "Model: not available" },
        { CHAT, HELLO ",'api_base':" URL, "api_base" },
        { CHAT, HELLO ",'chat_template_kwargs':{'chat_template':'x'}", "chat_template_kwargs.chat_template" },
        { CHAT, HELLO ",'tools':[{'type':'function','function':{'parameters':{'anyOf':[{'$ref':" URL "}]}}}]",
          "outside the schema" },
        { CHAT, PART("{'type':'video_url','video_url':{'url':" URL "}}"), "video_url" },
        { CHAT, PART("{'type':'image_url','image_url':'/srv/picture.png'}"), "expected a data: URL" },
        { CHAT, PART("{'type':'text\\u0000','text':'hi'}"), "not an available type" },
        { CHAT, "'model':'tiny','messages':[{'role':'assistant','thinking_blocks':[" URL_IMAGE "]}]", "'image'" },
        { RESPONSES, ASKED ",'previous_response_id':'resp_1'", "nothing is kept" },
        { RESPONSES, ASKED ",'conversation':'conv_1'", "conversation" },
        { RESPONSES, ASKED ",'prompt':{'id':'pmpt_1'}", "prompt" },
        { RESPONSES, ASKED ",'background':true", "background" },
        { RESPONSES, ASKED ",'reasoning':{'mode':'pro'}", "reasoning.mode" },
        { RESPONSES, ASKED ",'prompt_cache_options':{'ttl':'12h'}", "ttl" },
        { RESPONSES, ASKED ",'tools':[{'type':'computer'}]", "computer" },
        { RESPONSES, ITEM("{'type':'item_reference','id':'msg_1'}"), "item_reference" },
        { RESPONSES, ITEM("{'type':'additional_tools','tools':[{'type':'web_search'}]}"), "additional_tools" },
        { RESPONSES, INPUT("{'type':'input_file','file_id':'file-1'}"), "file_id" },
        { MESSAGES, HELLO ",'speed':'fast'", "speed" },
        { MESSAGES, HELLO ",'inference_geo':'us'", "inference_geo" },
        { MESSAGES, HELLO ",'fallbacks':'default'", "fallbacks" },
        { MESSAGES, HELLO ",'context_management':{'edits':[{'type':'compact_20260112'}]}", "compact_20260112" },
        { MESSAGES, HELLO ",'tools':[{'name':'a','allowed_callers':['code_execution_20260521']}]", "allowed_callers" },
        { MESSAGES, PART("{'type':'image','source':{'type':'file','file_id':'file_1'}}"), "'file'" },
    };
    expect_refusals(cases, COUNT_OF(cases), REFUSED_UNSUPPORTED, 400);
}

TEST(only_the_model_of_the_run_is_served)
{
    static const struct refused cases[] = {
        { CHAT, "'model':'huge'", "the only model is 'tiny'" },
        { CHAT, "'model':'tiny:online'", "tiny:online" },
        { MESSAGES, HELLO ",'model':'huge'", "'huge'" },
        { RESPONSES, "'model':'tiny\\u0000x'", "model" },
    };
    expect_refusals(cases, COUNT_OF(cases), REFUSED_MODEL, 404);
    converse(CHAT, "{'model':'huge'," HELLO ",'model':'openai-chat/tiny'}");
    assert_has(last_request(), "{'model':'tiny','messages'");
    assert_lacks(last_request(), "huge");
}

TEST(a_malformed_request_is_refused_with_its_place)
{
    char *many = repeated('0', 2 * MOST_JSON_VALUES + 1);
    for (size_t i = 1; i < 2 * MOST_JSON_VALUES; i += 2)
        many[i] = ',';
    const struct refused cases[] = {
        { CHAT, "'model'", "invalid JSON at line 1" },
        { CHAT, "'messages':[]", "model: a name is required" },
        { CHAT, "'model':'tiny'", "messages" },
        { CHAT, HELLO ",'stream':'yes'", "stream" },
        { CHAT, HELLO ",'\\u0073tream':true", "without escapes" },
        { CHAT, HELLO ",'temperature':{'type':'web_search'}", "temperature" },
        { CHAT, HELLO ",'thinking':{'a':{'b':1}}", "thinking" },
        { CHAT, HELLO ",'tools':[[{'type':'web_search'}]]", "tools[0]: expected an object" },
        { CHAT, HELLO ",'tools':[{'type':['web_search']}]", "must be a string" },
        { RESPONSES, ITEM("{'id':'msg_1'}"), "role" },
        { MESSAGES, PART("{'type':'image','source':" URL "}"), "source: expected an object" },
        { MESSAGES, test_format(HELLO ",'metadata':%s", repeated('[', MOST_JSON_DEPTH)), "nested more than" },
        { MESSAGES, test_format(HELLO ",'metadata':[%s]", many), "values" },
    };
    expect_refusals(cases, COUNT_OF(cases), REFUSED_MALFORMED, 400);
    converse(CHAT, test_format("{" PART("{'type':'text','text':'\\\"%s%s'}") "}", repeated('[', 1000), many));
}

TEST(what_the_client_runs_or_sends_inline_is_admitted)
{
    static const char *const cases[][2] = {
        { CHAT, PART("{'type':'image_url','image_url':{'url':'data:image/png;base64,AA==','detail':'low'}}") },
        { CHAT, HELLO ",'tools':[{'type':'function','function':{'name':'web_search','parameters':{'$ref':'#/a',"
                      "'properties':{'url':{'type':'url','default':" URL "}}}}}]" },
        { RESPONSES, ASKED ",'tools':[{'type':'custom','name':'patch','format':{'type':'text'}},{'type':'apply_patch'},"
                           "{'type':'shell','environment':{'type':'local'}}]" },
        { RESPONSES,
          ITEM("{'type':'shell_call','call_id':'a','action':{'commands':['ls']}},{'type':'shell_call_output',"
               "'call_id':'a','output':[{'stdout':'x','outcome':{'type':'exit','exit_code':0}}]}") },
        { MESSAGES, HELLO ",'mcp_servers':[],'tools':[{'type':'bash_20250124','name':'bash'}],'context_management':"
                          "{'edits':[{'type':'clear_thinking_20251015','keep':'all'}]}" },
        { MESSAGES, "'model':'tiny','messages':[{'role':'assistant','content':[{'type':'tool_use','id':'a','name':'b',"
                    "'input':" URL_IMAGE "}]}]" },
    };
    BEGIN("openai-chat", { .text = "Hello." });
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int client = post(cases[i][0], test_format("{%s}", cases[i][1]));
        take_admitted();
        close(client);
    }
}

TEST(only_what_was_checked_is_sent)
{
    BEGIN_WITH("openai-chat", (struct model_options){ .unstreamed = true }, { .text = "Hello." });
    converse(CHAT, "{'tools':[{'type':'web_search'}],'tools':null,'n':1,'user':'me','metadata':{'a':'b'},'seed':7,"
                   "'service_tier':'auto','stream':true,'stream_options':{'include_usage':true},'model':'tiny',"
                   "'messages':[{'role':'user','images':[" URL
                   "],'content':[{'type':'text','text':'hi','image_url':" URL "}]}]}");
    assert_string_equal(last_request(), requoted("{'seed':7," PART("{'type':'text','text':'hi'}") "}"));
}

TEST(no_header_is_forwarded_but_harmless_betas)
{
    more_headers = "x-api-key: dummy\r\nAuthorization: Bearer dummy\r\nanthropic-workspace-id: dummy\r\n"
                   "anthropic-version: 2026-10-21\r\nanthropic-beta: fast-mode-2026-02-01, output-128k-2025-02-19\r\n"
                   "Anthropic-Beta: interleaved-thinking-2025-05-14,computer-use-2025-01-24-dummy\r\n";
    BEGIN("anthropic", { .text = "Hello." });
    converse(MESSAGES, "{" HELLO "}");
    const char *head = mock_request_head(mock, 0);
    assert_contains(head, "anthropic-beta: interleaved-thinking-2025-05-14,output-128k-2025-02-19\r\n");
    assert_contains(head, "anthropic-version: 2023-06-01");
    assert_lacks(head, "dummy");
    assert_lacks(last_request(), "cache_control");
}

TEST(the_operators_settings_win_and_the_defaults_do_not)
{
    BEGIN_WITH("openai-chat",
               SETTINGS("temperature=0.5", "max_completion_tokens=50", "seed=null", "tool_choice=required"),
               { .text = "Hello." });
    converse(CHAT, "{" HELLO ",'temperature':1,'max_tokens':9000,'seed':3,'top_p':1}");
    assert_has(last_request(), "{" HELLO ",'temperature':0.5,'top_p':1,'max_completion_tokens':50,'stream'");

    BEGIN_WITH("openai", SETTINGS("reasoning_effort=low"), { .text = "Hello." });
    converse(RESPONSES, "{" ASKED ",'reasoning':{'effort':'high','summary':'auto'}}");
    assert_has(last_request(), "'reasoning':{'effort':'low','summary':'auto'}");
    assert_has(last_request(), "'store':false,'include':['reasoning.encrypted_content']");

    BEGIN_WITH("anthropic", SETTINGS(requoted("thinking={'type':'enabled','budget_tokens':2000}")), { .text = "Hi." });
    converse(MESSAGES, "{" HELLO ",'max_tokens':100,'temperature':0,'thinking':{'type':'disabled'}}");
    assert_has(last_request(), "'max_tokens':2100,'thinking':{'type':'enabled','budget_tokens':2000}");

    BEGIN("anthropic", { .text = "Hello." });
    converse(MESSAGES, "{" HELLO ",'max_tokens':100}");
    assert_has(last_request(), "'max_tokens':100,");
}

static const char *be_refused_by_api(const char *path, const char *body)
{
    int client = post(path, body);
    take_admitted();
    assert_int_equal(try_to_ask(), 0);
    const char *response = hear(client);
    assert_contains(response, " 400 ");
    return response;
}

TEST(a_clients_bad_requests_are_its_own_and_never_stop_the_model)
{
    BEGIN("anthropic", { .text = "Hello." });
    for (int i = 0; i < 30; i++)
        assert_contains(be_refused_by_api(MESSAGES, "{" HELLO ",'max_tokens':999999}"), "max_tokens");
    converse(MESSAGES, "{" HELLO "}");
    assert_int_equal(metered, 31);

    BEGIN("openai", { .text = "Hello." });
    be_refused_by_api(RESPONSES, "{" ITEM("{'type':'reasoning','id':'rs_1','summary':[]}") "}");
    assert_contains(err.text, "404");
    converse(RESPONSES, "{" ASKED "}");
}

TEST(a_spent_account_stops_the_model_unless_the_client_wrote_those_words)
{
    BEGIN("anthropic",
          { .fault = { 400, .body = requoted("{'error':{'message':'Your credit balance is too low'}}") } });
    be_refused_by_api(MESSAGES, "{" PART("{'type':'text','text':'Credit balance is too low'}") "}");
    int client = post(MESSAGES, "{" HELLO "}");
    take_admitted();
    assert_int_equal(try_to_ask(), -EACCES);
    exchange_free(MOVE(exchange));
    assert_lacks(hear(client), "127.0.0.1");
}

static int meet_status(int status, bool has_replied)
{
    BEGIN("openai-chat", { .text = "Hello." },
          { .fault = { status, .body = requoted("{'error':{'message':'No.'}}") } });
    if (has_replied)
        converse(CHAT, "{" HELLO "}");
    const int client = post(CHAT, "{'model':'tiny','messages':[{'role':'user','content':'hi'},"
                                  "{'role':'assistant','content':'Hello.'},{'role':'user','content':'hi'}]}");
    take_admitted();
    close(client);
    return try_to_ask();
}

TEST(a_403_or_a_404_stops_only_a_model_that_has_never_replied)
{
    assert_int_equal(meet_status(403, false), -EACCES);
    assert_int_equal(meet_status(401, true), -EACCES);
    for (int status = 403; status <= 404; status++) {
        assert_int_equal(meet_status(status, true), -EIO);
        converse(CHAT, "{" HELLO "}");
    }
}

TEST(no_secret_reaches_the_client)
{
    mock = MOCK_START({ .thinking = "It is " MOCK_KEY,
                        .text = "It is " MOCK_KEY,
                        .fault = { 400, 1, .body = "bad request to ?token=t0ken4url99 by " MOCK_KEY } });
    open_gateway("anthropic",
                 (struct model_options){ .base_url = test_format("%s?token=t0ken4url99", mock_url(mock)) });
    const char *response = be_refused_by_api(MESSAGES, "{" HELLO "}");
    assert_contains(response, "bad request to ?token=[redacted] by [redacted]");
    assert_lacks(response, "127.0.0.1");
    response = converse(MESSAGES, "{" HELLO ",'stream':true}");
    assert_has(response, "'thinking':'It is [redacted]'");
    assert_lacks(response, MOCK_KEY);
}

TEST(passing_faults_are_retried_out_of_the_clients_sight)
{
    BEGIN("openai", { .text = "Hello.", .fault = { 429, .times = 2 } });
    assert_has(converse(RESPONSES, "{" ASKED "}"), "'text':'Hello.'");
    assert_int_equal(metered, 3);
    assert_int_equal(reply.usage.input_tokens, MOCK_INPUT_TOKENS);
}

TEST(a_full_context_is_a_reply_and_the_error_that_clients_know)
{
    BEGIN("anthropic", { .end = MOCK_CONTEXT_FULL });
    assert_has(converse(CHAT, "{" HELLO "}"), "'code':'context_length_exceeded'");
    assert_int_equal(reply.end, REPLY_CONTEXT_FULL);
    assert_contains(converse(MESSAGES, "{" HELLO ",'stream':true}"), " 400 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_provider_may_not_run_a_tool_or_fetch),
        CASE(state_other_prices_and_the_unknown_are_refused),
        CASE(only_the_model_of_the_run_is_served),
        CASE(a_malformed_request_is_refused_with_its_place),
        CASE(what_the_client_runs_or_sends_inline_is_admitted),
        CASE(only_what_was_checked_is_sent),
        CASE(no_header_is_forwarded_but_harmless_betas),
        CASE(the_operators_settings_win_and_the_defaults_do_not),
        CASE(a_clients_bad_requests_are_its_own_and_never_stop_the_model),
        CASE(a_spent_account_stops_the_model_unless_the_client_wrote_those_words),
        CASE(a_403_or_a_404_stops_only_a_model_that_has_never_replied),
        CASE(no_secret_reaches_the_client),
        CASE(passing_faults_are_retried_out_of_the_clients_sight),
        CASE(a_full_context_is_a_reply_and_the_error_that_clients_know),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
