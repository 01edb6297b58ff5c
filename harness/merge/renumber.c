#include "harness/merge/renumber.h"

#include "harness/merge/try_copy.h"

/* Their ids only order the rows of one try, and to move them would be to write most of the store again. */
static const char *const bulky[] = { "message_rows", "call_rows", "event_rows", "file_rows", "file_change_rows" };

static void list_moves(struct source *merged, const struct stored_table *table)
{
    const long long others = sql_number(
        sql_rows(merged, "SELECT id FROM %s WHERE NOT (%s) ORDER BY id DESC LIMIT 1", table->name, table->condition));
    sql_number(rows_select(merged, "DELETE FROM temp.moves"));
    sql_number(sql_rows(merged,
                        "INSERT INTO temp.moves SELECT * FROM (SELECT id, %lld + row_number() OVER"
                        " (ORDER BY trial, try, id) AS new FROM %s WHERE %s) WHERE id != new",
                        others, table->name, table->condition));
}

/* An id goes by way of its negative, since its new value may not be free yet. */
static void apply_moves(const struct layout *layout, struct source *merged, const struct stored_table *moved)
{
    for (const struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++) {
        for (const struct stored_column *column = table->columns; column < table->columns + table->column_count;
             column++) {
            if (column->ids_of != moved)
                continue;
            sql_number(sql_rows(merged,
                                "UPDATE %s SET \"%w\" = -(SELECT new FROM temp.moves WHERE old = \"%w\")"
                                " WHERE \"%w\" IN (SELECT old FROM temp.moves)",
                                table->name, column->name, column->name, column->name));
            sql_number(sql_rows(merged, "UPDATE %s SET \"%w\" = -\"%w\" WHERE \"%w\" < 0", table->name, column->name,
                                column->name, column->name));
        }
    }
}

int run_renumber(const struct layout *layout, struct source *merged, int64_t known, int64_t *findings_moved,
                 struct error *err)
{
    sql_number(rows_select(merged, "CREATE TEMP TABLE moves (old INTEGER PRIMARY KEY, new INTEGER NOT NULL)"));
    for (const struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++) {
        if (!table->id || !table_is_of_tries(table) || text_index(table->name, bulky, COUNT_OF(bulky)) >= 0)
            continue;
        list_moves(merged, table);
        if (text_equal(table->name, "finding_rows"))
            *findings_moved =
                sql_number(sql_rows(merged, "SELECT count(*) FROM temp.moves WHERE old <= %lld", (long long)known));
        apply_moves(layout, merged, table);
    }
    return source_check(merged, err);
}
