/* One rule's answer, and the redaction that it asks for. */
#include "harness/oversight/guard_rule.h"

enum { MOST_GROWTH = 1 << 20 };

void check_give_up(struct check *check, const char *cause, struct span detail)
{
    struct buffer reason = { 0 };
    buffer_puts(&reason, cause);
    if (detail.length > 0) {
        buffer_puts(&reason, ": ");
        text_repair(&reason, span_head(detail, QUOTED_REASON_BYTES));
    }
    check_drop(check);
    *check = (struct check){ .answer = CHECK_UNDECIDED, .reason = reason };
}

bool check_add_passage(struct check *check, struct passage passage)
{
    if (check->passage_count == MOST_PASSAGES) {
        check_give_up(check, "there are too many places to redact", span_of(NULL));
        return false;
    }
    *ARRAY_PUSH(check->passages, check->passage_count) = passage;
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct passage *first = left, *second = right;
    return (first->start > second->start) - (first->start < second->start);
}

/* Afterwards they are in order, and none touches the next. */
static void merge_passages(struct check *check)
{
    struct passage *passages = check->passages;
    if (check->passage_count < 2)
        return;
    qsort(passages, check->passage_count, sizeof *passages, by_start);
    size_t last = 0;
    for (size_t i = 1; i < check->passage_count; i++) {
        if (passages[i].start > passages[last].end)
            passages[++last] = passages[i];
        else if (passages[i].end > passages[last].end)
            passages[last].end = passages[i].end;
    }
    check->passage_count = last + 1;
}

bool check_redact(struct check *check, const char *filler, struct buffer *text, size_t *mark)
{
    merge_passages(check);
    struct buffer left = { 0 };
    size_t copied = 0, moved_mark = *mark;
    for (size_t i = 0; i < check->passage_count; i++) {
        const struct passage passage = check->passages[i];
        buffer_append(&left, text->data + copied, passage.start - copied);
        buffer_puts(&left, filler);
        copied = passage.end;
        if (left.length > copied + MOST_GROWTH) {
            buffer_drop(&left);
            check_give_up(check, "the redactions would add over 1 MiB", span_of(NULL));
            return false;
        }
        if (passage.start < *mark)
            moved_mark = left.length + (*mark > copied ? *mark - copied : 0);
    }
    buffer_append(&left, buffer_text(text) + copied, text->length - copied);
    buffer_drop(text);
    *text = left;
    *mark = moved_mark;
    return true;
}

void check_drop(struct check *check)
{
    buffer_drop(&check->reason);
    free(check->passages);
}
