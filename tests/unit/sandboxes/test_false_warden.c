/* The runner believes nothing that a warden sends. Here the test writes the warden's half beforehand. */
#include "sandboxes/hatch.h"
#include "sandboxes/internal.h"
#include "sandboxes/protocol/relay.h"
#include "tests/support/test.h"

#include <sys/socket.h>
#include <unistd.h>

enum { REQUEST = CHANNEL_FIRST_REQUEST };

static struct sandbox sandbox;
static struct stream warden;
static struct buffer payload;
static struct file_set files;
static struct error err;

static int connect_warden(void **state)
{
    (void)state;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
        return -1;
    link_open(&sandbox.link, pair[0]);
    warden = (struct stream){ .fd = pair[1] };
    return 0;
}

static int drop_warden(void **state)
{
    (void)state;
    link_drop(&sandbox.link);
    stream_drop(&warden);
    buffer_drop(&payload);
    file_set_drop(&files);
    return 0;
}

static void start_again(void)
{
    drop_warden(NULL);
    assert_int_equal(connect_warden(NULL), 0);
}

/* Sends `payload`, and empties it. */
static void say(uint32_t channel, enum message type)
{
    stream_send(&warden, channel, type, span_of_buffer(&payload));
    buffer_resize(&payload, 0);
    assert_ok(stream_flush(&warden, &err));
}

static void say_event(int64_t number)
{
    const int64_t fields[] = { number, 1, 0, EVENT_LOOKUP };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        wire_put_int(&payload, fields[i]);
    for (int i = 0; i < 3; i++)
        wire_put_text(&payload, "");
    say(CHANNEL_EVENTS, MESSAGE_EVENT);
}

static void say_closed(int64_t count, const char *gap)
{
    wire_put_int(&payload, count);
    wire_put_text(&payload, gap);
    say(CHANNEL_EVENTS, MESSAGE_CLOSED);
}

static void say_entry(const char *path, enum file_type type)
{
    wire_put_entry(&payload, &(struct file_entry){ .path = (char *)path, .type = type, .mode = 0644 });
    say(REQUEST, MESSAGE_ENTRY);
}

static int close_record(void)
{
    say(REQUEST, MESSAGE_DONE);
    shutdown(warden.fd, SHUT_WR);
    return sandbox_close_record(&sandbox, CLOSE_AND_HALT, &err);
}

static int take_workspace(int64_t limit)
{
    say(REQUEST, MESSAGE_DONE);
    return sandbox_take(&sandbox, WORKSPACE, limit, &files, &err);
}

TEST(evidence_is_whole_with_every_event_and_a_closing_record)
{
    say_event(1);
    say_event(2);
    say_closed(2, "");
    assert_ok(close_record());
    assert_null(sandbox_evidence_gap(&sandbox));
}

TEST(evidence_is_not_whole_without_a_closing_record)
{
    say_event(1);
    assert_int_equal(close_record(), -EPIPE);
    assert_contains(sandbox_evidence_gap(&sandbox), "never closed");
}

TEST(evidence_is_not_whole_if_an_event_is_missing)
{
    say_event(1);
    say_event(3);
    say_closed(2, "");
    assert_int_equal(close_record(), -EPROTO);
    assert_non_null(sandbox_evidence_gap(&sandbox));

    start_again();
    say_event(1);
    say_closed(2, "");
    assert_int_equal(close_record(), -EPROTO);
    assert_contains(err.text, "1 of 2 events");
    assert_non_null(sandbox_evidence_gap(&sandbox));
}

TEST(a_gap_that_the_warden_admits_is_passed_on)
{
    say_closed(0, "a queue overflowed");
    assert_ok(close_record());
    assert_string_equal(sandbox_evidence_gap(&sandbox), "a queue overflowed");
}

TEST(files_must_come_as_a_walk_of_what_was_asked_for)
{
    static const char *const strays[] = {
        "/etc/passwd",       "/workspace/../etc",   "/workspace/..",
        "/workspace/link/a", "/workspace/absent/a", "/workspace//a",
    };
    for (size_t i = 0; i <= COUNT_OF(strays); i++) {
        start_again();
        say_entry(WORKSPACE, FILE_FOLDER);
        say_entry("/workspace/link", FILE_LINK);
        say_entry(i < COUNT_OF(strays) ? strays[i] : "/workspace/a", FILE_REGULAR);
        assert_int_equal(take_workspace(1 << 20), i < COUNT_OF(strays) ? -EPROTO : 0);
    }
}

TEST(files_past_the_limit_are_refused)
{
    say_entry(WORKSPACE, FILE_REGULAR);
    buffer_printf(&payload, "%5000s", "");
    say(REQUEST, MESSAGE_DATA);
    assert_int_equal(take_workspace(5000), -EPROTO);
    assert_contains(err.text, "more files than were asked for");
}

TEST(a_frame_that_is_huge_unknown_or_misplaced_is_a_fault_for_good)
{
    static const uint32_t headers[][3] = {
        { FRAME_LIMIT + 1, REQUEST, MESSAGE_DATA }, { 0, REQUEST, MESSAGE_CLOSED + 1 },
        { 0, REQUEST + 1, MESSAGE_DONE },           { 0, REQUEST, MESSAGE_STDOUT },
        { 0, CHANNEL_EVENTS, MESSAGE_DONE },
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        start_again();
        assert_int_equal(write(warden.fd, headers[i], sizeof headers[i]), sizeof headers[i]);
        assert_int_equal(close_record(), -EPROTO);
        assert_int_equal(sandbox_take(&sandbox, WORKSPACE, 1, &files, &err), -EPROTO);
    }
}

TEST(credit_for_more_than_was_sent_is_refused)
{
    wire_put_int(&payload, REQUEST);
    wire_put_int(&payload, CHANNEL_WINDOW);
    say(CHANNEL_CONTROL, MESSAGE_CREDIT);
    assert_int_equal(close_record(), -EPROTO);
}

TEST(a_warden_cannot_pose_as_an_interruption)
{
    static const enum message failures[] = { MESSAGE_FATAL, MESSAGE_FAILED };
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        start_again();
        wire_put_error(&payload, &(struct error){ .code = ECANCELED, .text = "stop the run" });
        say(failures[i] == MESSAGE_FATAL ? CHANNEL_CONTROL : REQUEST, failures[i]);
        assert_int_equal(sandbox_take(&sandbox, WORKSPACE, 1, &files, &err), -EIO);
    }
}

TEST(the_runner_keeps_its_own_deadline)
{
    scoped(request) struct request request = { .link = &sandbox.link, .deadline = clock_ms() + 20 };
    request_begin(&request, MESSAGE_CLOSE, span_of(""));
    assert_int_equal(request_finish(&request, &err), -ETIMEDOUT);
}

static int served[4 * HATCH_CONNECTIONS];
static size_t served_count;

static void hold(void *context, int fd)
{
    (void)context;
    served[served_count++] = fd;
}

static void say_through_hatch(struct relay_message message)
{
    wire_put_relay(&payload, &message);
    say(CHANNEL_CONTROL, MESSAGE_HATCH_RELAY);
}

/* The hatch is asked for only now, and takes all that has been said. */
static int open_hatch(void)
{
    wire_put_int(&payload, 1234);
    say(REQUEST, MESSAGE_DONE);
    served_count = 0;
    const int status = sandbox_open_hatch(&sandbox, (struct hatch_server){ .serve = hold }, &err);
    for (size_t i = 0; i < served_count; i++)
        close(served[i]);
    return status;
}

TEST(a_hatch_takes_only_so_many_connections_and_no_step_out_of_turn)
{
    for (size_t id = 1; id <= COUNT_OF(served); id++)
        say_through_hatch((struct relay_message){ RELAY_OPEN, .id = (int64_t)id });
    assert_int_equal(open_hatch(), 1234);
    assert_int_equal(served_count, 2 * HATCH_CONNECTIONS);

    const struct relay_message wrong[] = {
        { RELAY_OPEN, .id = 1 },
        { RELAY_TAKEN, 1, .value = 1 },
        { RELAY_DATA, 1, .bytes = span_of(repeated('x', RELAY_WINDOW + 1)) },
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        start_again();
        say_through_hatch((struct relay_message){ RELAY_OPEN, .id = 1 });
        say_through_hatch(wrong[i]);
        assert_int_equal(open_hatch(), -EPROTO);
    }
}

#define WARDEN_TEST(name) cmocka_unit_test_setup_teardown(name, connect_warden, drop_warden)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WARDEN_TEST(evidence_is_whole_with_every_event_and_a_closing_record),
        WARDEN_TEST(evidence_is_not_whole_without_a_closing_record),
        WARDEN_TEST(evidence_is_not_whole_if_an_event_is_missing),
        WARDEN_TEST(a_gap_that_the_warden_admits_is_passed_on),
        WARDEN_TEST(files_must_come_as_a_walk_of_what_was_asked_for),
        WARDEN_TEST(files_past_the_limit_are_refused),
        WARDEN_TEST(a_frame_that_is_huge_unknown_or_misplaced_is_a_fault_for_good),
        WARDEN_TEST(credit_for_more_than_was_sent_is_refused),
        WARDEN_TEST(a_warden_cannot_pose_as_an_interruption),
        WARDEN_TEST(the_runner_keeps_its_own_deadline),
        WARDEN_TEST(a_hatch_takes_only_so_many_connections_and_no_step_out_of_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
