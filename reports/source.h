/* Reads some runs from the store's public views, all at one moment, even while a run is writing.
 * The first failure is kept and later queries yield no rows, so callers check once, before they publish anything. */
#pragma once

#include "base/text.h"

#include <stdint.h>

struct sqlite3;
struct sqlite3_stmt;

struct selection {
    struct sqlite3 *views;
    const char *const *runs; /* their names */
    size_t run_count;
};

enum reviewing { AFTER_REVIEW, BEFORE_REVIEW };

struct source {
    struct sqlite3 *views;
    enum reviewing reviewing; /* for the queries that begin from now on */
    char *runs;               /* as a JSON array */
    struct error failure;
    struct sqlite3_stmt **idle; /* kept, since compiling a query takes longer than writing a page */
    size_t idle_count;
    struct found_column *found; /* likewise, since a search of a wide row takes longer than reading its cell */
};

struct source source_open(const struct selection *selection);
int source_check(const struct source *source, struct error *err);
void source_drop(struct source *source);

/* A condition on a view's `run` column. */
#define IN_SELECTED_RUNS "run IN (SELECT value FROM json_each(:runs))"
/* An expression that follows the source's `reviewing`. */
#define IF_REVIEWED(after, before) "iif(:before_review, " before ", " after ")"
#define SELECTED_TRIALS "SELECT * FROM trials WHERE " IN_SELECTED_RUNS " ORDER BY id"

struct rows {
    struct source *source;
    struct sqlite3_stmt *statement;
    bool present; /* there is a row to read */
};

struct rows rows_select(struct source *source, const char *sql);
/* The same, for SQL that names :trial and perhaps :try. */
struct rows rows_of_try(struct source *source, const char *sql, int64_t trial, int64_t try);
/* Before the first row. A name that the SQL lacks is ignored. */
void rows_bind(struct rows *rows, const char *name, int64_t value);
bool source_has_row(struct source *source, const char *sql);
bool rows_next(struct rows *rows);
void rows_drop(struct rows *rows);

/* Cells of the current row. NULL reads as "", 0 or NAN. Text holds until the next row. */
bool row_has(const struct rows *rows, const char *column);
NEVER_NULL const char *row_text(const struct rows *rows, const char *column);
struct span row_span(const struct rows *rows, const char *column);
long long row_integer(const struct rows *rows, const char *column);
double row_real(const struct rows *rows, const char *column);
bool row_is(const struct rows *rows, const char *column, const char *text);
/* For a cell whose NULL must stay apart from "" and 0: these give NULL and -1. */
const char *row_optional_text(const struct rows *rows, const char *column);
int64_t row_optional_count(const struct rows *rows, const char *column);
