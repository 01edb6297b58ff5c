#include "harness/bundle/layout.h"

#include "base/json.h"

/* A task of format 1 has no work_hash, and borrows one from any later run, as in the view `trials`. */
#define BORROWED_HASH                                                                                              \
    "(SELECT work_hash FROM task_rows AS later WHERE later.task_hash = task_rows.task_hash AND work_hash NOT NULL" \
    " AND length_key IS NULL)"

/* What the schema does not say. A condition has a place for that of the table `through`. */
static const struct rule {
    const char *table;
    enum table_role role;
    const char *condition, *through;
} rules[] = {
    { "pin_rows", ROLE_PINS, NULL, NULL },
    { "content_rows", ROLE_CONTENTS, "hash IN (SELECT hash FROM file_rows WHERE ", "file_rows" },
    { "length_rows", ROLE_LENGTHS,
      "(suite, name, work_hash) IN (SELECT suite, name, coalesce(length_key, work_hash, " BORROWED_HASH
      ") FROM task_rows WHERE ",
      "task_rows" },
};

/* Each column of a foreign key, and of one that is not declared, with the parent's column. */
static const char references_sql[] =
    "SELECT t.name || '.' || k.\"from\" AS child, k.\"table\" AS parent,"
    " coalesce(k.\"to\", (SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + 1)) AS key"
    " FROM sqlite_schema AS t, pragma_foreign_key_list(t.name) AS k WHERE t.type = 'table'"
    " UNION ALL SELECT 'finding_rows.review', 'review_rows', 'id'";

const struct stored_table *layout_find(const struct layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->count; i++)
        if (text_equal(layout->tables[i].name, name))
            return &layout->tables[i];
    return NULL;
}

static const struct rule *rule_of(const struct stored_table *table)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (text_equal(rules[i].table, table->name))
            return &rules[i];
    return NULL;
}

static int read_columns(struct source *source, struct stored_table *table, struct error *err)
{
    static const char *const types[] = {
        [SQLITE_INTEGER] = "INTEGER", [SQLITE_FLOAT] = "REAL", [SQLITE_TEXT] = "TEXT", [SQLITE_BLOB] = "BLOB"
    };
    scoped(rows) struct rows row = sql_rows(source, "SELECT * FROM pragma_table_info(%Q)", table->name);
    size_t keys = 0;
    while (rows_next(&row)) {
        int type = text_index(row_text(&row, "type"), types, COUNT_OF(types)), key = (int)row_integer(&row, "pk");
        if (type < 0)
            return error_set(err, EIO, "bundles have no rule for the type of %s.%s", table->name,
                             row_text(&row, "name"));
        *ARRAY_PUSH(table->columns, table->column_count) =
            (struct stored_column){ must_strdup(row_text(&row, "name")), type, key,
                                    .is_required = key > 0 || row_integer(&row, "notnull") };
        keys += key > 0;
    }
    for (size_t i = 0; keys == 1 && i < table->column_count; i++)
        if (table->columns[i].key_place && table->columns[i].type == SQLITE_INTEGER)
            table->id = &table->columns[i];
    return 0;
}

/* Follows foreign keys to the table that gave the number out. */
static const struct stored_table *find_ids(const json_t *references, const struct layout *layout, const char *table,
                                           const char *column)
{
    scoped(heap) char *child = must_format("%s.%s", table, column);
    const json_t *reference = json_object_get(references, child);
    if (reference)
        return find_ids(references, layout, json_get_string(reference, "parent"), json_get_string(reference, "key"));
    const struct stored_table *own = layout_find(layout, table);
    return own && own->id && text_equal(own->id->name, column) ? own : NULL;
}

static void link_columns(struct source *source, struct layout *layout)
{
    scoped(json) json_t *references = must_have(json_object());
    scoped(rows) struct rows row = rows_select(source, references_sql);
    while (rows_next(&row))
        json_object_set_new(references, row_text(&row, "child"),
                            json_pack("{ss ss}", "parent", row_text(&row, "parent"), "key", row_text(&row, "key")));
    struct stored_table *end = layout->tables + layout->count;
    for (struct stored_table *table = layout->tables; table < end; table++) {
        for (struct stored_column *column = table->columns; column < table->columns + table->column_count; column++) {
            column->ids_of = find_ids(references, layout, table->name, column->name);
            if (!table->owner && column->is_required && column->ids_of && column->ids_of != table)
                table->owner = column;
        }
    }
    for (struct stored_table *table = layout->tables; table < end; table++)
        table->id = table->id && table->id->ids_of == table ? table->id : NULL;
}

/* Returns the table's depth, or -1 if nothing leads from it to a run. */
static int write_condition(struct buffer *out, const struct layout *layout, const struct stored_table *table,
                           size_t steps)
{
    if (!table || steps > layout->count)
        return -1;
    if (text_equal(table->name, "run_rows")) {
        buffer_puts(out, "name IN (SELECT value FROM json_each(:runs))");
        return 0;
    }
    const struct rule *rule = rule_of(table);
    const struct stored_table *above = NULL;
    if (rule && rule->condition) {
        buffer_puts(out, rule->condition);
        above = layout_find(layout, rule->through);
    } else if (table->owner) {
        above = table->owner->ids_of;
        buffer_printf(out, "\"%s\" IN (SELECT \"%s\" FROM %s WHERE ", table->owner->name, above->id->name, above->name);
    }
    int depth = write_condition(out, layout, above, steps + 1);
    buffer_putc(out, ')');
    return depth < 0 ? -1 : depth + 1;
}

static const char *expression_of(const struct stored_table *table, const struct stored_column *column)
{
    /* The run that lends the hash may stay behind. */
    if (text_equal(table->name, "task_rows") && text_equal(column->name, "length_key"))
        return "coalesce(length_key, iif(work_hash IS NULL, " BORROWED_HASH ", NULL)) AS ";
    return "";
}

static void write_statements(struct stored_table *table, bool has_rowid)
{
    struct buffer select = { 0 }, insert = { 0 };
    buffer_printf(&insert, "INSERT %sINTO %s VALUES (", table->role >= ROLE_CONTENTS ? "OR IGNORE " : "", table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        buffer_printf(&select, "%s%s\"%s\"", i > 0 ? ", " : "SELECT ", expression_of(table, &table->columns[i]),
                      table->columns[i].name);
        buffer_puts(&insert, i > 0 ? ", ?" : "?");
    }
    buffer_putc(&insert, ')');
    /* Only the rowids are sorted, and not the rows. */
    if (has_rowid)
        buffer_printf(&select, " FROM %s WHERE rowid IN (SELECT rowid FROM %s WHERE %s) ORDER BY rowid", table->name,
                      table->name, table->condition);
    else
        buffer_printf(&select, " FROM %s WHERE %s", table->name, table->condition);
    for (size_t i = 0, keys = 0; !has_rowid && i < table->column_count; i++)
        if (table->columns[i].key_place)
            buffer_printf(&select, "%s%zu", keys++ > 0 ? ", " : " ORDER BY ", i + 1);
    table->select = buffer_release(&select);
    table->insert = buffer_release(&insert);
}

int layout_read(sqlite3 *database, struct layout *out, struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ .views = database });
    scoped(rows) struct rows row = rows_select(
        &source, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name");
    while (rows_next(&row)) {
        struct stored_table *table = ARRAY_PUSH(out->tables, out->count);
        table->name = must_strdup(row_text(&row, "name"));
        table->role = rule_of(table) ? rule_of(table)->role : ROLE_OF_RUN;
        if (read_columns(&source, table, err) < 0)
            return error_status(err);
    }
    link_columns(&source, out);
    for (struct stored_table *table = out->tables; table < out->tables + out->count && !source.failure.code; table++) {
        struct buffer condition = { 0 };
        int depth = write_condition(&condition, out, table, 0);
        table->condition = buffer_release(&condition);
        if (depth < 0)
            return error_set(err, EIO, "bundles have no rule for the table %s, whose rows belong to no run",
                             table->name);
        table->depth = (size_t)depth;
        write_statements(table, sql_number(sql_rows(&source, "SELECT NOT wr FROM pragma_table_list(%Q)", table->name)));
    }
    return source_check(&source, err);
}

void layout_drop(struct layout *layout)
{
    for (struct stored_table *table = layout->tables; table < layout->tables + layout->count; table++) {
        for (size_t i = 0; i < table->column_count; i++)
            free(table->columns[i].name);
        free(table->columns);
        free(table->name);
        free(table->condition);
        free(table->select);
        free(table->insert);
    }
    free(layout->tables);
    *layout = (struct layout){ 0 };
}
