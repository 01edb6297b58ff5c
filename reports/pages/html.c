#include "reports/pages/html.h"

#include <stdarg.h>
#include <string.h>

void html_text(FILE *out, struct span text)
{
    scoped(buffer) struct buffer visible = { 0 };
    text_for_terminal(&visible, text, TEXT_KEEP_LINES);
    static const char special[] = "&<>\"'";
    static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;" };
    for (const char *rest = buffer_text(&visible); *rest;) {
        size_t plain = strcspn(rest, special);
        fwrite(rest, 1, plain, out);
        rest += plain;
        if (*rest)
            fputs(entities[strchr(special, *rest++) - special], out);
    }
}

static void convert(FILE *out, struct span conversion, va_list *arguments)
{
    char format[8];
    snprintf(format, sizeof format, "%.*s", (int)conversion.length, conversion.data);
    if (text_equal(format, "%s"))
        html_text(out, span_of(va_arg(*arguments, const char *)));
    else if (text_equal(format, "%lld"))
        fprintf(out, "%lld", va_arg(*arguments, long long));
    else if (text_equal(format, "%zu"))
        fprintf(out, "%zu", va_arg(*arguments, size_t));
    else if (text_equal(format, "%%"))
        fputc('%', out);
    else if (conversion.data[conversion.length - 1] == 'f')
        fprintf(out, format, va_arg(*arguments, double));
    else
        abort(); /* a mistake in one of our formats */
}

void html(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark = NULL; (mark = strchr(format, '%'));) {
        struct span conversion = { mark, 2 + strspn(mark + 1, ".0123456789lz") };
        fwrite(format, 1, (size_t)(mark - format), out);
        convert(out, conversion, &arguments);
        format = mark + conversion.length;
    }
    fputs(format, out);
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
