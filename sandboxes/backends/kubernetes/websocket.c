#include "sandboxes/backends/kubernetes/websocket.h"

#include <string.h>

enum { CONTINUATION = 0, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10, OPCODE_BITS = 0x0f, FINAL = 0x80, MASKED = 0x80 };
enum { LONGEST_SHORT = 125, TWO_BYTES = 126, EIGHT_BYTES = 127 };

/* The mask is zero. It is there to keep a page's script from confusing a proxy that reads the bytes in between, and
 * these go only over a private socket, and then TLS. */
static void put_header(struct buffer *out, int opcode, uint64_t length)
{
    const int width = length <= LONGEST_SHORT ? 0 : length <= UINT16_MAX ? 2 : 8;
    buffer_putc(out, (char)(FINAL | opcode));
    buffer_putc(out, (char)(MASKED | (width == 0 ? (int)length : width == 2 ? TWO_BYTES : EIGHT_BYTES)));
    for (int i = width; i-- > 0;)
        buffer_putc(out, (char)(length >> 8 * i));
    buffer_append(out, "\0\0\0", 4);
}

void websocket_put(struct buffer *out, enum exec_channel channel, struct span bytes)
{
    put_header(out, BINARY, bytes.length + 1);
    buffer_putc(out, (char)channel);
    buffer_append(out, bytes.data, bytes.length);
}

static void end_frame(struct unframer *unframer)
{
    if (unframer->opcode == PING) {
        buffer_resize(&unframer->answers, 0); /* only the latest needs one */
        put_header(&unframer->answers, PONG, unframer->control.length);
        buffer_append(&unframer->answers, buffer_text(&unframer->control), unframer->control.length);
    }
    buffer_resize(&unframer->control, 0);
    unframer->is_closed |= unframer->opcode == CLOSE;
}

static void take_header_byte(struct unframer *unframer, unsigned char byte)
{
    const unsigned char *header = unframer->header;
    unframer->header[unframer->header_length++] = byte;
    const unsigned first = header[1] & EIGHT_BYTES;
    const size_t size = first == EIGHT_BYTES ? 10 : first == TWO_BYTES ? 4 : 2;
    if (unframer->header_length < size)
        return;
    unframer->header_length = 0;
    unframer->opcode = header[0] & OPCODE_BITS;
    unframer->left = size == 2 ? first : 0;
    for (size_t i = 2; i < size; i++)
        unframer->left = unframer->left << 8 | header[i];
    unframer->is_closed = header[1] & MASKED || (unframer->opcode >= CLOSE && unframer->left > LONGEST_SHORT);
    if (unframer->opcode != CONTINUATION && unframer->opcode < CLOSE)
        unframer->channel = -1;
    if (unframer->left == 0)
        end_frame(unframer);
}

static void take_words(struct unframer *unframer, struct buffer *words, struct span bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        if (!bytes.data[i])
            unframer->has_pulse = true;
        else if (words->length < EXEC_WORDS_LIMIT)
            buffer_putc(words, bytes.data[i]);
    }
}

static void take_payload(struct unframer *unframer, struct span bytes)
{
    if (unframer->opcode >= CLOSE) {
        buffer_append(&unframer->control, bytes.data, bytes.length);
        return;
    }
    unframer->message_bytes += bytes.length;
    if (unframer->channel < 0) {
        unframer->channel = (unsigned char)*bytes.data;
        bytes = (struct span){ bytes.data + 1, bytes.length - 1 };
    }
    if (unframer->channel == EXEC_OUTPUT)
        buffer_append(&unframer->output, bytes.data, bytes.length);
    else if (unframer->channel == EXEC_ERRORS || unframer->channel == EXEC_STATUS)
        take_words(unframer, unframer->channel == EXEC_ERRORS ? &unframer->errors : &unframer->status, bytes);
}

void unframer_take(struct unframer *unframer, struct span bytes)
{
    while (bytes.length > 0 && !unframer->is_closed) {
        size_t taken = 1;
        if (unframer->left == 0) {
            take_header_byte(unframer, (unsigned char)*bytes.data);
        } else {
            taken = bytes.length < unframer->left ? bytes.length : unframer->left;
            take_payload(unframer, (struct span){ bytes.data, taken });
            if ((unframer->left -= taken) == 0)
                end_frame(unframer);
        }
        bytes = (struct span){ bytes.data + taken, bytes.length - taken };
    }
}

void unframer_drop(struct unframer *unframer)
{
    struct buffer *const all[] = { &unframer->output, &unframer->answers, &unframer->errors, &unframer->status,
                                   &unframer->control };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        buffer_drop(all[i]);
}
