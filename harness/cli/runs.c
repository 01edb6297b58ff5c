#include "harness/cli/runs.h"

#include "base/json.h"
#include "harness/store/store.h"
#include "reports/partial.h"

#include <sqlite3.h>

enum reviewing option_reviewing(const struct arguments *arguments)
{
    return option_value(arguments, "ignore-reviews") ? BEFORE_REVIEW : AFTER_REVIEW;
}

void run_names_drop(struct run_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (struct run_names){ 0 };
}

int run_name_check(const char *name, struct error *err)
{
    if (name && (!*name || !text_is_clean(span_of(name))))
        return error_set(err, EINVAL, "--name: a run's name must be text, and cannot be empty");
    if (text_equal(name, LATEST))
        return error_set(err, EINVAL, "--name: '" LATEST "' always means the latest run; choose another name");
    return 0;
}

static void add_name(struct run_names *names, const char *name)
{
    *ARRAY_PUSH(names->items, names->count) = must_strdup(name);
}

static bool has_name(const struct run_names *names, const char *name)
{
    return text_index(name, (const char *const *)names->items, names->count) >= 0;
}

static int add_row(void *names, int count, char **cells, char **columns)
{
    (void)count, (void)columns;
    add_name(names, cells[0]);
    return 0;
}

static int unknown_run(const struct run_names *known, const char *name, struct error *err)
{
    const char *likely = text_suggest(name, (const char *const *)known->items, known->count);
    if (!likely)
        likely = text_suggest(name, (const char *[]){ LATEST }, 1);
    if (likely)
        return error_set(err, ENOENT, "there is no run '%s'; did you mean '%s'?", name, likely);
    return error_set(err, ENOENT, "there is no run '%s'; 'picket list' shows the runs", name);
}

void runs_bind(sqlite3_stmt *query, const struct run_names *runs)
{
    scoped(json) json_t *names = json_texts((const char *const *)runs->items, runs->count);
    struct buffer text = { 0 };
    json_write(&text, names);
    sqlite3_bind_text(query, 1, buffer_release(&text), -1, free);
}

static void tell_of_changed_aliases(sqlite3 *views, const struct run_names *runs)
{
    static const char sql[] = "SELECT model, min(id), max(id) FROM models WHERE run IN (SELECT value FROM json_each(?))"
                              " GROUP BY model, settings HAVING min(id) <> max(id)";
    sqlite3_stmt *row = NULL;
    if (runs->count < 2 || sqlite3_prepare_v2(views, sql, -1, &row, NULL) != SQLITE_OK)
        return;
    runs_bind(row, runs);
    while (sqlite3_step(row) == SQLITE_ROW)
        complain(EXIT_DONE, "warning: '%s' stood for both %s and %s in these runs, so figures would mix them",
                 sqlite3_column_text(row, 0), sqlite3_column_text(row, 1), sqlite3_column_text(row, 2));
    sqlite3_finalize(row);
}

int runs_find(struct sqlite3 *views, struct words operands, struct run_names *out, struct error *err)
{
    scoped(run_names) struct run_names known = { 0 };
    if (sqlite3_exec(views, "SELECT run FROM runs ORDER BY is_baseline, number DESC", add_row, &known, NULL) !=
        SQLITE_OK)
        return error_set(err, EIO, "read the store's runs: %s", sqlite3_errmsg(views));
    if (known.count == 0)
        return error_set(err, ENOENT, "the store has no runs yet; 'picket run' makes one");

    const char *latest = known.items[0];
    scoped(run_names) struct run_names chosen = { 0 };
    if (operands.count == 0)
        add_name(&chosen, latest);
    for (size_t i = 0; i < operands.count; i++) {
        const char *name = operands.items[i];
        if (!has_name(&known, name)) {
            if (!text_equal(name, LATEST))
                return unknown_run(&known, name, err);
            name = latest;
        }
        if (!has_name(&chosen, name))
            add_name(&chosen, name);
    }
    tell_of_changed_aliases(views, &chosen);
    *out = chosen;
    chosen = (struct run_names){ 0 };
    return 0;
}

bool runs_tell_if_partial(const struct selection *runs)
{
    scoped(source) struct source source = source_open(runs);
    scoped(notes) struct notes notes = { 0 };
    partial_describe(&source, &notes);
    for (size_t i = 0; i < notes.count; i++)
        complain(EXIT_DONE, "warning: %s", notes.items[i]);
    return notes.count > 0;
}

int runs_select(struct sqlite3 *views, struct words operands, struct run_names *out, struct error *err)
{
    if (runs_find(views, operands, out, err) < 0)
        return error_status(err);
    runs_tell_if_partial(&(struct selection){ views, (const char *const *)out->items, out->count });
    return 0;
}

enum exit_status runs_print(const struct arguments *arguments, runs_writer *writer)
{
    struct error err;
    enum table_format format = TABLE_TEXT;
    sqlite3 *views = NULL;
    if (option_format(arguments, &format, &err) < 0 || store_open_views(option_store_path(arguments), &views, &err) < 0)
        return complain_of(&err);
    scoped(run_names) struct run_names runs = { 0 };
    int status = runs_select(views, arguments->operands, &runs, &err);
    if (status == 0)
        status =
            writer(arguments, &(struct selection){ views, (const char *const *)runs.items, runs.count }, format, &err);
    sqlite3_close(views);
    return status < 0 ? complain_of(&err) : EXIT_DONE;
}
