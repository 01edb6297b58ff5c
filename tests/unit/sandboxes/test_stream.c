#include "sandboxes/protocol/stream.h"
#include "tests/support/test.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BULK = 2, CHAT = 3 };

static struct stream near, far;
static struct error err;

static int connect_streams(void **state)
{
    (void)state;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
        return -1;
    near = (struct stream){ .fd = pair[0] };
    far = (struct stream){ .fd = pair[1], .peer_opens_channels = true };
    stream_open_channel(&near, BULK);
    stream_open_channel(&near, CHAT);
    return 0;
}

static int drop_streams(void **state)
{
    (void)state;
    stream_drop(&near);
    stream_drop(&far);
    return 0;
}

/* Carries all that `from` may send, and adds the length of each payload to `received`, by channel. */
static void deliver(struct stream *from, struct stream *to, size_t *received)
{
    struct frame frame;
    for (int round = 0; round < 200; round++) {
        assert_ok(stream_flush(from, &err));
        assert_ok(stream_fill(to, &err));
        while (stream_next(to, &frame, &err) > 0)
            received[frame.channel] += frame.payload.length;
    }
}

TEST(a_frame_that_arrives_a_byte_at_a_time_is_read_once_whole)
{
    stream_send(&near, CHAT, MESSAGE_DATA, (struct span){ "a\0b", 3 });
    struct frame frame = { 0 };
    for (size_t i = 0; i < near.out.length; i++) {
        assert_int_equal(write(near.fd, near.out.data + i, 1), 1);
        assert_ok(stream_fill(&far, &err));
        assert_int_equal(stream_next(&far, &frame, &err), i + 1 == near.out.length);
    }
    assert_int_equal(frame.channel, CHAT);
    assert_int_equal(frame.type, MESSAGE_DATA);
    assert_true(span_equal(frame.payload, (struct span){ "a\0b", 3 }));
}

TEST(a_full_window_holds_up_only_its_own_channel)
{
    static const char chunk[CHUNK_SIZE];
    enum { CHUNKS = 4 * CHANNEL_WINDOW / CHUNK_SIZE };
    for (int i = 0; i < CHUNKS; i++)
        stream_send(&near, BULK, MESSAGE_DATA, (struct span){ chunk, sizeof chunk });
    stream_send(&near, CHAT, MESSAGE_DATA, span_of("hello"));
    assert_false(stream_has_room(&near, BULK));
    assert_true(stream_has_room(&near, CHAT));

    size_t received[CHAT + 1] = { 0 };
    deliver(&near, &far, received);
    assert_int_equal(received[BULK], CHANNEL_WINDOW);
    assert_int_equal(received[CHAT], strlen("hello"));

    stream_close_channel(&near, BULK); /* what it holds is still sent */
    for (int i = 0; i < CHUNKS; i++) {
        deliver(&far, &near, received);
        deliver(&near, &far, received);
    }
    assert_int_equal(received[BULK], CHUNKS * CHUNK_SIZE);
    assert_int_equal(near.channel_count, 1);
}

TEST(the_end_of_the_stream_is_reported)
{
    stream_drop(&far);
    assert_int_equal(stream_fill(&near, &err), -EPIPE);
    stream_send(&near, CHAT, MESSAGE_DATA, span_of("late"));
    assert_int_equal(stream_flush(&near, &err), -EPIPE);
}

TEST(fields_survive_the_wire)
{
    scoped(buffer) struct buffer message = { 0 };
    wire_put_int(&message, INT64_MIN);
    wire_put_span(&message, (struct span){ "\0\377", 2 });
    wire_put_list(&message, (const char *[]){ "", "two" }, 2);
    struct wire wire = { .rest = span_of_buffer(&message) };
    assert_true(wire_get_int(&wire, INT64_MIN, 0) == INT64_MIN);
    assert_true(span_equal(wire_get_span(&wire), (struct span){ "\0\377", 2 }));
    scoped(heap) const char **list = wire_get_list(&wire);
    assert_string_equal(list[0], "");
    assert_string_equal(list[1], "two");
    assert_null(list[2]);
    assert_ok(wire_finish(&wire, &err));
}

TEST(a_message_that_is_short_long_or_out_of_range_is_refused)
{
    scoped(buffer) struct buffer message = { 0 };
    wire_put_int(&message, 7);
    wire_put_text(&message, "text");
    size_t whole = message.length;
    buffer_putc(&message, 'x');
    for (size_t length = 0; length <= message.length; length++) {
        struct wire wire = { .rest = { message.data, length } };
        wire_get_int(&wire, 0, 7);
        assert_non_null(wire_get_text(&wire));
        assert_int_equal(wire_finish(&wire, &err), length == whole ? 0 : -EPROTO);
    }
    struct wire wire = { .rest = { message.data, whole } };
    assert_int_equal(wire_get_int(&wire, 1, 6), 1);
    assert_true(wire.failed);
}

#define STREAM_TEST(name) cmocka_unit_test_setup_teardown(name, connect_streams, drop_streams)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STREAM_TEST(a_frame_that_arrives_a_byte_at_a_time_is_read_once_whole),
        STREAM_TEST(a_full_window_holds_up_only_its_own_channel),
        STREAM_TEST(the_end_of_the_stream_is_reported),
        cmocka_unit_test(fields_survive_the_wire),
        cmocka_unit_test(a_message_that_is_short_long_or_out_of_range_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
