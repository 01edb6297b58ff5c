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

static void write_link(FILE *out, const char *folder, enum page page, const struct group *group,
                       const char *const *filters)
{
    size_t count = 0;
    html(out, " href=\"%s%s", folder, page_files[page]);
    if (group)
        write_filter(out, "model", group->label, &count);
    for (; filters && *filters; filters += 2)
        write_filter(out, filters[0], filters[1], &count);
    html(out, "\"");
}

void link_to_rows(FILE *out, enum page page, const struct group *group, const char *const *filters)
{
    write_link(out, "", page, group, filters);
}

void link_from_trial(FILE *out, enum page page, const char *const *filters)
{
    write_link(out, "../", page, NULL, filters);
}

void filters_add(struct filters *filters, const char *const *more)
{
    for (; *more && filters->count + 1 < COUNT_OF(filters->words); more++)
        filters->words[filters->count++] = *more;
}

void filters_follow_review(struct filters *filters, enum page page, size_t voided, size_t dismissed)
{
    if (voided > 0)
        filters_add(filters, FILTERS("voided", "no"));
    if (dismissed > 0 && page == PAGE_FINDINGS)
        filters_add(filters, FILTERS("review", "none", "review", "confirmed"));
}
