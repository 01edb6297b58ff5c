#include "harness/bundle/sql.h"

int sql_run(sqlite3 *database, struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = must_have(sqlite3_vmprintf(format, arguments));
    va_end(arguments);
    int status = database_run(database, sql, err);
    sqlite3_free(sql);
    return status;
}

struct rows sql_rows(struct source *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = must_have(sqlite3_vmprintf(format, arguments));
    va_end(arguments);
    struct rows rows = rows_select(source, sql);
    sqlite3_free(sql);
    return rows;
}

int64_t sql_number(struct rows rows)
{
    int64_t number = rows_next(&rows) ? sqlite3_column_int64(rows.statement, 0) : 0;
    rows_drop(&rows);
    return number;
}

int sql_prepare(sqlite3 *database, const char *sql, sqlite3_stmt **out, struct error *err)
{
    return sqlite3_prepare_v2(database, sql, -1, out, NULL) == SQLITE_OK ? 0 : database_error(database, err);
}

void statement_drop(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}
