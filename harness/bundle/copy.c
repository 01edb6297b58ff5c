#include "harness/bundle/copy.h"

struct copier {
    const struct run_copy *copy;
    struct source from, to;
    int64_t *shifts; /* for each table, what is added to its ids */
};

static void copier_drop(struct copier *copier)
{
    source_drop(&copier->from);
    source_drop(&copier->to);
    free(copier->shifts);
}

int64_t first_id_in(struct source *source, const struct stored_table *table)
{
    return table->id ? sql_number(sql_rows(source, "SELECT min(+\"%w\") FROM %s WHERE %s", table->id->name, table->name,
                                           table->condition))
                     : 0;
}

/* What it replaces has ids that people may have noted, so those are tried first. */
static int remove_run(struct copier *copier, struct error *err)
{
    const struct layout *layout = copier->copy->layout;
    for (size_t i = 0; i < layout->count; i++) {
        int64_t old = first_id_in(&copier->to, &layout->tables[i]);
        copier->shifts[i] = old > 0 ? old - first_id_in(&copier->from, &layout->tables[i]) : 0;
    }
    for (size_t depth = layout->count; depth-- > 0;)
        for (const struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++)
            if (table->depth == depth && table->role == ROLE_OF_RUN)
                sql_number(sql_rows(&copier->to, "DELETE FROM %s WHERE %s", table->name, table->condition));
    return source_check(&copier->to, err);
}

static bool ids_are_free(struct copier *copier, const struct stored_table *table, int64_t shift)
{
    scoped(heap) char *lookup = must_format("SELECT 1 FROM %s WHERE \"%s\" = :trial", table->name, table->id->name);
    scoped(rows) struct rows row =
        sql_rows(&copier->from, "SELECT \"%w\" AS id FROM %s WHERE %s", table->id->name, table->name, table->condition);
    while (rows_next(&row))
        if (sql_number(rows_of_try(&copier->to, lookup, row_integer(&row, "id") + shift, 0)))
            return false;
    return true;
}

static int64_t choose_shift(struct copier *copier, const struct stored_table *table, int64_t wished)
{
    int64_t first = first_id_in(&copier->from, table),
            last = sql_number(sql_rows(&copier->to, "SELECT max(\"%w\") FROM %s", table->id->name, table->name));
    bool must_be_last = table->depth == 0 && !copier->copy->replaces;
    return first + wished > last || (!must_be_last && ids_are_free(copier, table, wished)) ? wished : last + 1 - first;
}

static int bind_cell(const struct copier *copier, const struct stored_table *table, int index, sqlite3_stmt *row,
                     sqlite3_stmt *insert)
{
    const struct stored_column *column = &table->columns[index];
    if (column->ids_of && sqlite3_column_type(row, index) != SQLITE_NULL)
        return sqlite3_bind_int64(insert, index + 1,
                                  sqlite3_column_int64(row, index) +
                                      copier->shifts[column->ids_of - copier->copy->layout->tables]);
    if (table->depth == 0 && text_equal(column->name, "name"))
        return sqlite3_bind_text(insert, index + 1, copier->copy->name, -1, SQLITE_STATIC);
    return sqlite3_bind_value(insert, index + 1, sqlite3_column_value(row, index));
}

static int copy_rows(struct copier *copier, const struct stored_table *table, struct error *err)
{
    sqlite3 *to = copier->copy->to;
    scoped(statement) sqlite3_stmt *insert = NULL;
    if (sql_prepare(to, table->insert, &insert, err) < 0)
        return error_status(err);
    scoped(rows) struct rows row = rows_select(&copier->from, table->select);
    while (rows_next(&row)) {
        for (int i = 0; (size_t)i < table->column_count; i++)
            if (bind_cell(copier, table, i, row.statement, insert) != SQLITE_OK)
                return database_error(to, err);
        if (sqlite3_step(insert) != SQLITE_DONE)
            return database_error(to, err);
        sqlite3_reset(insert);
    }
    return source_check(&copier->from, err);
}

static bool is_copied(const struct run_copy *copy, const struct stored_table *table)
{
    if (table->role != ROLE_OF_RUN)
        return table->role != ROLE_PINS && copy->part != (table->role == ROLE_CONTENTS ? COPY_PLAN : COPY_FILES);
    if (copy->part != COPY_PLAN)
        return copy->part == COPY_WHOLE;
    while (table->owner && !text_equal(table->name, "trial_rows"))
        table = table->owner->ids_of;
    return !table->owner;
}

static int copy_tables(struct copier *copier, struct error *err)
{
    const struct layout *layout = copier->copy->layout;
    if (copier->copy->replaces && remove_run(copier, err) < 0)
        return error_status(err);
    for (size_t i = 0; i < layout->count; i++)
        if (layout->tables[i].id && is_copied(copier->copy, &layout->tables[i]))
            copier->shifts[i] = choose_shift(copier, &layout->tables[i], copier->shifts[i]);
    if (source_check(&copier->from, err) < 0 || source_check(&copier->to, err) < 0)
        return error_status(err);
    /* By name, reviews come before their tries, so their trigger finds nothing to change. */
    for (size_t i = 0; i < layout->count; i++)
        if (is_copied(copier->copy, &layout->tables[i]) && copy_rows(copier, &layout->tables[i], err) < 0)
            return error_status(err);
    return 0;
}

int run_copy(const struct run_copy *copy, struct error *err)
{
    scoped(copier) struct copier copier = { copy, source_open(&(struct selection){ copy->from, &copy->run, 1 }),
                                            source_open(&(struct selection){ copy->to, &copy->name, 1 }),
                                            must_calloc(copy->layout->count, sizeof *copier.shifts) };
    return copy_tables(&copier, err);
}
