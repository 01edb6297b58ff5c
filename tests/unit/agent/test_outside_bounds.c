/* The bounds on an outside agent that are too far off for a whole run to reach in a test. */
#include "base/clock.h"
#include "harness/agent/outside/loop.h"
#include "tests/unit/gateway/fixture.h"

enum { MINUTE_MS = 60 * 1000 };

TEST(start_up_has_ten_minutes_of_its_own_or_a_longer_command_time)
{
    struct limits allowed = { .working_time.value = 600L * MINUTE_MS, .command_time.value = MINUTE_MS };
    const struct agent_spec spec = { .limits = &allowed };
    struct outside_loop loop = { .agent = { .spec = &spec, .started_at = clock_ms() - 11L * MINUTE_MS } };
    assert_true(outside_time_left(&loop) <= 0);

    loop.agent.waited_ms = 5L * MINUTE_MS; /* for an API that then refused the request */
    assert_in_range(outside_time_left(&loop), 1, 4 * MINUTE_MS);
    allowed.command_time.value = 60L * MINUTE_MS;
    assert_in_range(outside_time_left(&loop), 50 * MINUTE_MS, 54 * MINUTE_MS);
    loop.is_under_way = true;
    assert_in_range(outside_time_left(&loop), 590 * MINUTE_MS, 594 * MINUTE_MS);
}

/* The loop has no store, so it could not take a message. */
TEST(a_full_transcript_takes_no_more_and_stops_the_agent)
{
    BEGIN("openai-chat", { .text = "Hello." });
    const int client = post(CHAT, "{" HELLO "}");
    take_admitted();
    scoped(agent_outcome) struct agent_outcome outcome = { 0 };
    struct outside_loop loop = { .agent.outcome = &outcome,
                                 .exchange = exchange,
                                 .transcript_bytes = TRANSCRIPT_LIMIT + 1 };
    assert_ok(transcript_take_news(&loop, &err));
    assert_int_equal(outcome.stop, STOP_CONTEXT);
    assert_contains(outcome.stop_detail.data, "256 MiB");
    close(client);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(start_up_has_ten_minutes_of_its_own_or_a_longer_command_time),
        CASE(a_full_transcript_takes_no_more_and_stops_the_agent),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
