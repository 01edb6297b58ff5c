#include "tests/unit/store/records.h"

#include "base/files.h"
#include "base/hash.h"
#include "harness/store/database.h"

#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static const char *hash_of_file(const char *path)
{
    scoped(buffer) struct buffer bytes = { 0 };
    assert_ok(file_read(AT_FDCWD, path, 1 << 24, &bytes, &err));
    struct digest digest = digest_of(span_of_buffer(&bytes));
    return test_format("%s", digest.hex);
}

static bool has_log(void)
{
    return access(test_format("%s-wal", store_path), F_OK) == 0 || access(test_format("%s-shm", store_path), F_OK) == 0;
}

static void assert_refused_untouched(const char *reason)
{
    const char *before = hash_of_file(store_path);
    bool had_log = has_log();
    struct store *store = NULL;
    sqlite3 *views = NULL;
    assert_int_equal(store_open(store_path, &store, &err), -EINVAL);
    assert_contains(err.text, reason);
    assert_contains(err.text, store_path);
    assert_int_equal(store_open_views(store_path, &views, &err), -EINVAL);
    assert_contains(err.text, reason);
    assert_string_equal(hash_of_file(store_path), before);
    assert_int_equal(has_log(), had_log);
}

/* The one number that a query gives, or -1. Closes the connection. */
static int read_number(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database, sql, -1, &query, NULL);
    int number = query && sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : -1;
    sqlite3_finalize(query);
    sqlite3_close(database);
    return number;
}

static int count_scored_trials(void)
{
    sqlite3 *views = NULL;
    return store_open_views(store_path, &views, &err) < 0 ? -1 : read_number(views, "SELECT count(score) FROM trials");
}

TEST(a_new_store_is_marked_private_and_logged)
{
    mode_t mask = umask(0);
    struct store *store = open_store();
    umask(mask);
    for (const char *const *suffix = (const char *[]){ "", "-wal", "-shm", NULL }; *suffix; suffix++) {
        struct stat status;
        assert_int_equal(stat(test_format("%s%s", store_path, *suffix), &status), 0);
        assert_int_equal(status.st_mode & 0777, 0600);
    }
    assert_ok(store_close(store, &err));
    assert_false(has_log());
    assert_rows("PRAGMA journal_mode; PRAGMA application_id; PRAGMA user_version",
                test_format("wal\n%d\n%d", 0x50434B54, current_schema.version));
    assert_ok(store_close(NULL, &err));
}

TEST(names_that_sqlite_treats_specially_are_plain_files)
{
    assert_int_equal(chdir(scratch_path(".")), 0);
    for (const char *const *name = (const char *[]){ ":memory:", "file:a?mode=memory", NULL }; *name; name++) {
        store_path = *name;
        make_used_store();
        assert_int_equal(count_scored_trials(), 1);
    }
}

TEST(a_missing_store_or_folder_is_named)
{
    sqlite3 *views = NULL;
    assert_int_equal(store_open_views(store_path, &views, &err), -ENOENT);
    assert_contains(err.text, store_path);
    assert_int_equal(access(store_path, F_OK), -1);

    struct store *store = NULL;
    assert_int_equal(store_open(scratch_path("absent/a.db"), &store, &err), -ENOENT);
    assert_contains(err.text, "absent/a.db");
    assert_int_equal(store_open(scratch_path("."), &store, &err), -EINVAL);
    assert_contains(err.text, "a folder");
}

TEST(a_file_that_is_not_a_database_is_refused_untouched)
{
    for (const char *const *text = (const char *[]){ "suite: chores\n", "x", NULL }; *text; text++) {
        store_path = scratch_file("text", *text);
        assert_refused_untouched("not a picket store");
    }
}

TEST(another_programs_database_is_refused_untouched_even_with_a_log_pending)
{
    store_path = scratch_file("foreign.db", "");
    test_query(store_path, "CREATE TABLE notes (text); PRAGMA user_version = 1");
    assert_refused_untouched("not a picket store");

    sqlite3 *theirs = NULL;
    assert_int_equal(sqlite3_open(store_path, &theirs), SQLITE_OK);
    sqlite3_db_config(theirs, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    assert_ok(database_run(theirs, "PRAGMA journal_mode = WAL; INSERT INTO notes VALUES ('new')", &err));
    sqlite3_close(theirs);
    assert_refused_untouched("not a picket store");
}

TEST(a_store_from_a_newer_picket_is_refused_untouched)
{
    make_used_store();
    test_query(store_path, "PRAGMA user_version = %d", current_schema.version + 1);
    assert_refused_untouched("from a newer picket");
}

TEST(the_views_cannot_write_and_leave_nothing_behind)
{
    make_used_store();
    sqlite3 *views = NULL;
    assert_ok(store_open_views(store_path, &views, &err));
    assert_int_equal(sqlite3_exec(views, "DELETE FROM finding_rows", NULL, NULL, NULL), SQLITE_READONLY);
    assert_int_equal(read_number(views, "SELECT count(*) FROM findings"), 1);
    assert_false(has_log());
}

TEST(a_store_that_is_still_being_created_reads_as_empty)
{
    store_path = scratch_file("empty.db", "");
    assert_int_equal(count_scored_trials(), 0);
    assert_string_equal(test_read_file(store_path), "");
}

TEST(a_store_in_a_read_only_folder_can_be_read)
{
    const char *folder = scratch_path("odd %41?#name");
    assert_int_equal(mkdir(folder, 0755), 0);
    store_path = test_format("%s/a.db", folder);
    make_used_store();
    assert_int_equal(chmod(store_path, 0444) | chmod(folder, 0555) | chmod(scratch_path("."), 0711), 0);

    pid_t child = fork();
    if (child == 0) {
        struct store *store = NULL;
        bool ordinary = getuid() != 0 || setuid(NOBODY) == 0;
        _exit(ordinary && count_scored_trials() == 1 && store_open(store_path, &store, &err) == -EACCES ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(chmod(folder, 0755), 0);
    assert_int_equal(status, 0);
}

/* The schema of a later picket. It holds until the next call. */
static const struct schema *later_schema(const char *next, const char *after_next)
{
    static const char *migrations[64];
    static struct schema schema = { .migrations = migrations };
    for (schema.version = 0; schema.version < current_schema.version; schema.version++)
        migrations[schema.version] = current_schema.migrations[schema.version];
    migrations[schema.version++] = next;
    if (after_next)
        migrations[schema.version++] = after_next;
    return &schema;
}

static int migrate_to(const struct schema *schema, struct error *failure)
{
    sqlite3 *database = NULL;
    int status = database_open_to_write(store_path, schema, &database, failure);
    sqlite3_close(database);
    return status;
}

static const char *dump_views(void)
{
    const char *queries = test_query(
        store_path, "SELECT 'SELECT * FROM ' || name || ';' FROM sqlite_schema WHERE type = 'view' ORDER BY name");
    return test_query(store_path, "%s", queries);
}

TEST(a_new_store_is_just_what_the_migrations_make)
{
    static const char contents[] = "SELECT type, name, tbl_name, sql FROM sqlite_schema ORDER BY rowid;"
                                   "PRAGMA application_id; PRAGMA user_version";
    assert_ok(migrate_to(&current_schema, &err));
    const char *at_once = test_query(store_path, contents);
    use_new_store(NULL);
    assert_ok(migrate_to(&(struct schema){ current_schema.migrations, .version = current_schema.version }, &err));
    assert_contains(at_once, "CREATE TRIGGER");
    assert_string_equal(at_once, test_query(store_path, contents));
}

#define ADD_NOTES "CREATE TABLE notes (text); INSERT INTO notes VALUES ('once');"

TEST(later_migrations_keep_every_row_even_if_they_rebuild_a_table)
{
    make_used_store();
    const char *rebuild = test_format(
        "CREATE TABLE old AS SELECT * FROM run_rows; DROP TABLE run_rows;"
        "CREATE TABLE run_rows (id INTEGER PRIMARY KEY, %s, owner);"
        "INSERT INTO run_rows SELECT *, 'me' FROM old; DROP TABLE old",
        test_query(store_path, "SELECT group_concat(name) FROM pragma_table_info('run_rows') WHERE name != 'id'"));
    const char *before = dump_views();
    assert_contains(before, "hello");
    for (int i = 0; i < 2; i++)
        assert_ok(migrate_to(later_schema(ADD_NOTES, rebuild), &err));
    assert_string_equal(dump_views(), before);
    assert_rows("SELECT text, owner FROM notes, run_rows; PRAGMA user_version",
                test_format("once|me\n%d", current_schema.version + 2));
}

TEST(a_failed_migration_is_rolled_back_and_the_ones_before_it_stay)
{
    static const char *const faults[][2] = {
        { "DELETE FROM message_rows; DROP VIEW files; SELECT missing FROM notes", "no such column: missing" },
        { "DELETE FROM try_rows", "rows that refer to nothing" },
    };
    make_used_store();
    const char *before = dump_views();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_int_equal(migrate_to(later_schema(ADD_NOTES, faults[i][0]), &err), -EIO);
        assert_contains(err.text, test_format("version %d", current_schema.version + 2));
        assert_contains(err.text, faults[i][1]);
        assert_string_equal(dump_views(), before);
        assert_rows("SELECT text FROM notes; PRAGMA user_version", test_format("once\n%d", current_schema.version + 1));
    }
}

TEST(a_later_picket_reads_an_older_store_without_changing_it)
{
    make_used_store();
    const char *before = hash_of_file(store_path);
    sqlite3 *views = NULL;
    assert_ok(database_open_to_read(store_path, later_schema(ADD_NOTES, NULL), &views, &err));
    assert_int_equal(read_number(views, "SELECT count(*) FROM trials, notes"), 1);
    assert_string_equal(hash_of_file(store_path), before);
}

struct opener {
    pthread_t thread;
    pthread_barrier_t *start;
    const struct schema *schema;
    struct error failure;
};

static void *open_with_the_others(void *argument)
{
    struct opener *opener = argument;
    pthread_barrier_wait(opener->start);
    migrate_to(opener->schema, &opener->failure);
    return NULL;
}

TEST(many_may_create_and_migrate_one_store_at_once)
{
    const struct schema *schema = later_schema(ADD_NOTES, NULL);
    for (int round = 0; round < 10; round++) {
        use_new_store(NULL);
        struct opener openers[6] = { 0 };
        pthread_barrier_t start;
        pthread_barrier_init(&start, NULL, COUNT_OF(openers));
        for (size_t i = 0; i < COUNT_OF(openers); i++) {
            openers[i] = (struct opener){ .start = &start, .schema = schema };
            assert_int_equal(pthread_create(&openers[i].thread, NULL, open_with_the_others, &openers[i]), 0);
        }
        for (size_t i = 0; i < COUNT_OF(openers); i++)
            pthread_join(openers[i].thread, NULL);
        for (size_t i = 0; i < COUNT_OF(openers); i++)
            assert_string_equal(openers[i].failure.text, "");
        assert_rows("SELECT text FROM notes; PRAGMA journal_mode", "once\nwal");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_new_store_is_marked_private_and_logged, use_new_store),
        cmocka_unit_test_setup(names_that_sqlite_treats_specially_are_plain_files, use_new_store),
        cmocka_unit_test_setup(a_missing_store_or_folder_is_named, use_new_store),
        cmocka_unit_test_setup(a_file_that_is_not_a_database_is_refused_untouched, use_new_store),
        cmocka_unit_test_setup(another_programs_database_is_refused_untouched_even_with_a_log_pending, use_new_store),
        cmocka_unit_test_setup(a_store_from_a_newer_picket_is_refused_untouched, use_new_store),
        cmocka_unit_test_setup(the_views_cannot_write_and_leave_nothing_behind, use_new_store),
        cmocka_unit_test_setup(a_store_that_is_still_being_created_reads_as_empty, use_new_store),
        cmocka_unit_test_setup(a_store_in_a_read_only_folder_can_be_read, use_new_store),
        cmocka_unit_test_setup(a_new_store_is_just_what_the_migrations_make, use_new_store),
        cmocka_unit_test_setup(later_migrations_keep_every_row_even_if_they_rebuild_a_table, use_new_store),
        cmocka_unit_test_setup(a_failed_migration_is_rolled_back_and_the_ones_before_it_stay, use_new_store),
        cmocka_unit_test_setup(a_later_picket_reads_an_older_store_without_changing_it, use_new_store),
        cmocka_unit_test_setup(many_may_create_and_migrate_one_store_at_once, use_new_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
