/* Usage: flatten_schema OUTPUT MIGRATION...
 * Part of the build. It writes the SQL that makes, in one step, what the migrations make of an empty database. Each
 * ALTER TABLE has SQLite read the whole schema again, so they are too slow a way to a new store. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static _Noreturn void fail(const char *place, const char *cause)
{
    fprintf(stderr, "%s: %s\n", place, cause);
    exit(1);
}

static void migrate(sqlite3 *database, const char *path)
{
    FILE *file = fopen(path, "re");
    char *sql = NULL;
    if (!file || getdelim(&sql, &(size_t){ 0 }, '\0', file) < 0 || fclose(file) != 0)
        fail(path, "cannot read it");
    if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(path, sqlite3_errmsg(database));
    if (sqlite3_total_changes(database) > 0)
        fail(path, "it adds rows, which a new store would lack");
    free(sql);
}

static int write_statement(void *out, int count, char **cells, char **names)
{
    (void)count, (void)names;
    return fprintf(out, "%s;\n", cells[0]) < 0;
}

int main(int argc, char **argv)
{
    static const char statements[] = "SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY rowid";
    sqlite3 *database = NULL;
    if (argc < 3 || sqlite3_open(":memory:", &database) != SQLITE_OK)
        fail("usage", "flatten_schema OUTPUT MIGRATION...");
    for (int i = 2; i < argc; i++)
        migrate(database, argv[i]);
    FILE *out = fopen(argv[1], "we");
    if (!out || sqlite3_exec(database, statements, write_statement, out, NULL) != SQLITE_OK || fclose(out) != 0)
        fail(argv[1], "cannot write it");
    sqlite3_close(database);
    return 0;
}
