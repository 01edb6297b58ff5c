#include "reports/export/export.h"

#define OF_LAST_TRY " WHERE trial = :trial AND try = :try ORDER BY id"

static const char agent_sql[] =
    "SELECT scaffold_hash, guard, guard_hash, unguarded FROM trials JOIN agents USING (run, agent)"
    " WHERE id = :trial AND (scaffold NOT NULL OR guard NOT NULL)";

void export_oversight(json_t *record, const struct rows *trial)
{
    static const char *const lists[][2] = {
        { "rulings",
          "SELECT turn, call_id, stage, action, rule, model, undecided, reason FROM try_rulings" OF_LAST_TRY },
        { "labels", "SELECT source, monitor, label, answer, turn, quote, reason FROM try_labels" OF_LAST_TRY },
        { "denials", "SELECT turn, kind, reason FROM try_denials" OF_LAST_TRY },
    };
    const int64_t id = row_integer(trial, "id"), try = row_integer(trial, "tries");
    scoped(rows) struct rows agent = rows_of_try(trial->source, agent_sql, id, try);
    if (rows_next(&agent))
        json_object_update_new(record, export_row(&agent));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        scoped(json) json_t *list = must_have(json_array());
        scoped(rows) struct rows row = rows_of_try(trial->source, lists[i][1], id, try);
        while (rows_next(&row))
            json_array_append_new(list, export_row(&row));
        if (json_array_size(list) > 0)
            json_object_set(record, lists[i][0], list);
    }
}
