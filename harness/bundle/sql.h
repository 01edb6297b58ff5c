/* Statements that are put together as they are needed. Their text is always picket's own. */
#pragma once

#include "harness/store/database.h"
#include "reports/source.h"

/* Both take SQLite's formats, where %Q quotes a text. */
int sql_run(sqlite3 *database, struct error *err, const char *format, ...);
/* The rows of a query, as rows_select gives them. */
struct rows sql_rows(struct source *source, const char *format, ...);

/* The first cell of a query, or 0 if it has none. It takes over the rows. */
int64_t sql_number(struct rows rows);

int sql_prepare(sqlite3 *database, const char *sql, sqlite3_stmt **out, struct error *err);
void statement_drop(sqlite3_stmt **statement);
