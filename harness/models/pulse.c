#include "harness/models/pulse.h"

#include <ctype.h>
#include <string.h>

enum { BYTES_IN_TOKEN = 4, USUAL_EVENT_BYTES = 250 };

static bool says_something(const struct pulse *pulse)
{
    static const char *const idle[] = {
        ":", "event:", "id:", "retry:", "data:{\"type\":\"ping\"", "data:{\"type\":\"keepalive\"", "data:{}",
    };
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        if (text_starts_with(pulse->line, idle[i]))
            return false;
    return pulse->line_length > 0 && !text_equal(pulse->line, "data:");
}

static bool ends_line(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* Takes the bytes up to a line's end, and returns how many they are. */
static size_t add_to_line(struct pulse *pulse, struct span bytes)
{
    size_t taken = 0;
    int64_t beyond_room = 0;
    for (; taken < bytes.length && !ends_line(bytes.data[taken]); taken++) {
        if (isspace((unsigned char)bytes.data[taken]))
            continue;
        if (pulse->line_length < sizeof pulse->line - 1)
            pulse->line[pulse->line_length++] = bytes.data[taken];
        else
            beyond_room++;
    }
    pulse->line[pulse->line_length] = '\0';
    if (beyond_room > 0 && says_something(pulse))
        pulse->bytes += beyond_room;
    return taken;
}

static void end_line(struct pulse *pulse)
{
    if (says_something(pulse)) {
        pulse->lines++;
        pulse->bytes += (int64_t)pulse->line_length;
    }
    pulse->line[pulse->line_length = 0] = '\0';
}

bool pulse_feed(struct pulse *pulse, struct span bytes)
{
    int64_t before = pulse->bytes;
    for (size_t at = 0; at < bytes.length; at++) {
        at += add_to_line(pulse, (struct span){ bytes.data + at, bytes.length - at });
        if (at < bytes.length)
            end_line(pulse);
    }
    return pulse->bytes > before;
}

int64_t tokens_in(size_t bytes)
{
    return (int64_t)((bytes + BYTES_IN_TOKEN - 1) / BYTES_IN_TOKEN);
}

/* An event holds a token or a few, and most of its bytes are its wrapping. */
int64_t pulse_tokens(const struct pulse *pulse)
{
    int64_t beyond = pulse->bytes - pulse->lines * USUAL_EVENT_BYTES;
    return pulse->lines + (beyond > 0 ? tokens_in((size_t)beyond) : 0);
}
