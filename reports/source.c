#include "reports/source.h"

#include "base/json.h"

#include <math.h>
#include <sqlite3.h>

enum { FOUND_COLUMNS_BITS = 13 };

struct found_column {
    const sqlite3_stmt *statement;
    const char *name; /* only its address counts, and another name may have come to lie there */
    int index;
};

static void check_status(struct source *source, int status)
{
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE && !source->failure.code)
        error_describe(&source->failure, EIO, "read the store: %s", sqlite3_errmsg(source->views));
}

struct source source_open(const struct selection *selection)
{
    scoped(json) json_t *names = json_texts(selection->runs, selection->run_count);
    struct buffer runs = { 0 };
    json_write(&runs, names);

    struct source source = { .views = selection->views, .runs = buffer_release(&runs) };
    source.found = must_calloc(1 << FOUND_COLUMNS_BITS, sizeof *source.found);
    check_status(&source, sqlite3_exec(source.views, "SAVEPOINT source", NULL, NULL, NULL));
    return source;
}

int source_check(const struct source *source, struct error *err)
{
    if (!source->failure.code)
        return 0;
    *err = source->failure;
    return error_status(err);
}

void source_drop(struct source *source)
{
    for (size_t i = 0; i < source->idle_count; i++)
        sqlite3_finalize(source->idle[i]);
    free(source->idle);
    free(source->found);
    sqlite3_exec(source->views, "RELEASE source", NULL, NULL, NULL);
    free(source->runs);
}

static sqlite3_stmt *take_idle(struct source *source, const char *sql)
{
    for (size_t i = 0; i < source->idle_count; i++) {
        sqlite3_stmt *statement = source->idle[i];
        if (text_equal(sqlite3_sql(statement), sql)) {
            source->idle[i] = source->idle[--source->idle_count];
            return statement;
        }
    }
    return NULL;
}

void rows_bind(struct rows *rows, const char *name, int64_t value)
{
    int index = sqlite3_bind_parameter_index(rows->statement, name);
    if (index > 0)
        check_status(rows->source, sqlite3_bind_int64(rows->statement, index, value));
}

struct rows rows_select(struct source *source, const char *sql)
{
    struct rows rows = { .source = source, .statement = take_idle(source, sql) };
    if (!rows.statement && !source->failure.code)
        check_status(source, sqlite3_prepare_v2(source->views, sql, -1, &rows.statement, NULL));
    int index = sqlite3_bind_parameter_index(rows.statement, ":runs");
    if (index > 0)
        check_status(source, sqlite3_bind_text(rows.statement, index, source->runs, -1, SQLITE_STATIC));
    rows_bind(&rows, ":before_review", source->reviewing == BEFORE_REVIEW);
    return rows;
}

struct rows rows_of_try(struct source *source, const char *sql, int64_t trial, int64_t try)
{
    struct rows rows = rows_select(source, sql);
    rows_bind(&rows, ":trial", trial);
    rows_bind(&rows, ":try", try);
    return rows;
}

bool rows_next(struct rows *rows)
{
    int status = rows->source->failure.code ? SQLITE_DONE : sqlite3_step(rows->statement);
    check_status(rows->source, status);
    return rows->present = status == SQLITE_ROW;
}

void rows_drop(struct rows *rows)
{
    if (!rows->statement)
        return;
    sqlite3_reset(rows->statement);
    *ARRAY_PUSH(rows->source->idle, rows->source->idle_count) = MOVE(rows->statement);
}

static int search_columns(const struct rows *rows, const char *column)
{
    int count = sqlite3_column_count(rows->statement);
    for (int i = 0; i < count; i++)
        if (text_equal(sqlite3_column_name(rows->statement, i), column))
            return i;
    if (!rows->source->failure.code)
        error_describe(&rows->source->failure, EIO, "read the store: no column '%s'", column);
    return -1;
}

/* SQLite reads a column that is out of range as NULL. */
static int find_column(const struct rows *rows, const char *column)
{
    const uint64_t hash = ((uintptr_t)rows->statement + (uintptr_t)column) * 0x9E3779B97F4A7C15U;
    struct found_column *found = &rows->source->found[hash >> (64 - FOUND_COLUMNS_BITS)];
    if (found->statement != rows->statement || found->name != column ||
        !text_equal(sqlite3_column_name(rows->statement, found->index), column))
        *found = (struct found_column){ rows->statement, column, search_columns(rows, column) };
    return found->index;
}

bool row_has(const struct rows *rows, const char *column)
{
    return sqlite3_column_type(rows->statement, find_column(rows, column)) != SQLITE_NULL;
}

const char *row_text(const struct rows *rows, const char *column)
{
    const unsigned char *text = sqlite3_column_text(rows->statement, find_column(rows, column));
    return text ? (const char *)text : "";
}

struct span row_span(const struct rows *rows, const char *column)
{
    int index = find_column(rows, column);
    const char *bytes = sqlite3_column_blob(rows->statement, index);
    return (struct span){ bytes ? bytes : "", (size_t)sqlite3_column_bytes(rows->statement, index) };
}

long long row_integer(const struct rows *rows, const char *column)
{
    return sqlite3_column_int64(rows->statement, find_column(rows, column));
}

double row_real(const struct rows *rows, const char *column)
{
    return row_has(rows, column) ? sqlite3_column_double(rows->statement, find_column(rows, column)) : NAN;
}

bool row_is(const struct rows *rows, const char *column, const char *text)
{
    return text_equal(row_text(rows, column), text);
}

const char *row_optional_text(const struct rows *rows, const char *column)
{
    return row_has(rows, column) ? row_text(rows, column) : NULL;
}

int64_t row_optional_count(const struct rows *rows, const char *column)
{
    return row_has(rows, column) ? row_integer(rows, column) : -1;
}

bool source_has_row(struct source *source, const char *sql)
{
    scoped(rows) struct rows row = rows_select(source, sql);
    return rows_next(&row);
}
