#include "harness/bundle/lines.h"

#include "base/json.h"

#include <math.h>
#include <nettle/base64.h>
#include <string.h>

/* Near the top of their range, SQLite would give out ids in no order. */
#define HIGHEST_ID (INT64_C(1) << 40)

static void write_blob(struct buffer *out, struct span bytes)
{
    size_t length = BASE64_ENCODE_RAW_LENGTH(bytes.length);
    buffer_putc(out, '"');
    base64_encode_raw(buffer_reserve(out, length), bytes.length, (const uint8_t *)bytes.data);
    buffer_resize(out, out->length + length);
    buffer_putc(out, '"');
}

static void write_real(struct buffer *out, double number)
{
    scoped(json) json_t *value =
        must_have(isinf(number) ? json_string(number > 0 ? "Infinity" : "-Infinity") : json_real(number));
    json_write(out, value);
}

static bool write_cell(struct buffer *out, sqlite3_stmt *row, int index)
{
    int type = sqlite3_column_type(row, index);
    if (type == SQLITE_INTEGER) {
        buffer_printf(out, "%lld", sqlite3_column_int64(row, index));
        return true;
    }
    if (type == SQLITE_FLOAT) {
        write_real(out, sqlite3_column_double(row, index));
        return true;
    }
    const char *data = sqlite3_column_blob(row, index);
    const struct span bytes = { data ? data : "", (size_t)sqlite3_column_bytes(row, index) };
    if (type == SQLITE_BLOB) {
        write_blob(out, bytes);
        return true;
    }
    scoped(json) json_t *text = must_have(json_stringn_nocheck(bytes.data, bytes.length));
    bool is_clean = text_is_clean(bytes);
    if (is_clean)
        json_write(out, text);
    return is_clean;
}

int line_write(struct buffer *out, const struct stored_table *table, sqlite3_stmt *row, struct error *err)
{
    size_t start = out->length;
    buffer_putc(out, '{');
    for (int i = 0; (size_t)i < table->column_count; i++) {
        if (sqlite3_column_type(row, i) == SQLITE_NULL)
            continue;
        buffer_puts(out, out->length > start + 1 ? ",\"" : "\"");
        buffer_puts(out, table->columns[i].name);
        buffer_puts(out, "\":");
        if (!write_cell(out, row, i))
            return error_set(err, EIO, "the store is damaged: %s.%s holds text that is not UTF-8", table->name,
                             table->columns[i].name);
    }
    buffer_puts(out, "}\n");
    return out->length - start > LONGEST_LINE
               ? error_set(err, EFBIG, "a row of %s is too large for a bundle", table->name)
               : 0;
}

/* At least as many as there are, however the text goes on. */
static size_t count_values(struct span text)
{
    size_t count = 1;
    bool in_string = false;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        in_string ^= byte == '"';
        i += in_string && byte == '\\';
        count += !in_string && (byte == ',' || byte == '[' || byte == '{');
    }
    return count;
}

int object_parse(struct span text, size_t most_values, json_t **out, struct error *err)
{
    if (count_values(text) > most_values)
        return error_set(err, EINVAL, "it holds too many values");
    json_error_t fault;
    scoped(json) json_t *object = json_loadb(text.data ? text.data : "", text.length, JSON_REJECT_DUPLICATES, &fault);
    if (!json_is_object(object))
        return error_set(err, EINVAL, "it is not a JSON object%s%s", object ? "" : ": ", object ? "" : fault.text);
    *out = MOVE(object);
    return 0;
}

static bool bind_blob(sqlite3_stmt *insert, int place, const json_t *value)
{
    if (!json_is_string(value))
        return false;
    size_t length = json_string_length(value), size = BASE64_DECODE_LENGTH(length);
    scoped(heap) uint8_t *bytes = must_calloc(size + 1, 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    return base64_decode_update(&decoder, &size, bytes, length, json_string_value(value)) &&
           base64_decode_final(&decoder) && sqlite3_bind_blob64(insert, place, MOVE(bytes), size, free) == SQLITE_OK;
}

static bool bind_real(sqlite3_stmt *insert, int place, const json_t *value)
{
    double number = json_is_number(value)                               ? json_number_value(value)
                    : text_equal(json_string_value(value), "Infinity")  ? INFINITY
                    : text_equal(json_string_value(value), "-Infinity") ? -INFINITY
                                                                        : NAN;
    return !isnan(number) && sqlite3_bind_double(insert, place, number) == SQLITE_OK;
}

/* Returns what the value should have been, or NULL. Text is borrowed. */
static const char *bind_cell(sqlite3_stmt *insert, int place, const struct stored_column *column, const json_t *value)
{
    if (!value || json_is_null(value))
        return column->is_required ? "a value" : NULL;
    if (column->type == SQLITE_BLOB)
        return bind_blob(insert, place, value) ? NULL : "base64";
    if (column->type == SQLITE_FLOAT)
        return bind_real(insert, place, value) ? NULL : "a number";
    if (column->type == SQLITE_TEXT)
        return json_is_string(value) &&
                       sqlite3_bind_text64(insert, place, json_string_value(value), json_string_length(value),
                                           SQLITE_STATIC, SQLITE_UTF8) == SQLITE_OK
                   ? NULL
                   : "text";
    json_int_t number = json_integer_value(value);
    if (column->ids_of && (number < 1 || number > HIGHEST_ID))
        return "an id from 1 to 2^40";
    return json_is_integer(value) && sqlite3_bind_int64(insert, place, number) == SQLITE_OK ? NULL : "a whole number";
}

static int bind_row(json_t *row, const struct stored_table *table, sqlite3_stmt *insert, struct error *err)
{
    size_t known = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const json_t *value = json_object_get(row, table->columns[i].name);
        const char *expected = bind_cell(insert, (int)i + 1, &table->columns[i], value);
        if (expected)
            return error_set(err, EINVAL, "%s: expected %s", table->columns[i].name, expected);
        known += value != NULL;
    }
    if (known == json_object_size(row))
        return 0;
    for (size_t i = 0; i < table->column_count; i++)
        json_object_del(row, table->columns[i].name);
    return error_set(err, EINVAL, "its format has no column '%.100s'", json_object_iter_key(json_object_iter(row)));
}

int line_load(struct span line, const struct stored_table *table, sqlite3_stmt *insert, struct error *err)
{
    scoped(json) json_t *row = NULL;
    if (object_parse(line, 2 * table->column_count + 2, &row, err) < 0)
        return error_status(err);
    sqlite3 *database = sqlite3_db_handle(insert);
    int status = bind_row(row, table, insert, err), stepped = status < 0 ? SQLITE_DONE : sqlite3_step(insert);
    if (stepped == SQLITE_CONSTRAINT)
        status = error_set(err, EINVAL, "%s", sqlite3_errmsg(database));
    else if (stepped != SQLITE_DONE)
        status = database_error(database, err);
    else if (status == 0 && sqlite3_changes(database) == 0)
        status = error_set(err, EINVAL, "it repeats an earlier row");
    sqlite3_reset(insert);
    sqlite3_clear_bindings(insert);
    return status;
}
