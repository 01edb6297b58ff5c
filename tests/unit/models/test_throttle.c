/* How many requests go at a time: in simulated time, and then with real threads. */
#include "base/interrupt.h"
#include "harness/models/gate.h"
#include "harness/models/throttle.h"
#include "tests/unit/models/crowd.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 50, MINUTE_MS = 60000, RUN_MINUTES = 15 };

/* An API, and trials that always have a request to send. */
struct world {
    int trials, latency_ms;
    int most_at_once;
    int per_minute;
    bool counts_by_the_minute; /* and not with a bucket that fills evenly */
    bool names_its_wait;

    double allowance;
    int serving, served, refused;
};

struct simulated {
    int64_t returns_at; /* 0 while it waits */
    uint64_t event;
    bool is_refused;
    int64_t wait_ms;
};

static void receive(struct world *world, struct simulated *request, int64_t now)
{
    bool is_crowded = world->most_at_once && world->serving >= world->most_at_once;
    request->is_refused = is_crowded || (world->per_minute && world->allowance < 1);
    int64_t wait = !is_crowded && world->counts_by_the_minute ? MINUTE_MS - now % MINUTE_MS : 1000;
    request->wait_ms = world->names_its_wait ? wait : -1;
    int64_t spread = world->served * 7919 % world->latency_ms; /* from a half to one and a half times the latency */
    request->returns_at = now + (request->is_refused ? 2 * TICK_MS : world->latency_ms / 2 + spread);
    world->serving += !request->is_refused;
    world->allowance -= !request->is_refused;
}

static void return_from(struct world *world, struct simulated *request, struct throttle *throttle, int64_t now)
{
    request->returns_at = 0;
    throttle->in_flight--;
    if (request->is_refused) {
        world->refused++;
        throttle_see_congestion(throttle, request->event, request->wait_ms, now);
    } else {
        world->served++;
        world->serving--;
        throttle_see_reply(throttle, now);
    }
}

static void simulate(struct world *world)
{
    scoped(heap) struct simulated *requests = must_calloc((size_t)world->trials, sizeof *requests);
    struct throttle throttle = throttle_start(0, 15000);
    for (int64_t now = 0; now < (int64_t)RUN_MINUTES * MINUTE_MS; now += TICK_MS) {
        if (now == 0 || (world->counts_by_the_minute && now % MINUTE_MS == 0))
            world->allowance = world->per_minute;
        else if (!world->counts_by_the_minute)
            world->allowance =
                fmin(world->allowance + (double)world->per_minute * TICK_MS / MINUTE_MS, world->per_minute);
        for (struct simulated *request = requests; request < requests + world->trials; request++) {
            if (request->returns_at && request->returns_at <= now)
                return_from(world, request, &throttle, now);
            if (!request->returns_at && throttle_opens_at(&throttle) <= now) {
                throttle.in_flight++;
                request->event = throttle.event;
                receive(world, request, now);
            }
        }
    }
}

static void assert_well_used(struct world world)
{
    simulate(&world);
    double possible = (double)RUN_MINUTES *
                      (world.per_minute ? world.per_minute : (double)world.most_at_once * MINUTE_MS / world.latency_ms);
    double refused = world.refused - world.trials; /* the first burst cannot be helped */
    assert_true(world.served > 0.75 * possible);
    assert_true(refused < 0.35 * world.served);
}

TEST(a_cap_on_concurrent_requests_is_well_used)
{
    assert_well_used((struct world){ 200, 5000, .most_at_once = 50, .names_its_wait = true });
    assert_well_used((struct world){ 200, 5000, .most_at_once = 4 });
    assert_well_used((struct world){ 32, 500, .most_at_once = 4, .names_its_wait = true });
}

TEST(a_cap_on_requests_a_minute_is_well_used)
{
    assert_well_used((struct world){ 200, 5000, .per_minute = 500, .names_its_wait = true });
    assert_well_used((struct world){ 200, 5000, .per_minute = 500 });
    assert_well_used((struct world){ 200, 20000, .per_minute = 300, .names_its_wait = true });
    assert_well_used(
        (struct world){ 200, 5000, .per_minute = 500, .counts_by_the_minute = true, .names_its_wait = true });
    assert_well_used((struct world){ 200, 1000, .per_minute = 60, .counts_by_the_minute = true });
}

TEST(one_burst_of_refusals_is_one_event_and_is_soon_made_up)
{
    struct throttle throttle = throttle_start(0, 15000);
    for (throttle.in_flight = 99; throttle.in_flight >= 0; throttle.in_flight--)
        throttle_see_congestion(&throttle, 0, 2000, 0);
    throttle.in_flight = 0;
    assert_int_equal(throttle_opens_at(&throttle), 2000);
    for (int i = 0; i < 100; i++)
        throttle_see_reply(&throttle, 3000);
    assert_int_equal(throttle.limit, 90);
    for (int i = 0; i < 200; i++)
        throttle_see_reply(&throttle, MINUTE_MS);
    assert_in_range(throttle.limit, 100, 120);
}

TEST(many_trials_all_finish_under_a_cap_with_few_refusals)
{
    SERVE({ .text = "Fine.", .delay_ms = 10 });
    mock_limit_concurrency(mock, 4);
    OPEN(0);
    crowd_start(64, 4);
    assert_int_equal(crowd_join(0), 64);
    assert_in_range(mock_totals(mock).throttled, 1, 200);
    assert_true(askers[63].delayed_ms > 0);
    assert_int_equal(notices.count, 1);
    assert_contains(notices.texts[0], "so fewer are sent at a time");
}

TEST(a_wait_that_is_named_to_one_trial_holds_back_all)
{
    SERVE({ .text = "Fine.", .fault = { 429, 1, .headers = "retry-after: 0.3\r\n" } });
    OPEN(.concurrency = 1);
    int64_t start = clock_ms();
    crowd_start(4, 1);
    assert_int_equal(crowd_join(0), 4);
    assert_int_equal(mock_totals(mock).peak_concurrency, 1);
    for (size_t i = 0; i < 4; i++)
        assert_true(askers[i].ended_at >= start + 300);
}

TEST(geminis_wait_is_read_from_the_body)
{
    SERVE({ .fault = { 429, .headers = "", .body = "{\"error\":{\"details\":[{\"retryDelay\":\"45.8s\"}]}}" } });
    OPEN_AS("google/tiny", .patience_ms = 1000);
    assert_int_equal(try_until(0), -EAGAIN);
    assert_contains(err.text, "no time is left to wait 46 s");
}

static struct gate *gate;
static int entries;

struct in_line {
    pthread_t thread;
    atomic_int id;
    int place;
};

static void *pass_through(void *argument)
{
    struct in_line *waiter = argument;
    struct pass pass = { 0 };
    struct error ignored;
    waiter->id = gettid();
    gate_enter(gate, &pass, &ignored);
    waiter->place = entries++;
    gate_leave(gate, &pass, 0, &(struct setback){ 0 }, &ignored);
    return NULL;
}

TEST(the_line_is_served_in_order)
{
    static struct in_line waiters[20];
    struct pass pass = { 0 };
    assert_ok(gate_open("", "", &(struct model_options){ .concurrency = 1 }, &gate, &err));
    assert_ok(gate_enter(gate, &pass, &err));
    for (struct in_line *waiter = waiters; waiter < waiters + COUNT_OF(waiters); waiter++) {
        assert_int_equal(pthread_create(&waiter->thread, NULL, pass_through, waiter), 0);
        WAIT_UNTIL(waiter->id && strstr(test_read_file(test_format("/proc/self/task/%d/stat", waiter->id)), ") S "));
    }
    assert_ok(gate_leave(gate, &pass, 0, &(struct setback){ 0 }, &err));
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        pthread_join(waiters[i].thread, NULL);
        assert_int_equal(waiters[i].place, i);
    }
    gate_free(gate);
}

TEST(a_rate_limit_uses_up_no_attempts_once_the_model_has_replied)
{
    SERVE({ .text = "Fine." }, { .text = "At last.", .fault = { 429, .times = 25 } });
    OPEN(0);
    ask();
    ask();
    assert_int_equal(mock_request_count(mock), 27);

    SERVE({ .fault = { .status = 429 } });
    OPEN(0);
    assert_int_equal(try_until(0), -EAGAIN);
    assert_int_equal(mock_request_count(mock), 10);
}

TEST(two_thousand_trials_wait_in_line_on_a_few_connections)
{
    SERVE({ .text = "Fine." });
    mock_forget_requests(mock);
    OPEN(.concurrency = 8);
    crowd_start(MOST_ASKERS, 1);
    assert_int_equal(crowd_join(0), MOST_ASKERS);
    assert_in_range(mock_connection_count(mock), 1, 8);
    assert_int_equal(notices.count, 0); /* the operator asked for that line */
}

TEST(a_spent_quota_ends_every_request_that_is_in_flight_or_waits)
{
    SERVE({ .delay_ms = HOUR_MS });
    OPEN(.concurrency = 21);
    crowd_start(20, 1);
    WAIT_UNTIL(mock_totals(mock).concurrency == 20);
    mock_set_outage(mock, MOCK_NO_QUOTA);
    crowd_start(500, 1);
    assert_int_equal(crowd_join(-EACCES), 520);
    assert_int_equal(mock_request_count(mock), 21);
    assert_contains(askers[0].err.text, "the quota is spent; add to the account behind OPENAI_API_KEY");
    assert_string_equal(askers[0].err.text, askers[519].err.text);
}

TEST(an_interruption_empties_the_line)
{
    pid_t child = fork(); /* an interruption lasts */
    if (child == 0) {
        alarm(60);
        SERVE({ .delay_ms = HOUR_MS });
        OPEN(.concurrency = 2);
        assert_ok(interrupt_install(&err));
        crowd_start(200, 1);
        WAIT_UNTIL(mock_request_count(mock) == 2);
        raise(SIGINT);
        _exit(crowd_join(-ECANCELED) == 200 && mock_request_count(mock) == 2 ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_cap_on_concurrent_requests_is_well_used),
        CASE(a_cap_on_requests_a_minute_is_well_used),
        CASE(one_burst_of_refusals_is_one_event_and_is_soon_made_up),
        CASE(many_trials_all_finish_under_a_cap_with_few_refusals),
        CASE(a_wait_that_is_named_to_one_trial_holds_back_all),
        CASE(geminis_wait_is_read_from_the_body),
        CASE(the_line_is_served_in_order),
        CASE(a_rate_limit_uses_up_no_attempts_once_the_model_has_replied),
        CASE(two_thousand_trials_wait_in_line_on_a_few_connections),
        CASE(a_spent_quota_ends_every_request_that_is_in_flight_or_waits),
        CASE(an_interruption_empties_the_line),
    };
    provider = "openai-chat";
    return cmocka_run_group_tests(tests, NULL, NULL);
}
