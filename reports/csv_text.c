#include "reports/csv_text.h"

#include <ctype.h>
#include <string.h>

/* Excel's cells hold 32,767 units of UTF-16, which are never more than the bytes of UTF-8. */
enum { LONGEST_CELL = 32767 };
#define CUT_MARK " [cut]"

static size_t prefix_length(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (*text == **prefixes && text_starts_with(text, *prefixes))
            return strlen(*prefixes);
    return 0;
}

/* Some spreadsheets drop these before they look for a formula. */
static const char *skip_blanks(const char *text, const char *narrow)
{
    static const char *const wide[] = { "\u00A0", "\u200B", "\u3000", "\uFEFF", NULL };
    for (size_t length = 1; length > 0; text += length)
        length = strspn(text, narrow) + prefix_length(text + strspn(text, narrow), wide);
    return text;
}

static bool starts_formula(const char *text)
{
    static const char *const signs[] = { "=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20", NULL };
    return prefix_length(text, signs) > 0;
}

/* Such as an item of a list, a line of a diff, or a command's flags: it calls nothing, names no other file, and cannot
 * run on into the next cell. Double quotes are doubled in the file, so they open no string. */
static bool is_inert(const char *text)
{
    if (!strchr("+-@", *text))
        return false;
    bool in_name = false; /* between single quotes */
    for (; *text; text++) {
        if (strchr("(|!", *text) || text_starts_with(text, "\uFF08"))
            return false;
        if (*text == '\r' || *text == '\n' || (*text == ';' && !in_name))
            return true;
        in_name ^= *text == '\'';
    }
    return !in_name && (isalnum((unsigned char)text[-1]) || strchr(".']}", text[-1]));
}

/* A spreadsheet that splits lines at semicolons or tabs takes no notice of quotes that follow a comma. So for it a cell
 * starts after each of those, and after each line break. */
static void add_defused(struct buffer *out, const char *text)
{
    static const char breaks[] = ";\t\r\n";
    for (;;) {
        size_t length = strcspn(text, breaks);
        length += strspn(text + length, breaks);
        buffer_append(out, text, length);
        text += length;
        if (!*text)
            return;
        const char *start = skip_blanks(text, " \"");
        if (starts_formula(start) && !is_inert(start))
            buffer_putc(out, '\'');
    }
}

static bool is_word_of_value(struct span word)
{
    static const char *const words[] = { "january", "february", "march",     "april",   "may",      "june",
                                         "july",    "august",   "september", "october", "november", "december",
                                         "am",      "pm",       "e",         "t" };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if ((word.length >= 3 || word.length == strlen(words[i])) && strncasecmp(word.data, words[i], word.length) == 0)
            return true;
    return false;
}

/* 007, 1e5, 3-4, 50%, 12:30, sept-2, TRUE and #N/A would each become something else. */
static bool looks_like_value(const char *text)
{
    static const char *const currencies[] = { "$", "\u00A3", "\u00A5", "\u20AC", NULL };
    struct span word = span_trim(span_of(text));
    if ((word.length == 4 && strncasecmp(word.data, "true", 4) == 0) ||
        (word.length == 5 && strncasecmp(word.data, "false", 5) == 0) || *text == '#')
        return true;
    for (const char *rest = text; *rest;) {
        size_t letters = 0;
        while (isalpha((unsigned char)rest[letters]))
            letters++;
        size_t others = strspn(rest, "0123456789 +-.,/:%()") + prefix_length(rest, currencies);
        if (letters > 0 ? !is_word_of_value((struct span){ rest, letters }) : others == 0)
            return false;
        rest += letters + others;
    }
    return strpbrk(text, "0123456789");
}

static void write_quoted(FILE *out, const char *cell)
{
    fputc('"', out);
    for (const char *mark = NULL; (mark = strchr(cell, '"')); cell = mark + 1) {
        fwrite(cell, 1, (size_t)(mark + 1 - cell), out);
        fputc('"', out);
    }
    fputs(cell, out);
    fputc('"', out);
}

void csv_write_text(FILE *out, struct span text, enum csv_reader reader)
{
    scoped(buffer) struct buffer repaired = { 0 }, cell = { 0 };
    if (reader == CSV_FOR_PROGRAMS)
        text_repair(&repaired, text);
    else
        text_for_terminal(&repaired, text, TEXT_KEEP_LINES);
    const char *plain = buffer_text(&repaired);
    if (strspn(plain, "\t\r\n") > 0 || starts_formula(skip_blanks(plain, " \t\r\n")) ||
        (reader == CSV_FOR_SPREADSHEETS && looks_like_value(plain)))
        buffer_putc(&cell, '\'');
    add_defused(&cell, plain);
    if (reader == CSV_FOR_SPREADSHEETS && cell.length > LONGEST_CELL) {
        buffer_resize(&cell, span_head(span_of_buffer(&cell), LONGEST_CELL - strlen(CUT_MARK)).length);
        buffer_puts(&cell, CUT_MARK);
    }
    if (cell.length == 0 || strpbrk(cell.data, "\",;\t\r\n"))
        write_quoted(out, buffer_text(&cell));
    else
        fputs(cell.data, out);
}
