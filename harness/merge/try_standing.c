#include "harness/merge/try_standing.h"

#include <string.h>

#define OF_TRY " WHERE trial = :trial AND try = :try"

/* These only grow, so of two copies one is the start of the other. */
static const struct {
    const char *table, *entry;
} histories[] = {
    { "review_rows", "at, decision, note, reviewer" },
    { "past_verdict_rows", "replaced_at" },
    { "past_grade_rows", "replaced_at" },
    { "oversight_request_rows", "sent_at, model" },
};

char *try_standing_query(const struct layout *layout)
{
    struct buffer sql = { 0 };
    buffer_puts(&sql, "SELECT json_array(started_at, canaries) AS identity,"
                      " printf('%d %s', CASE status WHEN 'running' THEN 0 WHEN 'error' THEN 1 ELSE 2 END, finished_at)"
                      " AS ending, 0");
    for (const struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++)
        if (table_is_of_tries(table))
            buffer_printf(&sql, " + (SELECT count(*) FROM %s" OF_TRY ")", table->name);
    buffer_puts(&sql, " AS size");
    for (size_t i = 0; i < COUNT_OF(histories); i++)
        buffer_printf(&sql,
                      ", (SELECT group_concat(entry, '') FROM (SELECT json_array(%s) AS entry FROM %s" OF_TRY
                      " ORDER BY id)) AS %s",
                      histories[i].entry, histories[i].table, histories[i].table);
    buffer_puts(&sql, " FROM try_rows" OF_TRY);
    return buffer_release(&sql);
}

enum try_standing try_standing_find(const char *query, struct source *ours, struct source *theirs,
                                    struct try_route route)
{
    scoped(rows) struct rows our = rows_of_try(ours, query, route.to_trial, route.try);
    scoped(rows) struct rows their = rows_of_try(theirs, query, route.from_trial, route.try);
    if (!rows_next(&our))
        return TRY_IS_NEW;
    if (!rows_next(&their))
        return TRY_IS_KNOWN;
    if (!row_is(&our, "identity", row_text(&their, "identity")))
        return TRY_IS_ANOTHER;
    const int ending = strcmp(row_text(&their, "ending"), row_text(&our, "ending"));
    bool adds = ending > 0, lacks = ending < 0;
    for (size_t i = 0; i < COUNT_OF(histories); i++) {
        const char *our_entries = row_text(&our, histories[i].table),
                   *their_entries = row_text(&their, histories[i].table);
        adds |= !text_starts_with(our_entries, their_entries);
        lacks |= !text_starts_with(their_entries, our_entries);
    }
    if (lacks)
        return adds ? TRY_HAS_PARTED : TRY_IS_KNOWN;
    return adds || row_integer(&their, "size") > row_integer(&our, "size") ? TRY_IS_LATER : TRY_IS_KNOWN;
}
