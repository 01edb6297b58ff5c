#include "reports/sheet.h"

#include "reports/phrases.h"

#include <string.h>

enum { WIDTH = 100, GUTTER = 2, NARROWEST_LABEL = 16 };

static char *for_terminal(const char *text)
{
    struct buffer safe = { 0 };
    text_for_terminal(&safe, span_of(text), TEXT_ONE_LINE);
    return buffer_release(&safe);
}

/* Takes at most `width` bytes off the front, ending after a space or a slash if there is one. */
static struct span take_line(const char **text, size_t width)
{
    struct span line = span_head(span_of(*text), width);
    size_t end = line.length;
    while (line.data[line.length] && end > 0 && !strchr(" /", line.data[end - 1]))
        end--;
    line.length = end > 0 ? end : line.length;
    *text += line.length;
    return span_trim(line);
}

void sheet_add(struct sheet *sheet, const char *const *cells)
{
    for (size_t i = 0; i < sheet->column_count; i++)
        *ARRAY_PUSH(sheet->cells, sheet->cell_count) = for_terminal(cells[i]);
}

static void add_lines(struct buffer *lines, const char *text, int first_indent, int indent)
{
    scoped(heap) char *safe = for_terminal(text);
    for (const char *rest = safe; *rest; first_indent = indent) {
        struct span line = take_line(&rest, (size_t)(WIDTH - first_indent));
        buffer_printf(lines, "%*s%.*s\n", first_indent, "", (int)line.length, line.data);
    }
}

void sheet_note(struct sheet *sheet, const char *title, const struct notes *notes)
{
    if (notes->count == 0)
        return;
    buffer_putc(&sheet->notes, '\n');
    if (title)
        add_lines(&sheet->notes, title, 0, 0);
    for (size_t i = 0; i < notes->count; i++) {
        int indent = (title ? GUTTER : 0) + (notes->items[i][0] == ' ' ? GUTTER : 0);
        add_lines(&sheet->notes, notes->items[i], indent, indent + GUTTER);
    }
}

void sheet_note_legend(struct sheet *sheet, const struct figures *figures, const char *const *legends)
{
    scoped(notes) struct notes notes = { 0 };
    for (; *legends; legends++)
        notes_add(&notes, "%s", *legends);
    bool scripted = false;
    for (size_t i = 0; i < figures->count; i++) {
        const struct group *group = &figures->groups[i];
        if (group->settings_number > 0)
            notes_add(&notes, "%s: %s", group->label, group->keys[GROUP_SETTINGS]);
        scripted = scripted || group->scripted;
    }
    if (scripted)
        notes_add(&notes, SCRIPTED_LEGEND);
    sheet_note(sheet, NULL, &notes);
}

static size_t room_for_labels(const struct sheet *sheet)
{
    size_t taken = 0;
    for (size_t column = 1; column < sheet->column_count; column++) {
        size_t widest = 0;
        for (size_t i = column; i < sheet->cell_count; i += sheet->column_count)
            widest = strlen(sheet->cells[i]) > widest ? strlen(sheet->cells[i]) : widest;
        taken += GUTTER + widest;
    }
    return taken + NARROWEST_LABEL < WIDTH ? WIDTH - taken : NARROWEST_LABEL;
}

static void write_row(struct table *table, char *const *cells, size_t count, size_t room)
{
    const char *rest = cells[0];
    do {
        bool first = rest == cells[0];
        struct span line = take_line(&rest, first ? room : room - GUTTER);
        scoped(heap) char *part = must_format("%*s%.*s", first ? 0 : GUTTER, "", (int)line.length, line.data);
        table_text(table, part);
        for (size_t i = 1; i < count; i++)
            table_text(table, first ? cells[i] : NULL);
    } while (*rest);
}

static int write_table(const struct sheet *sheet, FILE *out, struct error *err)
{
    size_t room = room_for_labels(sheet);
    struct table *table = table_start(out, TABLE_TEXT, (const char *const *)sheet->cells, sheet->column_count);
    for (size_t i = sheet->column_count; i < sheet->cell_count; i += sheet->column_count)
        write_row(table, &sheet->cells[i], sheet->column_count, room);
    return table_finish(table, err);
}

int sheet_write(const struct sheet *sheet, FILE *out, struct error *err)
{
    const bool has_table = sheet->column_count > 0;
    if (sheet->title) {
        scoped(buffer) struct buffer title = { 0 };
        add_lines(&title, sheet->title, 0, GUTTER);
        fprintf(out, "\n%s%s", buffer_text(&title), has_table ? "\n" : "");
    }
    if (has_table && write_table(sheet, out, err) < 0)
        return error_status(err);
    if (fputs(buffer_text(&sheet->notes), out) < 0 || fflush(out) != 0)
        return error_errno(err, "write the notes");
    return 0;
}

void sheet_drop(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->cell_count; i++)
        free(sheet->cells[i]);
    free(sheet->cells);
    buffer_drop(&sheet->notes);
}
