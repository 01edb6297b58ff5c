#include "reports/table.h"

#include "base/json.h"
#include "reports/csv_text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

enum cell_kind { CELL_EMPTY, CELL_TEXT, CELL_NUMBER };

struct column {
    char *name;
    /* For an aligned table: */
    size_t width;    /* of the widest text */
    size_t whole;    /* of the widest number, before its point */
    size_t fraction; /* and from its point on */
};

struct held_cell {
    enum cell_kind kind;
    char *text;
};

struct table {
    FILE *out;
    enum table_format format;
    enum csv_reader reader;
    struct column *columns;
    size_t column_count;
    size_t cell_count; /* with the heading, where the format has one */
    struct held_cell *held;
    size_t held_count;
};

static size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += ((unsigned char)*text & 0xC0) != 0x80;
    return count;
}

static void widen(size_t *width, size_t wanted)
{
    if (wanted > *width)
        *width = wanted;
}

static void hold_cell(struct table *table, size_t index, enum cell_kind kind, struct span text)
{
    struct buffer safe = { 0 };
    text_for_terminal(&safe, text, TEXT_ONE_LINE);
    char *shown = buffer_release(&safe);
    *ARRAY_PUSH(table->held, table->held_count) = (struct held_cell){ kind, shown };

    struct column *column = &table->columns[index];
    if (kind == CELL_NUMBER) {
        widen(&column->whole, strcspn(shown, "."));
        widen(&column->fraction, strlen(shown) - strcspn(shown, "."));
    }
    widen(&column->width, kind == CELL_NUMBER ? column->whole + column->fraction : count_characters(shown));
}

/* Numbers line up on their points, and whatever shares a column with them goes to the right. */
static size_t left_padding(const struct column *column, const struct held_cell *cell)
{
    if (cell->kind == CELL_NUMBER)
        return column->width - column->fraction - strcspn(cell->text, ".");
    return column->whole > 0 ? column->width - count_characters(cell->text) : 0;
}

static void write_held_cells(const struct table *table)
{
    size_t spaces = 0; /* put off, so that no line ends in them */
    for (size_t i = 0; i < table->held_count; i++) {
        const struct column *column = &table->columns[i % table->column_count];
        const struct held_cell *cell = &table->held[i];
        size_t before = left_padding(column, cell);
        spaces += before;
        if (*cell->text) {
            fprintf(table->out, "%*s%s", (int)spaces, "", cell->text);
            spaces = 0;
        }
        spaces += column->width - before - count_characters(cell->text) + 2;
        if ((i + 1) % table->column_count == 0) {
            fputc('\n', table->out);
            spaces = 0;
        }
    }
}

/* A spreadsheet keeps 15 digits of a whole number, and takes -inf for a formula. */
static bool survives_spreadsheets(const char *number)
{
    return !strchr(number, 'i') && strspn(number + (*number == '-'), "0123456789") <= DBL_DIG;
}

static void write_csv_cell(struct table *table, size_t index, enum cell_kind kind, struct span text)
{
    if (kind == CELL_TEXT ||
        (kind == CELL_NUMBER && table->format == TABLE_SPREADSHEET && !survives_spreadsheets(text.data)))
        csv_write_text(table->out, text, table->reader);
    else if (kind == CELL_NUMBER)
        fputs(text.data, table->out);
    else if (table->column_count == 1)
        fputs("\"\"", table->out); /* readers skip a blank line */
    fputs(index + 1 < table->column_count ? "," : "\r\n", table->out);
}

/* Only ASCII is written, which leaves a terminal nothing to act on. */
static void write_json_text(FILE *out, struct span text)
{
    scoped(json) json_t *string = json_text(text);
    json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

static void write_json_cell(struct table *table, size_t index, enum cell_kind kind, struct span text)
{
    fputs(table->cell_count == 0 ? "[\n{" : index == 0 ? ",\n{" : ",", table->out);
    write_json_text(table->out, span_of(table->columns[index].name));
    fputc(':', table->out);
    if (kind == CELL_TEXT)
        write_json_text(table->out, text);
    else
        fputs(kind == CELL_NUMBER ? text.data : "null", table->out);
    if (index + 1 == table->column_count)
        fputc('}', table->out);
}

static void add_cell(struct table *table, enum cell_kind kind, struct span text)
{
    static void (*const writers[])(struct table *, size_t, enum cell_kind, struct span) = {
        [TABLE_TEXT] = hold_cell,
        [TABLE_CSV] = write_csv_cell,
        [TABLE_JSON] = write_json_cell,
        [TABLE_SPREADSHEET] = write_csv_cell,
    };
    writers[table->format](table, table->cell_count % table->column_count, kind, text);
    table->cell_count++;
}

struct table *table_start(FILE *out, enum table_format format, const char *const *columns, size_t column_count)
{
    struct table *table = must_calloc(1, sizeof *table);
    *table = (struct table){ .out = out,
                             .format = format,
                             .reader = format == TABLE_SPREADSHEET ? CSV_FOR_SPREADSHEETS
                                       : isatty(fileno(out))       ? CSV_FOR_TERMINALS
                                                                   : CSV_FOR_PROGRAMS,
                             .columns = must_calloc(column_count, sizeof *table->columns),
                             .column_count = column_count };
    if (format == TABLE_SPREADSHEET)
        fputs("\uFEFF", out); /* without it, Excel reads the machine's own code page */
    for (size_t i = 0; i < column_count; i++) {
        table->columns[i].name = must_strdup(columns[i]);
        if (format != TABLE_JSON)
            table_text(table, columns[i]);
    }
    return table;
}

void table_text(struct table *table, const char *text)
{
    add_cell(table, text ? CELL_TEXT : CELL_EMPTY, span_of(text));
}

void table_integer(struct table *table, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    add_cell(table, CELL_NUMBER, span_of(text));
}

void table_counts(struct table *table, const size_t *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_integer(table, (int64_t)counts[i]);
}

static void format_exactly(char *text, size_t size, double number)
{
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, size, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            return;
    }
}

/* Three significant digits, or all the whole ones. A score or a rate just short of 1 gets as many as show that. */
static void format_for_reading(char *text, size_t size, double number)
{
    if (fabs(number) >= 100 && fabs(number) < 1e15) {
        snprintf(text, size, "%.0f", number);
        return;
    }
    for (int digits = 3; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, size, "%.*g", digits, number);
        if (number >= 1 || !text_equal(text, "1"))
            return;
    }
}

void table_real(struct table *table, double number)
{
    if (isnan(number) || (isinf(number) && table->format == TABLE_JSON)) {
        table_text(table, NULL);
        return;
    }
    char text[32];
    (table->format == TABLE_TEXT ? format_for_reading : format_exactly)(text, sizeof text, number);
    add_cell(table, CELL_NUMBER, span_of(text));
}

void table_json(struct table *table, const json_t *value)
{
    bool nested = table->format == TABLE_JSON;
    scoped(heap) char *text = must_have(json_dumps(value, JSON_COMPACT | (nested ? JSON_ENSURE_ASCII : 0)));
    add_cell(table, nested ? CELL_NUMBER : CELL_TEXT, span_of(text));
}

static void table_free(struct table *table)
{
    for (size_t i = 0; i < table->held_count; i++)
        free(table->held[i].text);
    for (size_t i = 0; i < table->column_count; i++)
        free(table->columns[i].name);
    free(table->held);
    free(table->columns);
    free(table);
}

int table_finish(struct table *table, struct error *err)
{
    FILE *out = table->out;
    while (table->cell_count % table->column_count != 0)
        table_text(table, NULL);
    if (table->format == TABLE_TEXT)
        write_held_cells(table);
    if (table->format == TABLE_JSON)
        fputs(table->cell_count > 0 ? "\n]\n" : "[]\n", out);
    table_free(table);
    if (fflush(out) != 0)
        return error_errno(err, "write the table");
    return ferror(out) ? error_set(err, EIO, "write the table: some of it was lost") : 0;
}

static void add_query_cell(struct table *table, sqlite3_stmt *query, int index)
{
    int type = sqlite3_column_type(query, index);
    if (type == SQLITE_INTEGER) {
        table_integer(table, sqlite3_column_int64(query, index));
    } else if (type == SQLITE_FLOAT) {
        table_real(table, sqlite3_column_double(query, index));
    } else {
        const char *bytes = sqlite3_column_blob(query, index);
        add_cell(table, type == SQLITE_NULL ? CELL_EMPTY : CELL_TEXT,
                 (struct span){ bytes, (size_t)sqlite3_column_bytes(query, index) });
    }
}

int table_write_query(FILE *out, enum table_format format, struct sqlite3_stmt *query, struct error *err)
{
    int count = sqlite3_column_count(query);
    scoped(heap) const char **names = must_calloc((size_t)count, sizeof *names);
    for (int i = 0; i < count; i++)
        names[i] = sqlite3_column_name(query, i);
    struct table *table = table_start(out, format, names, (size_t)count);

    int status = SQLITE_ROW;
    while ((status = sqlite3_step(query)) == SQLITE_ROW)
        for (int i = 0; i < count; i++)
            add_query_cell(table, query, i);
    if (status == SQLITE_DONE)
        return table_finish(table, err);
    table_free(table); /* unfinished, so that a part cannot pass for the whole */
    return error_set(err, EIO, "read the store: %s", sqlite3_errmsg(sqlite3_db_handle(query)));
}

void table_optional_count(struct table *table, int64_t number)
{
    if (number < 0)
        table_text(table, NULL);
    else
        table_integer(table, number);
}
