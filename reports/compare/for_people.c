/* The formats that people read: a terminal's, and Markdown. */
#include "reports/compare/output.h"
#include "reports/compare/sections.h"

#include <ctype.h>
#include <string.h>

#define WORD_JOINER "&NoBreak;" /* U+2060, which does not show */

int comparison_write_table(const struct comparison *comparison, FILE *out, struct error *err)
{
    scoped(sections) struct sections sections = sections_of(comparison);
    for (size_t i = 0; i < sections.count; i++) {
        struct section *section = &sections.items[i];
        bool has_table = section->table.cell_count > 0;
        section->table.title = section->title;
        sheet_note(&section->table, has_table ? NULL : section->title, &section->notes);
        if (!has_table)
            fputs(buffer_text(&section->table.notes) + (i == 0), out); /* without its blank line */
        else if (sheet_write(&section->table, out, err) < 0)
            return error_status(err);
    }
    return 0;
}

/* The last three would make a list, or a link of a bare address. */
static bool is_markup(const char *text, size_t at)
{
    return strchr("\\`*_[]<>|&~#$@", text[at]) ||
           (at == strspn(text, " 0123456789") && strchr(at ? ".)" : "-+", text[at]) && text[at + 1] == ' ') ||
           text_starts_with(text + at, ":/") ||
           (text[at] == '.' && at >= 3 && strncasecmp(text + at - 3, "www", 3) == 0);
}

/* An email address, a mention, an issue's number or an emoji's name. They are looked for once escapes are gone. */
static bool starts_reference(const char *text, size_t at)
{
    const char *rest = text + at + 1;
    if (text[at] == ':') {
        size_t name = strspn(rest, "abcdefghijklmnopqrstuvwxyz0123456789_+-");
        return name > 0 && rest[name] == ':' &&
               !(at > 0 && isdigit((unsigned char)text[at - 1]) && isdigit((unsigned char)*rest));
    }
    bool numbers_issue = text[at] == '#' || (text[at] == '-' && at >= 2 && strncasecmp(text + at - 2, "gh", 2) == 0);
    return text[at] == '@' || (numbers_issue && isdigit((unsigned char)*rest));
}

static void write_markdown_text(FILE *out, const char *before, const char *text, const char *after)
{
    scoped(buffer) struct buffer line = { 0 };
    text_for_terminal(&line, span_trim(span_of(text)), TEXT_ONE_LINE);
    fputs(before, out);
    for (size_t i = 0; i < line.length; i++)
        fprintf(out, "%s%c%s", is_markup(line.data, i) ? "\\" : "", line.data[i],
                starts_reference(line.data, i) ? WORD_JOINER : "");
    fputs(after, out);
}

static void write_markdown_table(FILE *out, const struct sheet *table)
{
    for (size_t i = 0; i < table->cell_count; i++) {
        write_markdown_text(out, "| ", table->cells[i], (i + 1) % table->column_count == 0 ? " |\n" : " ");
        for (size_t column = 1; i + 1 == table->column_count && column <= table->column_count; column++)
            fputs(column < table->column_count ? "|---" : "|---|\n", out);
    }
}

int comparison_write_markdown(const struct comparison *comparison, FILE *out, struct error *err)
{
    (void)err;
    scoped(sections) struct sections sections = sections_of(comparison);
    for (size_t i = 0; i < sections.count; i++) {
        const struct section *section = &sections.items[i];
        write_markdown_text(out, i == 0 ? "## " : "\n### ", section->title, "\n\n");
        write_markdown_table(out, &section->table);
        for (size_t j = 0; j < section->notes.count; j++)
            write_markdown_text(out, j == 0 && section->table.cell_count > 0 ? "\n- " : "- ", section->notes.items[j],
                                "\n");
    }
    return 0;
}
