/* Myers's greedy search for the shortest script of edits. */
#include "base/diff.h"

#include <string.h>

enum { CONTEXT = 3, MOST_EDITS = 1000, MOST_COMPARISONS = 1 << 22 };

struct line {
    struct span text; /* with its line end, if it has one */
    bool is_edit;
};

struct lines {
    struct line *items;
    long count;
};

static struct lines lines_of(struct span text)
{
    struct line *items = array_grow(NULL, 0, sizeof *items);
    size_t count = 0;
    for (size_t offset = 0, length = 0; offset < text.length; offset += length) {
        const char *start = text.data + offset, *end = memchr(start, '\n', text.length - offset);
        length = end ? (size_t)(end - start) + 1 : text.length - offset;
        ARRAY_PUSH(items, count)->text = (struct span){ start, length };
    }
    return (struct lines){ items, (long)count };
}

static void lines_drop(struct lines *lines)
{
    free(lines->items);
}

static bool agree(struct lines old, long x, struct lines new, long y)
{
    return x < old.count && y < new.count &&span_equal(old.items[x].text, new.items[y].text);
}

/* How many old lines are passed, at most, with so many edits of which so many are removals. */
static long *furthest(long *table, long edits, long removals)
{
    return &table[edits * (edits + 1) / 2 + removals];
}

static bool ends_in_addition(long *table, long edits, long removals)
{
    return removals == 0 ||
           (removals < edits && *furthest(table, edits - 1, removals - 1) < *furthest(table, edits - 1, removals));
}

static void mark_path(long *table, long edits, long removals, struct lines old, struct lines new)
{
    for (; edits > 0; edits--) {
        if (ends_in_addition(table, edits, removals))
            new.items[*furthest(table, edits - 1, removals) - removals + (edits - 1 - removals)].is_edit = true;
        else
            old.items[*furthest(table, edits - 1, --removals)].is_edit = true;
    }
}

static bool mark_fewest_edits(struct lines old, struct lines new)
{
    scoped(heap) long *table = NULL;
    size_t count = 0, comparisons = 0;
    for (long edits = 0; edits <= MOST_EDITS && comparisons < MOST_COMPARISONS; edits++) {
        for (long removals = 0; removals <= edits && comparisons < MOST_COMPARISONS; removals++) {
            long x = edits == 0                                 ? 0
                     : ends_in_addition(table, edits, removals) ? *furthest(table, edits - 1, removals)
                                                                : *furthest(table, edits - 1, removals - 1) + 1;
            long y = x - removals + (edits - removals);
            for (; agree(old, x, new, y); x++, y++)
                comparisons++;
            *ARRAY_PUSH(table, count) = x;
            if (x == old.count && y == new.count) {
                mark_path(table, edits, removals, old, new);
                return true;
            }
        }
    }
    return false;
}

static void mark_edits(struct lines old, struct lines new)
{
    while (agree(old, 0, new, 0)) {
        old = (struct lines){ old.items + 1, old.count - 1 };
        new = (struct lines){ new.items + 1, new.count - 1 };
    }
    while (old.count > 0 && new.count > 0 && agree(old, old.count - 1, new, new.count - 1))
        old.count--, new.count--;
    if (old.count > 0 && new.count > 0 && mark_fewest_edits(old, new))
        return;
    for (long x = 0; x < old.count; x++)
        old.items[x].is_edit = true;
    for (long y = 0; y < new.count; y++)
        new.items[y].is_edit = true;
}

/* A place in both texts. */
struct cursor {
    struct lines old, new;
    long x, y;
};

/* How a diff marks the next line, or 0 at the end. */
static char next_mark(const struct cursor *at)
{
    if (at->x < at->old.count && at->old.items[at->x].is_edit)
        return '-';
    if (at->y < at->new.count)
        return at->new.items[at->y].is_edit ? '+' : ' ';
    return 0;
}

static struct span pass_line(struct cursor *at)
{
    char mark = next_mark(at);
    struct span text = mark == '-' ? at->old.items[at->x].text : at->new.items[at->y].text;
    at->x += mark != '+';
    at->y += mark != '-';
    return text;
}

/* From an edit, to the end of the context of the last one that is near enough to share its hunk. */
static struct cursor end_of_hunk(struct cursor at)
{
    struct cursor end = at;
    for (long same = 0; next_mark(&at) && same <= 2L * CONTEXT;) {
        same = next_mark(&at) == ' ' ? same + 1 : 0;
        pass_line(&at);
        if (same <= CONTEXT)
            end = at;
    }
    return end;
}

static void write_hunk(struct diff *diff, struct cursor *at)
{
    const struct cursor end = end_of_hunk(*at);
    const long context = at->x < CONTEXT ? at->x : CONTEXT;
    at->x -= context;
    at->y -= context;
    buffer_printf(&diff->text, "@@ -%ld,%ld +%ld,%ld @@\n", at->x + (end.x > at->x), end.x - at->x,
                  at->y + (end.y > at->y), end.y - at->y);
    while (at->x < end.x || at->y < end.y) {
        char mark = next_mark(at);
        struct span line = pass_line(at);
        diff->added += mark == '+';
        diff->removed += mark == '-';
        buffer_putc(&diff->text, mark);
        buffer_append(&diff->text, line.data, line.length);
        if (line.data[line.length - 1] != '\n')
            buffer_puts(&diff->text, "\n\\ No newline at end of file\n");
    }
}

struct diff diff_of(struct span before, struct span after)
{
    scoped(lines) struct lines old = lines_of(before), new = lines_of(after);
    mark_edits(old, new);
    struct diff diff = { 0 };
    for (struct cursor at = { old, new, 0, 0 }; next_mark(&at);)
        if (next_mark(&at) == ' ')
            pass_line(&at);
        else
            write_hunk(&diff, &at);
    return diff;
}

void diff_drop(struct diff *diff)
{
    buffer_drop(&diff->text);
}
