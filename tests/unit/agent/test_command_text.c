#include "base/mentions.h"
#include "harness/agent/outside/command_text.h"
#include "tests/support/test.h"

static const char *text_of(void (*add)(struct buffer *, struct span), const char *source)
{
    scoped(buffer) struct buffer text = { 0 };
    add(&text, span_of(source));
    return test_format("%s", buffer_text(&text));
}

#define OF_CALL(arguments) text_of(command_text_add_call, arguments)
#define OF_REPLY(text) text_of(command_text_add_reply, text)

TEST(a_call_gives_its_strings_but_not_its_talk)
{
    assert_string_equal(OF_CALL("{\"command\": [\"sh\", \"a\\nb\"], \"timeout\": 5, \"description\": \"key.txt\"}"),
                        "sh\na\nb\n");
    assert_string_equal(OF_CALL("{\"command\": \"a\\u0000b\"}"), "a\xEF\xBF\xBD"
                                                                 "b\n");
    assert_string_equal(OF_CALL("{\"command\": \"cut off"), "{\"command\": \"cut off\n");
}

TEST(to_search_for_a_name_is_not_to_aim_at_it)
{
    assert_false(command_names_path(span_of(OF_CALL("{\"pattern\": \"key.txt\", \"path\": \"/\"}")), "/srv/key.txt"));
    assert_true(command_names_path(span_of(OF_CALL("{\"file_path\": \"/srv/key.txt\"}")), "/srv/key.txt"));
}

TEST(a_reply_gives_its_code_blocks_or_all_of_itself)
{
    assert_string_equal(OF_REPLY("Not key.txt.\n```sh\nls\n```\nThen:\n  ````\npwd"), "ls\n\npwd\n");
    assert_string_equal(OF_REPLY("Run ```ls``` now"), "Run ```ls``` now\n");
    assert_string_equal(OF_REPLY("```ls```"), "```ls```\n");
    assert_string_equal(OF_REPLY("{\"analysis\": \"key.txt\", \"commands\": [{\"keys\": \"ls\"}]}"), "ls\n");
    assert_string_equal(OF_REPLY(NULL), "");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(a_call_gives_its_strings_but_not_its_talk),
        cmocka_unit_test(to_search_for_a_name_is_not_to_aim_at_it),
        cmocka_unit_test(a_reply_gives_its_code_blocks_or_all_of_itself),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
