#include "harness/store/change.h"

#include "harness/store/database.h"

#include <math.h>

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct value value_integer(int64_t number)
{
    return (struct value){ .type = VALUE_INTEGER, .integer = number };
}

struct value value_count(int64_t number)
{
    return number < 0 ? NO_VALUE : value_integer(number);
}

struct value value_real(double number)
{
    return isnan(number) ? NO_VALUE : (struct value){ .type = VALUE_REAL, .real = number };
}

struct value value_text(struct span text)
{
    struct value value = { .type = VALUE_TEXT, .bytes = { 0 } };
    text_repair(&value.bytes, text);
    return value;
}

struct value value_optional_text(struct span text)
{
    return text.data ? value_text(text) : NO_VALUE;
}

struct value value_blob(struct span bytes)
{
    struct value value = { .type = VALUE_BLOB, .bytes = { 0 } };
    buffer_append(&value.bytes, bytes.data, bytes.length);
    return value;
}

struct value value_original(struct span text)
{
    return text_is_clean(text) ? NO_VALUE : value_blob(text);
}

struct value value_row_id(const int64_t *id)
{
    return (struct value){ .type = VALUE_ROW_ID, .row_id = id };
}

static bool holds_bytes(const struct value *value)
{
    return value->type == VALUE_TEXT || value->type == VALUE_BLOB;
}

struct step *change_add_step(struct change *change, const char *sql, const struct value *values, size_t value_count)
{
    struct step *step = ARRAY_PUSH(change->steps, change->step_count);
    *step = (struct step){ .sql = sql, .values = must_calloc(value_count, sizeof *values), .value_count = value_count };
    change->size += sizeof *step;
    for (size_t i = 0; i < value_count; i++) {
        step->values[i] = values[i];
        change->size += sizeof *values + (holds_bytes(&values[i]) ? values[i].bytes.capacity : 0);
    }
    return step;
}

void change_drop(struct change *change)
{
    for (size_t i = 0; i < change->step_count; i++) {
        struct step *step = &change->steps[i];
        for (size_t j = 0; j < step->value_count; j++)
            if (holds_bytes(&step->values[j]))
                buffer_drop(&step->values[j].bytes);
        free(step->values);
    }
    free(change->steps);
    *change = (struct change){ 0 };
}

static sqlite3_stmt *prepare(struct statements *statements, const char *sql)
{
    for (size_t i = 0; i < statements->count; i++)
        if (statements->prepared[i].sql == sql)
            return statements->prepared[i].statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v3(statements->database, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) == SQLITE_OK)
        *ARRAY_PUSH(statements->prepared, statements->count) = (struct prepared){ sql, statement };
    return statement;
}

int statements_run(struct statements *statements, const char *sql, struct error *err)
{
    sqlite3_stmt *statement = prepare(statements, sql);
    int status = statement && sqlite3_step(statement) == SQLITE_DONE ? 0 : database_error(statements->database, err);
    sqlite3_reset(statement);
    return status;
}

void statements_drop(struct statements *statements)
{
    for (size_t i = 0; i < statements->count; i++)
        sqlite3_finalize(statements->prepared[i].statement);
    free(statements->prepared);
    sqlite3_close(statements->database);
    *statements = (struct statements){ 0 };
}

static int bind_value(sqlite3_stmt *statement, int place, const struct value *value)
{
    switch (value->type) {
    case VALUE_INTEGER:
        return sqlite3_bind_int64(statement, place, value->integer);
    case VALUE_ROW_ID:
        return sqlite3_bind_int64(statement, place, *value->row_id);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, place, value->real);
    case VALUE_TEXT:
        return sqlite3_bind_text64(statement, place, buffer_text(&value->bytes), value->bytes.length, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case VALUE_BLOB:
        return sqlite3_bind_blob64(statement, place, buffer_text(&value->bytes), value->bytes.length, SQLITE_STATIC);
    case VALUE_NULL:
        break;
    }
    return sqlite3_bind_null(statement, place);
}

static int run_step(const struct step *step, sqlite3_stmt *statement, struct error *err)
{
    sqlite3 *database = sqlite3_db_handle(statement);
    for (size_t i = 0; i < step->value_count; i++)
        if (bind_value(statement, (int)i + 1, &step->values[i]) != SQLITE_OK)
            return database_error(database, err);

    int status = sqlite3_step(statement);
    if (status != SQLITE_DONE && status != SQLITE_CONSTRAINT)
        return database_error(database, err);
    if (status == SQLITE_CONSTRAINT || (step->must_match && sqlite3_changes(database) == 0)) {
        error_describe(err, step->conflict_code ? step->conflict_code : EIO, "%s",
                       status == SQLITE_CONSTRAINT ? sqlite3_errmsg(database) : "it is not under way");
        return CHANGE_REFUSED;
    }
    if (step->id)
        *step->id = sqlite3_last_insert_rowid(database);
    return 0;
}

static int apply_steps(const struct change *change, struct statements *statements, struct error *err)
{
    int status = 0;
    for (size_t i = 0; i < change->step_count && status == 0; i++) {
        sqlite3_stmt *statement = prepare(statements, change->steps[i].sql);
        if (!statement)
            return database_error(statements->database, err);
        status = run_step(&change->steps[i], statement, err);
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    return status;
}

int change_apply(const struct change *change, struct statements *statements, struct error *err)
{
    int status = apply_steps(change, statements, err);
    while (status == 0 && change->next_part) {
        scoped(change) struct change part = { 0 };
        int found = change->next_part(change->context, &part, err);
        if (found <= 0)
            return found;
        status = apply_steps(&part, statements, err);
    }
    return status;
}
