#include "reports/export/export.h"

#include <float.h>
#include <math.h>
#include <sqlite3.h>
#include <string.h>

static void write_real(FILE *out, double number)
{
    char text[32] = "";
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG && (!*text || strtod(text, NULL) != number); digits++)
        snprintf(text, sizeof text, "%.*g", digits, number);
    fprintf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static void write_object(FILE *out, const json_t *object)
{
    const char *key, *separator = "";
    json_t *member;
    fputc('{', out);
    json_object_foreach((json_t *)object, key, member) {
        scoped(json) json_t *name = json_text(span_of(key));
        fputs(separator, out);
        export_json(out, name);
        fputc(':', out);
        export_json(out, member);
        separator = ",";
    }
    fputc('}', out);
}

static void write_array(FILE *out, const json_t *array)
{
    fputc('[', out);
    for (size_t i = 0; i < json_array_size(array); i++) {
        fputs(i > 0 ? "," : "", out);
        export_json(out, json_array_get(array, i));
    }
    fputc(']', out);
}

void export_json(FILE *out, const json_t *value)
{
    if (json_is_object(value))
        write_object(out, value);
    else if (json_is_array(value))
        write_array(out, value);
    else if (json_is_real(value))
        write_real(out, json_real_value(value));
    else
        json_dumpf(value, out, JSON_ENCODE_ANY); /* a failure stays on the stream */
}

static json_t *cell_at(sqlite3_stmt *row, int index)
{
    int type = sqlite3_column_type(row, index);
    if (type == SQLITE_INTEGER)
        return must_have(json_integer(sqlite3_column_int64(row, index)));
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(row, index)))
        return must_have(json_real(sqlite3_column_double(row, index)));
    if (type != SQLITE_TEXT && type != SQLITE_BLOB)
        return must_have(json_null());
    const char *bytes = sqlite3_column_blob(row, index);
    return json_text((struct span){ bytes ? bytes : "", (size_t)sqlite3_column_bytes(row, index) });
}

json_t *export_cell(const struct rows *row, const char *column)
{
    if (!row_has(row, column))
        return must_have(json_null());
    int index = 0;
    while (!text_equal(sqlite3_column_name(row->statement, index), column))
        index++;
    return cell_at(row->statement, index);
}

json_t *export_row(const struct rows *row)
{
    json_t *object = must_have(json_object());
    for (int i = 0; i < sqlite3_column_count(row->statement); i++)
        json_object_set_new(object, sqlite3_column_name(row->statement, i), cell_at(row->statement, i));
    return object;
}

json_t *export_cells(const struct rows *row, const char *const *columns)
{
    json_t *object = must_have(json_object());
    for (; *columns; columns++)
        json_object_set_new(object, *columns, export_cell(row, *columns));
    return object;
}

bool export_nests_within(const json_t *value, int depth)
{
    const char *key;
    json_t *member;
    bool fits = depth > 0;
    json_object_foreach((json_t *)value, key, member)
        fits = fits && export_nests_within(member, depth - 1);
    for (size_t i = 0; fits && i < json_array_size(value); i++)
        fits = export_nests_within(json_array_get(value, i), depth - 1);
    return fits;
}
