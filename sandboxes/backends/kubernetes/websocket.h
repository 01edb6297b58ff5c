/* The frames of a Pod's `exec`: WebSocket messages (RFC 6455) whose first byte is a channel. Distributions build
 * libcurl without WebSocket. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum exec_channel { EXEC_INPUT, EXEC_OUTPUT, EXEC_ERRORS, EXEC_STATUS, EXEC_CLOSING = 255 };
enum { EXEC_WORDS_LIMIT = 4096 };

/* Appends a message. */
void websocket_put(struct buffer *out, enum exec_channel channel, struct span bytes);

/* Takes a server's frames in pieces of any size. `{ 0 }` is its start. */
struct unframer {
    struct buffer output;         /* the caller consumes these two */
    struct buffer answers;        /* to pings, as frames */
    struct buffer errors, status; /* the first EXEC_WORDS_LIMIT bytes of each */
    bool is_closed;               /* by the server, or for a frame that is not sound */
    bool has_pulse;               /* a zero byte has come among the errors, which is none of them */
    uint64_t message_bytes;       /* pings do not count: they may come from the API server alone */

    unsigned char header[10];
    size_t header_length;
    uint64_t left;
    int opcode, channel; /* the channel is -1 before a message's first byte */
    struct buffer control;
};

void unframer_take(struct unframer *unframer, struct span bytes);
void unframer_drop(struct unframer *unframer);
