#include "sandboxes/capture.h"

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

void capture_write(const struct capture *capture, struct buffer *out)
{
    struct span head = span_of_buffer(&capture->head), tail = span_of_buffer(&capture->tail);
    bool cut = capture->total > (int64_t)(capture->limit + 2 * SLACK);
    if (cut) {
        head = span_head(head, capture->limit / 2);
        tail = span_tail(tail, capture->limit / 2);
    }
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
