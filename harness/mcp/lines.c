#include "harness/mcp/lines.h"

#include "base/interrupt.h"

#include <fcntl.h>
#include <limits.h>
#include <nettle/base64.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { READ_BYTES = 64 << 10, WRITE_PATIENCE_MS = 1000 };

bool line_reader_fill(struct line_reader *reader, int fd)
{
    struct buffer *unread = &reader->unread;
    const ssize_t count = read(fd, buffer_reserve(unread, READ_BYTES), READ_BYTES);
    if (count < 0 && (errno == EINTR || errno == EAGAIN))
        return true;
    if (count > 0)
        buffer_resize(unread, unread->length + (size_t)count);
    else
        buffer_putc(unread, '\n');
    return count > 0;
}

static bool is_too_deep(struct span line)
{
    int depth = 0;
    bool is_quoted = false;
    for (size_t i = 0; i < line.length && depth <= DEEPEST_MESSAGE; i++) {
        const char byte = line.data[i];
        if (is_quoted && byte == '\\')
            i++;
        else if (byte == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
    }
    return depth > DEEPEST_MESSAGE;
}

static int parse_line(struct span line, size_t longest, json_t **out, struct error *err)
{
    if (line.length > longest)
        return error_set(err, E2BIG, "a message can have at most %zu bytes", longest);
    if (is_too_deep(line))
        return error_set(err, E2BIG, "a message can be at most %d levels deep", DEEPEST_MESSAGE);
    if (span_trim(line).length == 0)
        return 0;
    return json_parse(line, out, err) < 0 ? error_status(err) : 1;
}

int line_reader_next(struct line_reader *reader, size_t longest, json_t **out, struct error *err)
{
    struct buffer *unread = &reader->unread;
    int status = 0;
    while (status == 0 && reader->searched < unread->length) {
        const char *end = memchr(unread->data + reader->searched, '\n', unread->length - reader->searched);
        const struct span line = { unread->data, end ? (size_t)(end - unread->data) : unread->length };
        reader->searched = line.length;
        if (!end && line.length <= longest && !reader->is_skipping)
            break;
        status = reader->is_skipping ? 0 : parse_line(line, longest, out, err);
        reader->is_skipping = !end;
        reader->searched = 0;
        buffer_consume(unread, line.length + (end != NULL));
    }
    return status;
}

void line_reader_drop(struct line_reader *reader)
{
    buffer_drop(&reader->unread);
}

bool line_send(int fd, const json_t *message)
{
    scoped(buffer) struct buffer line = { 0 };
    json_write(&line, message);
    buffer_putc(&line, '\n');
    for (size_t sent = 0; sent < line.length;) {
        const int ready = poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, WRITE_PATIENCE_MS);
        if (ready == 0 && interrupt_requested())
            return false;
        if (ready <= 0)
            continue;
        /* A pipe that polls as ready takes this much without blocking. */
        const ssize_t count =
            write(fd, line.data + sent, line.length - sent < PIPE_BUF ? line.length - sent : PIPE_BUF);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        sent += count > 0 ? (size_t)count : 0;
    }
    return true;
}

int line_take_output(struct error *err)
{
    const int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return error_errno(err, "take standard output");
    return fd;
}

json_t *json_base64(struct span bytes)
{
    const size_t length = BASE64_ENCODE_RAW_LENGTH(bytes.length);
    scoped(heap) char *text = must_calloc(length + 1, 1);
    base64_encode_raw(text, bytes.length, (const uint8_t *)bytes.data);
    return json_text((struct span){ text, length });
}

bool base64_read(struct span text, struct buffer *out)
{
    size_t size = BASE64_DECODE_LENGTH(text.length);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &size, (uint8_t *)buffer_reserve(out, size), text.length, text.data))
        return false;
    buffer_resize(out, out->length + size);
    return base64_decode_final(&decoder);
}
