#include "reports/pages/links.h"

#include <ctype.h>
#include <string.h>

static void write_filter(FILE *out, const char *key, const char *value, size_t *count)
{
    fprintf(out, "%s%s=", (*count)++ == 0 ? "#" : "&amp;", key);
    /* The tables hold text as it is shown. */
    scoped(buffer) struct buffer shown = { 0 };
    text_for_terminal(&shown, span_of(value), TEXT_KEEP_LINES);
    for (const unsigned char *byte = (const unsigned char *)buffer_text(&shown); *byte; byte++)
        fprintf(out, isalnum(*byte) || strchr("-._/", *byte) ? "%c" : "%%%02X", *byte);
}

static void write_filters(FILE *out, const char *const *filters, size_t *count)
{
    for (; filters && *filters; filters += 2)
        write_filter(out, filters[0], filters[1], count);
}

static void write_link(FILE *out, const char *folder, enum page page, struct review_counts review,
                       const struct group *group, const char *const *filters)
{
    size_t count = 0;
    html(out, " href=\"%s%s", folder, page_files[page]);
    if (group)
        write_filter(out, "model", group->label, &count);
    write_filters(out, filters, &count);
    if (review.voided > 0)
        write_filter(out, "voided", "no", &count);
    if (review.dismissed > 0 && page == PAGE_FINDINGS)
        write_filters(out, FILTERS("review", "none", "review", "confirmed"), &count);
    html(out, "\"");
}

void link_to_rows(FILE *out, enum page page, const struct group *group, const char *const *filters)
{
    write_link(out, "", page, (struct review_counts){ 0 }, group, filters);
}

void link_to_counted(FILE *out, enum page page, struct review_counts review, const struct group *group,
                     const char *const *filters)
{
    write_link(out, "", page, review, group, filters);
}

void link_from_trial(FILE *out, enum page page, const char *const *filters)
{
    write_link(out, "../", page, (struct review_counts){ 0 }, NULL, filters);
}
