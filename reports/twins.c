#include "reports/twins.h"

#include <sqlite3.h>

static sqlite3 *connect_again(sqlite3 *views)
{
    const char *file = sqlite3_db_filename(views, "main");
    sqlite3 *again = NULL;
    int has_moved = 0;
    if (!file || !*file || sqlite3_uri_boolean(file, "immutable", 0))
        return NULL;
    if (sqlite3_open_v2(file, &again, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK &&
        sqlite3_file_control(views, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved) == SQLITE_OK && !has_moved)
        return again;
    sqlite3_close(again);
    return NULL;
}

/* It changes whenever another connection commits, and is -1 on a failure. Within a source, the first read fixes the
 * moment that it sees. */
static long long read_version(sqlite3 *views)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(views, "PRAGMA data_version", -1, &query, NULL);
    long long version = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : -1;
    sqlite3_finalize(query);
    return version;
}

static void close_second(struct twins *twins)
{
    source_drop(&twins->second);
    sqlite3_close(twins->second.views);
    twins->second = (struct source){ 0 };
}

/* The first begins between two looks of the second. If nothing was committed between those, both see the same. */
struct twins twins_open(const struct selection *selection)
{
    struct selection again = { connect_again(selection->views), selection->runs, selection->run_count };
    struct twins twins = { .first = source_open(selection) };
    if (!again.views)
        return twins;
    const long long before = read_version(again.views);
    const bool has_begun = read_version(twins.first.views) >= 0;
    twins.second = source_open(&again);
    if (before < 0 || !has_begun || twins.second.failure.code || read_version(again.views) != before)
        close_second(&twins);
    return twins;
}

void twins_drop(struct twins *twins)
{
    if (twins->second.views)
        close_second(twins);
    source_drop(&twins->first);
}
