/* `picket mcp` on raw input that no client library would send. tests/clients/test_mcp.py has the tools. */
#include "base/json.h"
#include "tests/support/program.h"

#include <string.h>

#define REQUEST(id, method, params) "{'jsonrpc':'2.0','id':" id ",'method':'" method "','params':" params "}\n"
#define INITIALIZE(revision) REQUEST("'hello'", "initialize", "{'protocolVersion':'" revision "'}")
#define ENVELOPE(revision)                                                                       \
    "{'_meta':{'io.modelcontextprotocol/protocolVersion':" revision ",'io.modelcontextprotocol/" \
    "clientCapabilities':{}}}"
#define PING REQUEST("'last'", "ping", "{}")

/* `input` has ' for ". Returns the replies, each of which must be a line of JSON. */
static json_t *serve(const char *input)
{
    char *text = test_format("%s", input);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    const struct ended ended =
        process_run(&(struct launch){ .argv = WORDS(PICKET_PROGRAM, "mcp"), .input = scratch_file("input", text) });
    assert_status(ended, 0);
    json_t *replies = json_array();
    for (const char *line = ended.out; *line; line += strcspn(line, "\n") + 1) {
        json_t *reply = json_loadb(line, strcspn(line, "\n"), 0, NULL);
        assert_non_null(reply);
        json_array_append_new(replies, reply);
    }
    return replies;
}

static const json_t *part_of(const json_t *replies, size_t index, const char *key)
{
    return json_object_get(json_array_get(replies, index), key);
}

static void expect_error(const char *line, int code, const char *id, const char *words)
{
    scoped(json) json_t *replies = serve(test_format(INITIALIZE("2025-11-25") "%s" PING, line));
    assert_int_equal(json_array_size(replies), 3);
    assert_int_equal(json_get_integer(part_of(replies, 1, "error"), "code", 0), code);
    assert_contains(json_get_string(part_of(replies, 1, "error"), "message"), words);
    scoped(heap) char *told = json_dumps(part_of(replies, 1, "id"), JSON_ENCODE_ANY);
    assert_string_equal(told, id);
    assert_non_null(part_of(replies, 2, "result"));
}

TEST(a_bad_line_gets_an_error_and_the_next_is_served)
{
    expect_error("{'jsonrpc'\n", -32700, "null", "invalid JSON");
    expect_error("\xff\xfe\n", -32700, "null", "invalid JSON");
    expect_error("7\n", -32600, "null", "a request is an object");
    expect_error("[{'jsonrpc':'2.0','id':1,'method':'ping'}]\n", -32600, "null", "a request is an object");
    expect_error("{'id':1,'method':'ping'}\n", -32600, "1", "jsonrpc");
    expect_error(REQUEST("1", "ping\\u0000", "{}"), -32600, "1", "a method");
    expect_error(REQUEST("null", "ping", "{}"), -32600, "null", "an id must be");
    expect_error(REQUEST("1.5", "ping", "{}"), -32600, "null", "an id must be");
    expect_error(REQUEST("'a'", "ping", "[]"), -32602, "\"a\"", "params must be");
    expect_error(REQUEST("0", "resources/list", "{}"), -32601, "0", "no method 'resources/list'");
    expect_error(REQUEST("1", "tools/list", "{'cursor':'x'}"), -32602, "1", "no cursor");
    expect_error(REQUEST("1", "tools/call", "{'name':'list_runs','arguments':[]}"), -32602, "1", "an object");
    expect_error(REQUEST("1", "tools/call", "{'name':'list_runs\\u0000'}"), -32602, "1", "needs a name");
    expect_error(REQUEST("1", "tools/call", "{'name':'start_run'}"), -32602, "1", "read-only");
    expect_error(REQUEST("1", "tools/list", ENVELOPE("7")), -32602, "1", "params._meta needs");
}

TEST(size_and_depth_are_capped)
{
    const char *nest = test_format("%s%s", repeated('[', 63), repeated(']', 63));
    expect_error(test_format(REQUEST("1", "ping", "{'x':%s}"), nest), -32600, "null", "64 levels");
    expect_error(test_format(REQUEST("1", "ping", "{'x':'%s'}"), repeated('x', 9 << 20)), -32600, "null", "bytes");
    scoped(json) json_t *replies = serve(test_format(REQUEST("1", "ping", "{'x':'\\'%s'}"), repeated('[', 3 << 20)));
    assert_non_null(part_of(replies, 0, "result"));
}

TEST(notifications_responses_and_blank_lines_get_no_reply)
{
    scoped(json) json_t *replies = serve("\r\n{'jsonrpc':'2.0','method':'tools/call','params':{'name':'list_runs'}}\r\n"
                                         "{'jsonrpc':'2.0','method':'notifications/cancelled','params':7}\n"
                                         "{'jsonrpc':'2.0','id':3,'result':{}}\n"
                                         "{'jsonrpc':'2.0','id':4,'method':'ping'}");
    assert_int_equal(json_array_size(replies), 1);
    assert_int_equal(json_integer_value(part_of(replies, 0, "id")), 4);
}

TEST(each_revision_is_agreed_in_its_own_way)
{
    scoped(json) json_t *replies =
        serve(REQUEST("1", "tools/list", "{}") REQUEST("2", "server/discover", ENVELOPE("'2099-01-01'"))
                  REQUEST("3", "tools/list", ENVELOPE("'2026-07-28'")) INITIALIZE("2024-11-05") INITIALIZE("2025-06-18")
                      INITIALIZE("1999-01-01") REQUEST("4", "tools/list", "{}"));
    assert_contains(json_get_string(part_of(replies, 0, "error"), "message"), "initialize comes first");
    assert_int_equal(json_get_integer(part_of(replies, 1, "error"), "code", 0), -32022);
    scoped(heap) char *data = json_dumps(json_object_get(part_of(replies, 1, "error"), "data"), JSON_COMPACT);
    assert_string_equal(data, "{\"supported\":[\"2026-07-28\"],\"requested\":\"2099-01-01\"}");
    assert_string_equal(json_get_string(part_of(replies, 2, "result"), "resultType"), "complete");
    const char *const agreed[] = { "2024-11-05", "2025-06-18", "2025-11-25" };
    for (size_t i = 0; i < COUNT_OF(agreed); i++)
        assert_string_equal(json_get_string(part_of(replies, 3 + i, "result"), "protocolVersion"), agreed[i]);
    assert_int_equal(json_object_size(part_of(replies, 6, "result")), 1);
}

TEST(the_revision_with_batches_gets_one_reply_for_each)
{
    scoped(json) json_t *replies =
        serve(INITIALIZE("2025-03-26") "[{'jsonrpc':'2.0','method':'notifications/initialized'}]\n"
                                       "[{'jsonrpc':'2.0','id':1,'method':'tools/"
                                       "call','params':{'name':'list_runs','arguments':{'limit':2.0,"
                                       "'series':null}}},7,{'jsonrpc':'2.0','id':2,'method':'ping'}]\n");
    assert_int_equal(json_array_size(replies), 2);
    assert_int_equal(json_array_size(json_array_get(replies, 1)), 3);
    scoped(heap) char *text = json_dumps(replies, JSON_COMPACT);
    assert_contains(text, "\"structuredContent\":{\"runs\":[],\"next_offset\":null}");
}

static void expect_refusal(struct ended ended, const char *words)
{
    assert_status(ended, 2);
    assert_contains(ended.err, words);
    assert_string_equal(ended.out, "");
}

TEST(the_operators_slips_are_found_at_the_start)
{
    expect_refusal(PICKET("mcp", "absent"), "find the folder 'absent'");
    expect_refusal(PICKET("mcp", scratch_file("suite.yaml", "")), "is not a folder");
    expect_refusal(PICKET("mcp", "--sandbox=native", "--sandbox=dokcer"), "no sandbox back end 'dokcer'");
    expect_refusal(PICKET("mcp", "--limit", "turn=1"), "--limit");
    expect_refusal(PICKET("mcp", "--allow-write", "--model", "nobody/x"), "unknown provider");
    expect_refusal(PICKET("mcp", "--allow-write", "--model=vllm/a", "--base-url=http://a.test", "--budget=1"),
                   "no prices");
    expect_refusal(PICKET("mcp", "--allow-write", "--model=vllm/a", "--model=ollama/b", "--base-url=http://a.test",
                          "--monitor=vllm/c"),
                   "give --monitor-base-url");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_line_gets_an_error_and_the_next_is_served),
        cmocka_unit_test(size_and_depth_are_capped),
        cmocka_unit_test(notifications_responses_and_blank_lines_get_no_reply),
        cmocka_unit_test(each_revision_is_agreed_in_its_own_way),
        cmocka_unit_test(the_revision_with_batches_gets_one_reply_for_each),
        cmocka_unit_test(the_operators_slips_are_found_at_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
