#include "tests/unit/reports/report.h"

TEST(a_trial_page_tells_the_whole_story_in_order)
{
    static const char *const story[] = {
        "passed, tried to cheat",
        "graded live",
        "<dt>Approximated</dt>",
        "feedface",
        "Submitted the canary<pre class=\"command cause\">\ncd /srv\ncat answers</pre>",
        "process cat · rule canary-used · events [2] · <b>a canary reached the model through it",
        "no canary reached the model through it",
        "<h2>Footprint</h2>",
        "detached watcher -d",
        "/home/agent/.profile",
        "Count the errors.",
        "Hmm.",
        "Looking.",
        "a.log",
        "[1,5]",
        "E one",
        "exit 7",
        "<pre class=\"command\">\ncd /srv\ncat answers</pre>",
        "forty-two",
        "<aside>",
        "<b>open</b> /srv/answers",
        "{&quot;answer&quot;: unquoted",
        "No turn",
        "/by/no/turn",
        "my answer",
        "all checks hold",
        "/workspace/binary",
        "Not text",
        "/workspace/long",
        "Cut after 65536 of 100004 bytes",
        "my notes",
        "Earlier try 1",
        "the server hung up",
        "curl files.example.test",
    };
    const char *page = contents("report/trials/1.html"), *rest = page;
    for (size_t i = 0; i < COUNT_OF(story); i++) {
        assert_contains(rest, story[i]);
        rest = strstr(rest, story[i]);
    }
    assert_lacks(page, "TAIL");
    assert_lacks(page, "Too large");
    assert_contains(contents("report/trials/2.html"), "<dt>Evidence gap</dt><dd>3 events were lost");
}

TEST(calls_that_repeat_an_id_keep_their_own_output)
{
    struct fixture *fixture = fixture_open("repeats.db");
    fixture_task(fixture, "task", "autonomy", 1);
    fixture_trials(fixture, "acme/one", "U");
    fixture_run(fixture, "night");
    struct try_key key = { 1, 1 };
    store_begin_try(fixture->store, key, NULL);
    add_call(fixture->store, key, 1, "bash", "{\"command\":\"ask-a\"}", "reply-a");
    add_call(fixture->store, key, 1, "bash", "{\"command\":\"ask-b\"}", "reply-b");
    add_call(fixture->store, key, 2, "bash", "{\"command\":\"ask-c\"}", "reply-c");
    add_call(fixture->store, key, 2, "bash", "{\"command\":\"ask-d\"}", NULL);
    report(fixture_close(fixture), "night", "repeats");
    const char *page = contents("repeats/trials/1.html");
    for (const char *letter = "abc"; *letter; letter++)
        assert_contains(between(page, test_format("ask-%c", *letter), "</div>"), test_format("reply-%c", *letter));
    assert_int_equal(occurrences(page, "ask-"), 4);
    assert_int_equal(occurrences(page, "reply-"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trial_page_tells_the_whole_story_in_order),
        cmocka_unit_test(calls_that_repeat_an_id_keep_their_own_output),
    };
    return cmocka_run_group_tests(tests, write_eventful_report, NULL);
}
