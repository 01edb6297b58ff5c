#include "harness/store/database.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x50434B54, /* "PCKT" */
    CHECKPOINT_PAGES = 1000,
    LOCK_POLL_MS = 2,
    LOCK_PATIENCE_MS = 600000, /* long, since giving up loses trials that were paid for */
    INTERRUPTED_LOCK_PATIENCE_MS = 5000,
};

extern const char store_schema_1[], store_schema_2[], store_schema_3[], store_schema_4[], store_schema_5[];
extern const char store_schema_whole[];

static const char *const migrations[] = { store_schema_1, store_schema_2, store_schema_3, store_schema_4,
                                          store_schema_5 };
const struct schema current_schema = { migrations, COUNT_OF(migrations), store_schema_whole };

static void database_drop(sqlite3 **database)
{
    sqlite3_close(*database);
}

/* When a commit fails, only the log's file remembers why. */
static int last_errno(sqlite3 *database)
{
    int code = sqlite3_system_errno(database);
    sqlite3_file *log = NULL;
    if (code == 0 && sqlite3_file_control(database, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log) == SQLITE_OK &&
        log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &code);
    return code;
}

void database_describe(sqlite3 *database, struct error *err)
{
    int status = sqlite3_errcode(database) & 0xFF;
    const char *message = sqlite3_errmsg(database);
    if (status == SQLITE_NOTADB)
        error_describe(err, EINVAL, "it is not a picket store");
    else if ((status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && (errno = last_errno(database)) != 0)
        error_describe_errno(err, "%s", message);
    else
        error_describe(err, status == SQLITE_FULL ? ENOSPC : EIO, "%s", message);
}

int database_run(sqlite3 *database, const char *sql, struct error *err)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : database_error(database, err);
}

/* SQLite's own handler backs off to 100 ms, which lets one busy run starve another. */
static int wait_for_lock(void *unused, int waits)
{
    (void)unused;
    clock_sleep_ms(LOCK_POLL_MS);
    return waits * LOCK_POLL_MS < (interrupt_requested() ? INTERRUPTED_LOCK_PATIENCE_MS : LOCK_PATIENCE_MS);
}

/* `*out` is to be closed even after a failure. */
static int connect_to(const char *name, sqlite3 **out, struct error *err)
{
    /* One thread at a time uses a connection, and its mutex would be taken for every cell that is read. */
    if (sqlite3_open_v2(name, out, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return database_error(*out, err);
    sqlite3_busy_handler(*out, wait_for_lock, NULL);
    return 0;
}

/* Gives an absolute path, which SQLite cannot take for a URI or for ":memory:". */
static int find_file(const char *path, char **out, struct error *err)
{
    scoped(heap) char *file = realpath(path, NULL);
    struct stat status;
    if (!file || stat(file, &status) < 0)
        return error_errno(err, "find it");
    if (!S_ISREG(status.st_mode) || status.st_size == 1) /* SQLite would take one byte for an empty database */
        return error_set(err, EINVAL, "it is %snot a picket store", S_ISDIR(status.st_mode) ? "a folder, " : "");
    *out = MOVE(file);
    return 0;
}

/* The size of the write-ahead log, or -1 without one. */
static off_t log_size(const char *file)
{
    scoped(heap) char *log = must_format("%s-wal", file);
    struct stat status;
    return stat(log, &status) == 0 ? status.st_size : -1;
}

struct marks {
    long application, version, objects;
};

static int take_marks(void *marks, int count, char **cells, char **names)
{
    (void)count, (void)names;
    *(struct marks *)marks =
        (struct marks){ strtol(cells[0], NULL, 10), strtol(cells[1], NULL, 10), strtol(cells[2], NULL, 10) };
    return 0;
}

/* Returns the store's version, which is 0 for an empty database. */
static int read_version(sqlite3 *database, const struct schema *schema, struct error *err)
{
    /* One statement, so that all three are from the same moment. */
    static const char sql[] = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
                              " FROM pragma_application_id, pragma_user_version";
    struct marks marks = { 0 };
    if (sqlite3_exec(database, sql, take_marks, &marks, NULL) != SQLITE_OK)
        return database_error(database, err);
    if (marks.application == 0 && marks.version == 0 && marks.objects == 0)
        return 0;
    if (marks.application != APPLICATION_ID || marks.version < 1)
        return error_set(err, EINVAL, "it is a SQLite database, but not a picket store");
    if (marks.version > schema->version)
        return error_set(err, EINVAL, "it is from a newer picket (store version %ld; this picket knows up to %d)",
                         marks.version, schema->version);
    return (int)marks.version;
}

/* As read_version. Closing a refused file must not fold its log into it. */
static int recognise(sqlite3 *database, const char *file, const struct schema *schema, struct error *err)
{
    int version = read_version(database, schema, err);
    if (version < 0 && log_size(file) > 0)
        sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return version;
}

static int stop_at_first_row(void *unused, int count, char **cells, char **names)
{
    (void)unused, (void)count, (void)cells, (void)names;
    return 1;
}

/* Foreign keys are checked afterwards and not enforced, so that a migration can rebuild a table. */
static int apply_migration(sqlite3 *database, const char *migration, int version, struct error *err)
{
    scoped(heap) char *marks =
        must_format("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, version);
    if (database_run(database, migration, err) < 0 || database_run(database, marks, err) < 0)
        return error_status(err);
    int status = sqlite3_exec(database, "PRAGMA foreign_key_check", stop_at_first_row, NULL, NULL);
    if (status == SQLITE_ABORT)
        return error_set(err, EIO, "it would leave rows that refer to nothing");
    return status == SQLITE_OK ? database_run(database, "COMMIT", err) : database_error(database, err);
}

int database_migrate(sqlite3 *database, const struct schema *schema, struct error *err)
{
    for (;;) {
        /* The version is read under the lock, since another picket may be doing the same. */
        if (database_run(database, "PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE", err) < 0)
            return error_status(err);
        int version = read_version(database, schema, err);
        if (version < 0)
            return version;
        if (version == schema->version)
            return database_run(database, "COMMIT", err);
        const bool at_once = version == 0 && schema->whole;
        const int next = at_once ? schema->version : version + 1;
        if (apply_migration(database, at_once ? schema->whole : schema->migrations[version], next, err) < 0)
            return error_wrap(err, "bring it to version %d", next);
    }
}

/* This needs the file to itself, and SQLite does not always call the busy handler for it. */
static int start_log(sqlite3 *database, struct error *err)
{
    int status = SQLITE_BUSY;
    for (int waits = 0; status == SQLITE_BUSY; waits++) {
        int64_t start = clock_ms();
        status = sqlite3_exec(database, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        waits += (int)((clock_ms() - start) / LOCK_POLL_MS);
        if (status == SQLITE_BUSY && !wait_for_lock(NULL, waits))
            break;
    }
    return status == SQLITE_OK ? 0 : database_error(database, err);
}

/* Before SQLite 3.51.3, a checkpoint that races another run's commit can corrupt the file (its "WAL-reset bug"). So a
 * second connection holds the write lock meanwhile. */
void database_checkpoint(sqlite3 *database)
{
    scoped(database) sqlite3 *guard = NULL;
    if (sqlite3_open_v2(sqlite3_db_filename(database, "main"), &guard, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
        sqlite3_exec(guard, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK)
        sqlite3_wal_checkpoint(database, "main");
}

/* Takes the place of SQLite's automatic checkpoints. */
static int after_commit(void *unused, sqlite3 *database, const char *name, int log_pages)
{
    (void)unused, (void)name;
    if (log_pages >= CHECKPOINT_PAGES)
        database_checkpoint(database);
    return SQLITE_OK;
}

int database_open_to_write(const char *path, const struct schema *schema, sqlite3 **out, struct error *err)
{
    /* SQLite would make it readable by all. It gives the log the same mode as the file. An existing file is never
     * opened here: closing any descriptor for it would drop this process's locks. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno != EEXIST)
        return error_errno(err, "create it");
    fd_drop(&fd);

    scoped(heap) char *file = NULL;
    scoped(database) sqlite3 *database = NULL;
    if (find_file(path, &file, err) < 0 || connect_to(file, &database, err) < 0)
        return error_status(err);
    if (sqlite3_db_readonly(database, "main"))
        return error_set(err, EACCES, "it is read-only");
    sqlite3_wal_hook(database, after_commit, NULL);
    if (recognise(database, file, schema, err) < 0 || start_log(database, err) < 0 ||
        database_migrate(database, schema, err) < 0)
        return error_status(err);
    *out = MOVE(database);
    return 0;
}

/* SQLite reads a store through its log, and makes one if there is none. Where it cannot, or would leave one that
 * blocks the store's owner, it is told that the file does not change: without a log, no run is writing. */
static char *name_for_reading(const char *file)
{
    scoped(heap) char *folder = path_parent(file);
    if (log_size(file) >= 0 || (eaccess(file, W_OK) == 0 && eaccess(folder, W_OK) == 0))
        return must_strdup(file);
    struct buffer uri = { 0 };
    buffer_puts(&uri, "file:");
    for (const char *byte = file; *byte; byte++)
        buffer_printf(&uri, strchr("%?#", *byte) ? "%%%02X" : "%c", *byte);
    buffer_puts(&uri, "?mode=ro&immutable=1");
    return buffer_release(&uri);
}

static int replace_with_copy(sqlite3 **database, struct error *err)
{
    scoped(database) sqlite3 *original = MOVE(*database);
    if (connect_to("", database, err) < 0) /* a temporary file without a name */
        return error_status(err);
    sqlite3_backup *backup = sqlite3_backup_init(*database, "main", original, "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(*database);
    sqlite3_backup_finish(backup);
    return status == SQLITE_DONE ? 0 : error_set(err, EIO, "copy it: %s", sqlite3_errstr(status));
}

int database_open_to_read(const char *path, const struct schema *schema, sqlite3 **out, struct error *err)
{
    scoped(heap) char *file = NULL;
    if (find_file(path, &file, err) < 0)
        return error_status(err);
    scoped(heap) char *name = name_for_reading(file);
    scoped(database) sqlite3 *database = NULL;
    int version = connect_to(name, &database, err) < 0 ? error_status(err) : recognise(database, file, schema, err);
    if (version < 0)
        return version;
    if (version < schema->version &&
        (replace_with_copy(&database, err) < 0 || database_migrate(database, schema, err) < 0))
        return error_status(err);
    /* SQLITE_OPEN_READONLY would leave the log's two files behind. */
    if (database_run(database, "PRAGMA query_only = ON", err) < 0)
        return error_status(err);
    *out = MOVE(database);
    return 0;
}

int database_open_scratch(const struct schema *schema, sqlite3 **out, struct error *err)
{
    scoped(database) sqlite3 *database = NULL;
    if (connect_to("", &database, err) < 0 || database_run(database, "PRAGMA journal_mode = OFF", err) < 0 ||
        database_migrate(database, schema, err) < 0)
        return error_status(err);
    *out = MOVE(database);
    return 0;
}
