/* The lines of `picket show`, in which no text of a model's or a task's can pass for picket's own. */
#pragma once

#include "base/json.h"

#include <stdio.h>

struct page {
    FILE *out;
    size_t width;
    bool shows_reviews;
};

/* One line, whatever the arguments hold. */
PRINTF_LIKE(2) void page_say(const struct page *page, const char *format, ...);
void page_heading(const struct page *page, const char *title);
void page_quote(const struct page *page, struct span text);
void page_quote_if_any(const struct page *page, const char *label, const json_t *row, const char *column);

static inline const char *text_in(const json_t *row, const char *column)
{
    const char *text = json_get_string(row, column);
    return text ? text : "";
}

static inline long long number_in(const json_t *row, const char *column)
{
    return json_get_integer(row, column, -1);
}
