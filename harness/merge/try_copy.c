#include "harness/merge/try_copy.h"

#define OF_TRY " WHERE trial = ?1 AND try = ?2"

struct lane {
    sqlite3_stmt *list_ids, *select, *insert, *remove; /* all NULL if the table is not of tries */
    int64_t next_id;
    int64_t *ids; /* those of the try at hand, in order */
    size_t id_count;
};

struct try_copier {
    const struct layout *layout;
    sqlite3 *from, *to;
    struct lane *lanes; /* one for each table */
};

bool table_is_of_tries(const struct stored_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (text_equal(table->columns[i].name, "try"))
            return true;
    return false;
}

static int open_lane(struct try_copier *copier, const struct stored_table *table, struct lane *lane, struct error *err)
{
    scoped(heap) char *select =
        must_format("SELECT * FROM %s" OF_TRY "%s", table->name, table->id ? " ORDER BY id" : "");
    scoped(heap) char *remove = must_format("DELETE FROM %s" OF_TRY, table->name);
    if (sql_prepare(copier->from, select, &lane->select, err) < 0 ||
        sql_prepare(copier->to, table->insert, &lane->insert, err) < 0 ||
        sql_prepare(copier->to, remove, &lane->remove, err) < 0)
        return error_status(err);
    if (!table->id)
        return 0;
    scoped(source) struct source to = source_open(&(struct selection){ .views = copier->to });
    lane->next_id = sql_number(sql_rows(&to, "SELECT max(id) FROM %s", table->name)) + 1;
    scoped(heap) char *list = must_format("SELECT id FROM %s" OF_TRY " ORDER BY id", table->name);
    return source_check(&to, err) < 0 ? error_status(err) : sql_prepare(copier->from, list, &lane->list_ids, err);
}

int try_copier_open(const struct layout *layout, sqlite3 *from, sqlite3 *to, struct try_copier **out, struct error *err)
{
    struct try_copier *copier = *out = must_calloc(1, sizeof *copier);
    *copier = (struct try_copier){ layout, from, to, must_calloc(layout->count, sizeof *copier->lanes) };
    for (size_t i = 0; i < layout->count; i++)
        if (table_is_of_tries(&layout->tables[i]) && open_lane(copier, &layout->tables[i], &copier->lanes[i], err) < 0)
            return error_status(err);
    return 0;
}

void try_copier_drop(struct try_copier **copier)
{
    if (!*copier)
        return;
    for (struct lane *lane = (*copier)->lanes; lane < (*copier)->lanes + (*copier)->layout->count; lane++) {
        sqlite3_finalize(lane->list_ids);
        sqlite3_finalize(lane->select);
        sqlite3_finalize(lane->insert);
        sqlite3_finalize(lane->remove);
        free(lane->ids);
    }
    free((*copier)->lanes);
    free(MOVE(*copier));
}

static sqlite3_stmt *aimed(sqlite3_stmt *statement, int64_t trial, int64_t try)
{
    sqlite3_reset(statement);
    sqlite3_bind_int64(statement, 1, trial);
    sqlite3_bind_int64(statement, 2, try);
    return statement;
}

static int list_ids(struct try_copier *copier, struct lane *lane, struct try_route route, struct error *err)
{
    sqlite3_stmt *row = aimed(lane->list_ids, route.from_trial, route.try);
    lane->next_id += (int64_t)lane->id_count;
    lane->id_count = 0;
    free(MOVE(lane->ids));
    int status;
    while ((status = sqlite3_step(row)) == SQLITE_ROW)
        *ARRAY_PUSH(lane->ids, lane->id_count) = sqlite3_column_int64(row, 0);
    return status == SQLITE_DONE ? 0 : database_error(copier->from, err);
}

static int compare_ids(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* 0 if the try has no row with that id. */
static int64_t new_id(const struct try_copier *copier, const struct stored_table *table, int64_t id,
                      struct try_route route)
{
    if (text_equal(table->name, "trial_rows"))
        return route.to_trial;
    const struct lane *lane = &copier->lanes[table - copier->layout->tables];
    const int64_t *found = lane->ids ? bsearch(&id, lane->ids, lane->id_count, sizeof id, compare_ids) : NULL;
    return found ? lane->next_id + (found - lane->ids) : 0;
}

static int copy_row(struct try_copier *copier, const struct stored_table *table, const struct lane *lane,
                    struct try_route route, struct error *err)
{
    sqlite3_reset(lane->insert);
    for (int i = 0; (size_t)i < table->column_count; i++) {
        const struct stored_table *parent = table->columns[i].ids_of;
        const bool is_id = parent && sqlite3_column_type(lane->select, i) != SQLITE_NULL;
        const int64_t id = is_id ? new_id(copier, parent, sqlite3_column_int64(lane->select, i), route) : 0;
        if (is_id && id == 0)
            return error_set(err, EINVAL, "it is damaged: a row of %s refers to a row of %s that is not of its try",
                             table->name, parent->name);
        if ((is_id ? sqlite3_bind_int64(lane->insert, i + 1, id)
                   : sqlite3_bind_value(lane->insert, i + 1, sqlite3_column_value(lane->select, i))) != SQLITE_OK)
            return database_error(copier->to, err);
    }
    return sqlite3_step(lane->insert) == SQLITE_DONE ? 0 : database_error(copier->to, err);
}

static int copy_rows(struct try_copier *copier, const struct stored_table *table, const struct lane *lane,
                     struct try_route route, struct error *err)
{
    if (lane->list_ids && lane->id_count == 0)
        return 0;
    aimed(lane->select, route.from_trial, route.try);
    int status;
    while ((status = sqlite3_step(lane->select)) == SQLITE_ROW)
        if (copy_row(copier, table, lane, route, err) < 0)
            return error_status(err);
    return status == SQLITE_DONE ? 0 : database_error(copier->from, err);
}

int try_copy(struct try_copier *copier, struct try_route route, bool replaces, struct error *err)
{
    const struct layout *layout = copier->layout;
    for (struct lane *lane = copier->lanes; lane < copier->lanes + layout->count; lane++) {
        if (lane->list_ids && list_ids(copier, lane, route, err) < 0)
            return error_status(err);
        if (replaces && lane->remove && sqlite3_step(aimed(lane->remove, route.to_trial, route.try)) != SQLITE_DONE)
            return database_error(copier->to, err);
    }
    for (size_t i = 0; i < layout->count; i++)
        if (copier->lanes[i].select && copy_rows(copier, &layout->tables[i], &copier->lanes[i], route, err) < 0)
            return error_status(err);
    return 0;
}
