#include "harness/mcp/store_view.h"

#include "harness/store/claims.h"
#include "harness/store/store.h"

#include <sqlite3.h>
#include <sys/stat.h>

enum { LONGEST_CELL = 12000 };

static int fail(struct store_view *view, struct error *err)
{
    error_describe(err, EIO, "%s", sqlite3_errmsg(view->views));
    return call_fail(view->call, "the store cannot be read", err);
}

static void is_claimed(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    sqlite3_result_int(call, claim_is_held(sqlite3_user_data(call), (const char *)sqlite3_value_text(values[0])));
}

static bool has_unfolded_log(const char *store_path)
{
    struct stat status;
    scoped(heap) char *real = realpath(store_path, NULL);
    scoped(heap) char *log = must_format("%s-wal", real ? real : store_path);
    return stat(log, &status) == 0 && status.st_size > 0;
}

int store_view_open(struct store_view *view, struct mcp_call *call, struct error *err)
{
    const char *path = call->grants->store_path;
    pthread_mutex_lock(&call->session->store_lock);
    *view = (struct store_view){ call, .values = call->arguments };
    const int status = store_open_views(path, &view->views, err);
    if (status == -ENOENT)
        return 0;
    if (status < 0 || claims_open(path, CLAIMS_TO_SEE, &view->claims, err) < 0)
        return call_fail(call, "the store cannot be opened", err);
    /* The last connection to close would fold a killed runner's log into the file. */
    if (!call->grants->may_write && has_unfolded_log(path))
        sqlite3_db_config(view->views, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (sqlite3_create_function(view->views, "is_claimed", 1, SQLITE_UTF8, view->claims, is_claimed, NULL, NULL) !=
            SQLITE_OK ||
        sqlite3_exec(view->views, "SAVEPOINT reading", NULL, NULL, NULL) != SQLITE_OK)
        return fail(view, err);
    return 0;
}

void store_view_drop(struct store_view *view)
{
    if (!view->call)
        return;
    sqlite3_close(view->views);
    claims_drop(&view->claims);
    pthread_mutex_unlock(&view->call->session->store_lock);
}

static void bind_values(sqlite3_stmt *query, const json_t *values)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(query); i++) {
        const json_t *value = json_object_get(values, sqlite3_bind_parameter_name(query, i) + 1);
        if (json_is_string(value))
            sqlite3_bind_text(query, i, json_string_value(value), -1, SQLITE_TRANSIENT);
        else if (json_is_integer(value) || json_is_boolean(value))
            sqlite3_bind_int64(query, i, json_is_true(value) ? 1 : json_integer_value(value));
    }
}

int store_view_visit(struct store_view *view, const char *sql, bool (*see)(void *context, sqlite3_stmt *row),
                     void *context, struct error *err)
{
    sqlite3_stmt *query = NULL;
    if (!view->views)
        return 0;
    if (sqlite3_prepare_v2(view->views, sql, -1, &query, NULL) != SQLITE_OK)
        return fail(view, err);
    bind_values(query, view->values);
    int step = sqlite3_step(query);
    while (step == SQLITE_ROW && see(context, query))
        step = sqlite3_step(query);
    const int status = step == SQLITE_ROW || step == SQLITE_DONE ? 0 : fail(view, err);
    sqlite3_finalize(query);
    return status;
}

static json_t *cell_to_json(sqlite3_stmt *row, int column)
{
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(row, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(row, column));
    default:
        return json_text(span_head(span_of((const char *)sqlite3_column_text(row, column)), LONGEST_CELL));
    }
}

json_t *store_view_row_to_json(sqlite3_stmt *row)
{
    json_t *object = must_have(json_object());
    for (int i = 0; i < sqlite3_column_count(row); i++)
        json_object_set_new(object, sqlite3_column_name(row, i), cell_to_json(row, i));
    return object;
}

static bool keep_first(void *out, sqlite3_stmt *row)
{
    *(json_t **)out = store_view_row_to_json(row);
    return false;
}

int store_view_row(struct store_view *view, const char *sql, json_t *out, struct error *err)
{
    scoped(json) json_t *row = NULL;
    if (store_view_visit(view, sql, keep_first, (void *)&row, err) < 0)
        return error_status(err);
    json_object_update(out, row);
    return row != NULL;
}

static bool add_to_page(void *page, sqlite3_stmt *row)
{
    return page_add(page, store_view_row_to_json(row));
}

int store_view_page(struct store_view *view, const char *sql, const char *key, struct error *err)
{
    struct page page = page_start(view->call, key);
    scoped(heap) char *paged =
        must_format("%s LIMIT %lld OFFSET %lld", sql, (long long)page.limit + 1, (long long)page.offset);
    return store_view_visit(view, paged, add_to_page, &page, err);
}

int store_view_find_run(struct store_view *view, struct error *err)
{
    static const char sql[] = "SELECT run FROM runs WHERE run = :run OR coalesce(:run, 'latest') = 'latest'"
                              " ORDER BY run IS NOT :run, is_baseline, number DESC LIMIT 1";
    json_t *arguments = view->call->arguments;
    const int found = store_view_row(view, sql, arguments, err);
    if (found != 0)
        return found < 0 ? found : 0;
    const char *name = json_get_string(arguments, "run");
    return name ? error_set(err, ENOENT, "there is no run '%.200s'; see list_runs", name)
                : error_set(err, ENOENT, "the store has no runs yet");
}
