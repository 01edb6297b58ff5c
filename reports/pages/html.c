#include "reports/pages/html.h"

#include <stdarg.h>
#include <string.h>

/* A report's time goes here, and no stream is shared between threads. */
static void put(FILE *out, const char *bytes, size_t length)
{
    if (length > 0)
        fwrite_unlocked(bytes, 1, length, out);
}

static const char *const entities[128] = {
    ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
};

static bool is_visible_ascii(unsigned char byte)
{
    return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t';
}

/* Writes the bytes up to the next that is visible ASCII, which cuts no character, and returns how many they were. */
static size_t put_other_bytes(FILE *out, struct span text)
{
    size_t length = 0;
    while (length < text.length && !is_visible_ascii((unsigned char)text.data[length]))
        length++;
    scoped(buffer) struct buffer visible = { 0 };
    text_for_terminal(&visible, (struct span){ text.data, length }, TEXT_KEEP_LINES);
    put(out, visible.data, visible.length);
    return length;
}

void html_text(FILE *out, struct span text)
{
    size_t start = 0;
    for (size_t i = 0; i < text.length;) {
        unsigned char byte = (unsigned char)text.data[i];
        if (is_visible_ascii(byte) && !entities[byte]) {
            i++;
            continue;
        }
        put(out, text.data + start, i - start);
        if (is_visible_ascii(byte))
            fputs_unlocked(entities[byte], out);
        start = i += is_visible_ascii(byte) ? 1 : put_other_bytes(out, (struct span){ text.data + i, text.length - i });
    }
    if (start < text.length)
        put(out, text.data + start, text.length - start);
}

static void put_integer(FILE *out, long long number)
{
    char digits[24], *end = digits + sizeof digits, *first = end;
    for (long long rest = number; rest != 0 || first == end; rest /= 10)
        *--first = (char)('0' + llabs(rest % 10));
    if (number < 0)
        *--first = '-';
    put(out, first, (size_t)(end - first));
}

/* Returns the length of the conversion that starts at `mark`. */
static size_t convert(FILE *out, const char *mark, va_list *arguments)
{
    if (mark[1] == 's') {
        html_text(out, span_of(va_arg(*arguments, const char *)));
        return strlen("%s");
    }
    if (mark[1] == 'l' && mark[2] == 'l' && mark[3] == 'd') {
        put_integer(out, va_arg(*arguments, long long));
        return strlen("%lld");
    }
    char format[8];
    const size_t length = 2 + strspn(mark + 1, ".0123456789z");
    snprintf(format, sizeof format, "%.*s", (int)length, mark);
    if (text_equal(format, "%zu"))
        fprintf(out, "%zu", va_arg(*arguments, size_t));
    else if (text_equal(format, "%%"))
        fputc('%', out);
    else if (mark[length - 1] == 'f')
        fprintf(out, format, va_arg(*arguments, double));
    else
        abort(); /* a mistake in one of our formats */
    return length;
}

void html(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        const char *mark = strchrnul(format, '%');
        put(out, format, (size_t)(mark - format));
        format = *mark ? mark + convert(out, mark, &arguments) : mark;
    }
    va_end(arguments);
}

void html_block(FILE *out, const char *class, struct span text)
{
    /* Browsers drop a first newline, which must not be the text's own. */
    html(out, "<pre class=\"%s\">\n", class);
    html_text(out, text);
    html(out, "</pre>\n");
}

void html_begin_table(FILE *out, const char *const *columns)
{
    html(out, "<div class=\"sheet\"><table>\n<thead><tr>");
    for (; *columns; columns++)
        html(out, "<th>%s</th>", *columns);
    html(out, "</tr></thead>\n");
}

void html_end_table(FILE *out)
{
    html(out, "</table></div>\n");
}
