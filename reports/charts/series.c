#include "reports/charts/series.h"

#include "reports/pages/parts.h"

#include <string.h>

enum { COLOURS = 7, NAME_HEAD = 9, NAME_TAIL = 23 };

/* Each is used filled, and then hollow. */
static const char *const shapes[] = {
    CIRCLE,
    "M-4-4h8v8h-8z",
    "M0-5.5L5.5 4h-11z",
    DIAMOND,
    "M0 5.5L5.5-4h-11z",
    "M-2-5.5h4v3.5h3.5v4H2v3.5h-4V2h-3.5v-4H-2z",
    "M-5.5 0L4-5.5v11z",
    "M-5-5H5L1.5 0 5 5H-5L-1.5 0z",
    "M5.5 0L-4-5.5v11z",
};

struct series series_of(const struct figures *figures, const struct group *group)
{
    return (struct series){ group->label, group->scripted, (size_t)(group - figures->groups) };
}

struct phrase series_class(struct series series)
{
    return phrase_of("series-%zu hue-%zu%s", series.number, series.number % COLOURS,
                     series.number / COUNT_OF(shapes) % 2 ? " hollow" : "");
}

const char *series_shape(struct series series)
{
    return shapes[series.number % COUNT_OF(shapes)];
}

static const char *scripted_mark(struct series series)
{
    return series.scripted && !text_starts_with(series.label, "scripted/") ? " (scripted)" : "";
}

char *series_name(struct series series)
{
    return must_format("%s%s", series.label, scripted_mark(series));
}

void series_add_line(struct buffer *tip, struct series series, const char *words)
{
    buffer_printf(tip, "\n%s%s: %s", series.label, scripted_mark(series), words);
}

struct phrase series_short_name(struct series series)
{
    scoped(buffer) struct buffer shown = { 0 };
    text_for_terminal(&shown, span_of(series.label), TEXT_ONE_LINE);
    const char *name = buffer_text(&shown);
    /* The provider goes first, since it tells the least. */
    const char *slash = series.scripted ? NULL : memrchr(name, '/', strcspn(name, ","));
    if (slash && slash[1] && shown.length > NAME_HEAD + NAME_TAIL + 2)
        name = slash + 1;
    if (strlen(name) <= NAME_HEAD + NAME_TAIL + 2)
        return phrase_of("%s%s", name, scripted_mark(series));
    struct span head = span_head(span_of(name), NAME_HEAD), tail = span_tail(span_of(name), NAME_TAIL);
    return phrase_of("%.*s…%s%s", (int)head.length, head.data, tail.data, scripted_mark(series));
}

void series_draw_mark(const struct plot *plot, struct series series, struct point point)
{
    plot_shape(plot, "mark", series_shape(series), point);
}

void series_write_key(FILE *out, struct series series)
{
    html(out,
         "<li data-series=\"%zu\"><svg class=\"%s\" viewBox=\"-7 -7 14 14\" aria-hidden=\"true\"><path class=\"mark\" "
         "d=\"%s\"/></svg><span>",
         series.number, series_class(series).text, series_shape(series));
    part_model(out, series.label, series.scripted);
    html(out, "</span></li>\n");
}

void note_series_left_out(struct notes *notes, size_t count)
{
    if (count > MOST_SERIES)
        notes_add(notes, "There is room for %d models and variants, so these are not all %zu.", MOST_SERIES, count);
}
