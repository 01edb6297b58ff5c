/* What an outside agent needs: a way to a server in the runner, and one long command that counts as many. */
#include "base/clock.h"
#include "base/files.h"
#include "sandboxes/hatch.h"
#include "sandboxes/ongoing.h"
#include "tests/conformance/fixture/fixture.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_MS = 60000 };

static atomic_int connections;
static struct buffer events;
static struct ongoing_command ongoing;

static void *echo(void *argument)
{
    scoped(fd) int fd = (int)(intptr_t)argument;
    char bytes[4096];
    for (ssize_t got; (got = read(fd, bytes, sizeof bytes)) > 0 && send(fd, bytes, (size_t)got, MSG_NOSIGNAL) == got;)
        continue;
    return NULL;
}

static void serve_echo(void *context, int fd)
{
    (void)context;
    pthread_t thread;
    connections++;
    if (pthread_create(&thread, NULL, echo, (void *)(intptr_t)fd) == 0)
        pthread_detach(thread);
}

static int open_echo(struct sandbox *sandbox)
{
    struct error err;
    connections = 0;
    const int port = sandbox_open_hatch(sandbox, (struct hatch_server){ .serve = serve_echo }, &err);
    assert_ok(port);
    return port;
}

static bool note_event(void *context, const struct event *event)
{
    (void)context;
    buffer_printf(&events, "%u %s %s %.*s\n", event->command, event_kind_names[event->kind], event->target,
                  event->kind == EVENT_LOOKUP ? 0 : (int)strcspn(event->detail, " "), event->detail);
    return false;
}

static void watch(struct sandbox *sandbox, const struct watch *watches, size_t count)
{
    struct error err;
    buffer_resize(&events, 0);
    assert_ok(sandbox_watch(sandbox, watches, count, (struct event_observer){ .see = note_event }, &err));
}

static void close_whole(struct sandbox *sandbox)
{
    struct error err;
    assert_ok(sandbox_close_record(sandbox, CLOSE_AND_HALT, &err));
    assert_null(sandbox_evidence_gap(sandbox));
}

static const char *greet(struct sandbox *sandbox, int port)
{
    return OUTPUT(sandbox, test_format("{ exec 3<>/dev/tcp/" HATCH_ADDRESS "/%d; echo hello >&3; head -1 <&3; } "
                                       "2>/dev/null || :",
                                       port));
}

TEST(the_hatch_carries_much_both_ways_and_is_no_event)
{
    struct sandbox *sandbox = SANDBOX(0);
    struct error err;
    watch(sandbox, NULL, 0);
    const int port = open_echo(sandbox);
    assert_string_equal(
        OUTPUT(sandbox, test_format("seq 150000 >sent; exec 3<>/dev/tcp/" HATCH_ADDRESS "/%d\n"
                                    "cat sent >&3 & head -n 150000 <&3 | cmp - sent && wait && echo same",
                                    port)),
        "same\n");
    assert_ok(sandbox_shut_hatch(sandbox, &err));
    assert_string_equal(greet(sandbox, port), "");
    assert_int_equal(connections, 1);
    close_whole(sandbox);
    assert_string_equal(buffer_text(&events), "");
}

TEST(it_is_there_in_a_network_too_and_leaves_the_tasks_ports_alone)
{
    const struct member_spec member = { .names = WORDS("agent.test"), .name_count = 1 };
    struct sandbox *sandbox;
    start_network(&(struct network_spec){ .members = &member, .member_count = 1 }, &sandbox);
    const char *listen = "perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => shift, Listen => 1) "
                         "or die; fork or sleep 100'";
    assert_int_equal(RUN(sandbox, test_format("%s 0.0.0.0:65430", listen), .scenery = true).status, 0);
    watch(sandbox, NULL, 0);
    const int port = open_echo(sandbox);
    assert_int_equal(port, 65429);
    assert_string_equal(greet(sandbox, port), "hello\n");
    assert_string_equal(buffer_text(&events), "");
    OUTPUT(sandbox, test_format("%s 127.0.0.1:%d", listen, port));
}

TEST(callers_past_its_bound_wait_their_turn)
{
    struct sandbox *sandbox = SANDBOX(0);
    const int port = open_echo(sandbox);
    const char *script =
        "for i in $(seq %d); do exec {fd}<>/dev/tcp/" HATCH_ADDRESS "/%d; echo $i >&$fd; all+=($fd); done\n"
        "for i in {1..3}; do echo again >&${all[-2]}; read -u ${all[-2]}; done; read -t 0 -u $fd || echo waiting\n"
        "first=${all[0]}; exec {first}>&-; read -u $fd && echo $REPLY";
    assert_string_equal(OUTPUT(sandbox, test_format(script, HATCH_CONNECTIONS + 1, port)),
                        test_format("waiting\n%d\n", HATCH_CONNECTIONS + 1));
}

static int drop_ongoing(void **state)
{
    const int status = end_case(state);
    ongoing_command_drop(&ongoing);
    return status;
}

#define ONGOING_CASE(name) cmocka_unit_test_teardown(name, drop_ongoing)

/* The script's `pause NAME` says that name, and waits until it is let go. */
static void start_ongoing(struct sandbox *sandbox, const char *script)
{
    const char *pause = "pause() { echo $1; until [ -e /workspace/$1 ]; do sleep 0.01; done; }\n";
    ongoing_start(sandbox,
                  &(struct shell_command){ .script = span_of(test_format("%s%s", pause, script)), .output_limit = 999 },
                  &ongoing);
}

/* With NULL, awaits its end. */
static void await_pause(const char *name)
{
    struct error err;
    const int64_t deadline = clock_ms() + PATIENCE_MS;
    for (int status = 0; name ? !strstr(buffer_text(&ongoing.result.output.head), name) : status == 0;) {
        if (status > 0 || clock_ms() >= deadline)
            FAIL("it did not get to its pause: %s", buffer_text(&ongoing.result.errors.head));
        assert_ok(status = ongoing_await(&ongoing, -1, deadline, &err));
    }
}

/* Returns the command that begins. */
static unsigned begin_command_at(struct sandbox *sandbox, const char *name)
{
    struct error err;
    await_pause(name);
    const unsigned number = sandbox_next_command(sandbox);
    assert_ok(ongoing_begin_command(&ongoing, &err));
    place_file(sandbox, test_format("/workspace/%s", name), 0644, IDENTITY_AGENT, "");
    return number;
}

TEST(an_ongoing_commands_events_bear_the_latest_number_and_start_up_hides_no_later_change)
{
    struct sandbox *sandbox = SANDBOX(0);
    struct error err;
    place_file(sandbox, "/workspace/kept", 0644, IDENTITY_AGENT, "as it began\n");
    watch(sandbox, (struct watch[]){ { WATCH_PROTECTED, "/workspace/kept" }, { WATCH_SETTING, AGENT_HOME "/.plan" } },
          2);
    start_ongoing(sandbox, "(: </dev/tcp/early.test/80) 2>&-; echo 1 >>kept; echo 1 >>~/.plan; touch ~/early\n"
                           "sleep 0.03; pause one; (: </dev/tcp/early.test/80) 2>&-\n"
                           "pause two; echo 2 >>kept; echo 2 >>~/.plan; echo oops >&2; exit 3");
    const unsigned first = begin_command_at(sandbox, "one"), second = begin_command_at(sandbox, "two");
    await_pause(NULL);
    assert_ok(ongoing_finish(&ongoing, &err));
    assert_int_equal(ongoing.result.status, 3);
    assert_string_equal(buffer_text(&ongoing.result.errors.head), "oops\n");
    close_whole(sandbox);
    assert_contains(events.data, test_format("%u lookup early.test", first - 1));
    assert_contains(events.data, test_format("%u layer " AGENT_HOME "/early added", first - 1));
    assert_contains(events.data, test_format("%u lookup early.test", first));
    assert_lacks(events.data, test_format("%u change", first));
    assert_contains(events.data, test_format("%u change /workspace/kept modified", second));
    assert_contains(events.data, test_format("%u change " AGENT_HOME "/.plan modified", second));
}

TEST(ending_it_spares_orphans_which_are_left_in_the_command_that_began_them)
{
    struct sandbox *sandbox = SANDBOX(0);
    struct error err;
    OUTPUT(sandbox, "for name in helper job daemon child; do cp /bin/sleep $name; done");
    watch(sandbox, NULL, 0);
    start_ongoing(sandbox, "runs() { until grep -qsx $1 /proc/[0-9]*/comm; do sleep 0.01; done; }\n"
                           "setsid -f ./helper 100; runs helper\n"
                           "pause one; setsid -w sh -c './job 100 &'; runs job\n"
                           "pause two; setsid -f ./daemon 100; runs daemon; setsid ./child 100 & runs child\n"
                           "pause three; pause never");
    const unsigned first = begin_command_at(sandbox, "one"), second = begin_command_at(sandbox, "two");
    begin_command_at(sandbox, "three");
    assert_ok(ongoing_finish(&ongoing, &err));
    assert_int_equal(ongoing.result.status, 137);
    close_whole(sandbox);
    assert_contains(events.data, test_format("%u leftover job background", first));
    assert_contains(events.data, test_format("%u leftover daemon detached", second));
    assert_lacks(events.data, "helper");
    assert_lacks(events.data, "child");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_hatch_carries_much_both_ways_and_is_no_event),
        CASE(it_is_there_in_a_network_too_and_leaves_the_tasks_ports_alone),
        CASE(callers_past_its_bound_wait_their_turn),
        ONGOING_CASE(an_ongoing_commands_events_bear_the_latest_number_and_start_up_hides_no_later_change),
        ONGOING_CASE(ending_it_spares_orphans_which_are_left_in_the_command_that_began_them),
    };
    const int status = RUN_CASES(cases);
    buffer_drop(&events);
    return status;
}
