/* Rows of cells, written as an aligned table, as CSV or as a JSON array of objects. Text stays text in each. */
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <stdio.h>

/* The last is CSV that a spreadsheet opens rightly, at the price of a byte-order mark and of some changes to text. */
enum table_format { TABLE_TEXT, TABLE_CSV, TABLE_JSON, TABLE_SPREADSHEET };

struct table;
struct json_t;
struct sqlite3_stmt;

/* CSV and JSON are streamed; an aligned table is held until table_finish. `columns` is copied, and not empty. */
struct table *table_start(FILE *out, enum table_format format, const char *const *columns, size_t column_count);
/* Cells fill each row from the left. NULL and NAN are an empty cell, or JSON's null. */
void table_text(struct table *table, const char *text);
void table_integer(struct table *table, int64_t number);
void table_optional_count(struct table *table, int64_t number); /* a negative one is an empty cell */
void table_counts(struct table *table, const size_t *counts, size_t count);
void table_real(struct table *table, double number);
/* A value of its own in JSON, and JSON text elsewhere. */
void table_json(struct table *table, const struct json_t *value);
/* Writes what is left and frees the table. Fails if the stream could not take it all. */
int table_finish(struct table *table, struct error *err);

/* Steps `query` to its end, and writes its rows under its own column names. */
int table_write_query(FILE *out, enum table_format format, struct sqlite3_stmt *query, struct error *err);
