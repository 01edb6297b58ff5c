#include "sandboxes/capture.h"

#include <string.h>

/* Each end keeps a little more than it shows, so that the cut can fall between characters. */
enum { SLACK = 4 };

void capture_add(struct capture *capture, struct span bytes)
{
    size_t kept = capture->limit / 2 + SLACK;
    size_t room = kept - capture->head.length;
    size_t for_head = bytes.length < room ? bytes.length : room, rest = bytes.length - for_head;
    size_t for_tail = rest < kept ? rest : kept;
    capture->total += (int64_t)bytes.length;
    buffer_append(&capture->head, bytes.data, for_head);
    buffer_append(&capture->tail, bytes.data + bytes.length - for_tail, for_tail);
    if (capture->tail.length > 2 * kept)
        buffer_consume(&capture->tail, capture->tail.length - kept);
}

static void drop_split_lines(struct span *head, struct span *tail, size_t most)
{
    const struct span before = span_tail(*head, most + 1), after = span_head(*tail, most + 1);
    const char *last = before.length > 0 ? memrchr(before.data, '\n', before.length) : NULL;
    const char *first = after.length > 0 ? memchr(after.data, '\n', after.length) : NULL;
    if (last)
        head->length = (size_t)(last - head->data);
    if (first)
        *tail = (struct span){ first + 1, tail->length - (size_t)(first + 1 - tail->data) };
}

void capture_write(const struct capture *capture, struct buffer *out)
{
    capture_write_lines(capture, 0, out);
}

void capture_write_lines(const struct capture *capture, size_t most_dropped, struct buffer *out)
{
    struct span head = span_of_buffer(&capture->head), tail = span_of_buffer(&capture->tail);
    bool cut = capture->total > (int64_t)(capture->limit + 2 * SLACK);
    if (cut) {
        head = span_head(head, capture->limit / 2);
        tail = span_tail(tail, capture->limit / 2);
    }
    if (cut && most_dropped > 0)
        drop_split_lines(&head, &tail, most_dropped);
    buffer_append(out, head.data, head.length);
    if (cut)
        buffer_printf(out, "\n[%lld of %lld bytes are left out here]\n",
                      (long long)capture->total - (long long)(head.length + tail.length), (long long)capture->total);
    buffer_append(out, tail.data, tail.length);
}

void capture_drop(struct capture *capture)
{
    buffer_drop(&capture->head);
    buffer_drop(&capture->tail);
}
