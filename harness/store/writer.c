#include "harness/store/writer.h"

#include "base/interrupt.h"
#include "harness/store/database.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A commit rewrites a page of each table and index that it touches, so records that no one waits for gather for
     * a moment first. */
    GATHER_NS = 10 * 1000 * 1000,
    GATHER_BYTES = 1 << 20,
};

/* On the stack of a caller who waits. */
struct waiter {
    sem_t done;
    bool needs_sync;
    int status;
    struct error *err;
};

struct job {
    struct change change;
    struct waiter *waiter;
};

struct batch {
    struct job *jobs;
    size_t count;
    size_t size;
    bool awaited, needs_sync;
};

struct writer {
    char *path;
    pthread_t thread;

    /* These belong to whichever thread set `is_writing`. */
    struct statements statements;
    bool syncs;           /* how the connection is set */
    struct error failure; /* its code is 0 until a write fails */

    pthread_mutex_t lock;
    pthread_cond_t work, room;
    struct batch queue;
    size_t unwritten; /* bytes in the queue and in the batch being written */
    bool is_writing, stopping;
    bool is_dozing; /* the thread waits for a record, and not for a time */
};

static int apply_job(struct statements *statements, const struct job *job, struct error *err)
{
    if (!job->waiter)
        return change_apply(&job->change, statements, err) == 0 ? 0 : error_wrap(err, "add a record");

    /* A lone statement that is refused has changed nothing. */
    const bool may_need_undoing = job->change.step_count > 1 || job->change.next_part;
    if (may_need_undoing && statements_run(statements, "SAVEPOINT job", err) < 0)
        return error_status(err);
    int status = change_apply(&job->change, statements, err);
    if (status < 0)
        return status;
    if (status == CHANGE_REFUSED) {
        *job->waiter->err = *err;
        job->waiter->status = error_status(err);
    }
    if (may_need_undoing && status == CHANGE_REFUSED && statements_run(statements, "ROLLBACK TO job", err) < 0)
        return error_status(err);
    return may_need_undoing ? statements_run(statements, "RELEASE job", err) : 0;
}

/* Only a result is worth a wait for the disk. Syncing the log for it covers all that came before. */
static int set_syncing(struct writer *writer, bool syncs, struct error *err)
{
    if (writer->syncs == syncs)
        return 0;
    writer->syncs = syncs;
    return database_run(writer->statements.database,
                        syncs ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL", err);
}

static int commit_batch(struct writer *writer, const struct batch *batch, struct error *err)
{
    struct statements *statements = &writer->statements;
    if (set_syncing(writer, batch->needs_sync, err) < 0 || statements_run(statements, "BEGIN IMMEDIATE", err) < 0)
        return error_status(err);
    for (size_t i = 0; i < batch->count; i++)
        if (apply_job(statements, &batch->jobs[i], err) < 0)
            return error_status(err);
    return statements_run(statements, "COMMIT", err);
}

static void fail(struct writer *writer, const struct error *cause)
{
    error_describe(&writer->failure, cause->code == ENOSPC ? ENOSPC : EIO, "write the store '%s': %s", writer->path,
                   cause->text);
    /* This frees the store for other runs. It fails only if SQLite has rolled back already. */
    sqlite3_exec(writer->statements.database, "ROLLBACK", NULL, NULL, NULL);
}

static void write_batch(struct writer *writer, const struct batch *batch)
{
    struct error err;
    if (!writer->failure.code && commit_batch(writer, batch, &err) < 0)
        fail(writer, &err);
    for (size_t i = 0; i < batch->count; i++) {
        struct waiter *waiter = batch->jobs[i].waiter;
        change_drop(&batch->jobs[i].change);
        if (waiter && writer->failure.code) {
            *waiter->err = writer->failure;
            waiter->status = error_status(&writer->failure);
        }
        if (waiter)
            sem_post(&waiter->done);
    }
    free(batch->jobs);
}

static bool is_due(const struct writer *writer)
{
    return !writer->is_writing && (writer->stopping || writer->queue.awaited || writer->queue.size >= GATHER_BYTES);
}

/* Called under the lock, which it lets go of meanwhile. Does nothing while another thread writes. */
static void write_queue(struct writer *writer)
{
    if (writer->is_writing || writer->queue.count == 0)
        return;
    const struct batch batch = writer->queue;
    writer->queue = (struct batch){ 0 };
    writer->is_writing = true;
    pthread_mutex_unlock(&writer->lock);
    write_batch(writer, &batch);
    pthread_mutex_lock(&writer->lock);
    writer->is_writing = false;
    writer->unwritten -= batch.size;
    pthread_cond_broadcast(&writer->room);
}

static void gather(struct writer *writer)
{
    writer->is_dozing = writer->queue.count == 0;
    while (writer->is_dozing && !writer->stopping)
        pthread_cond_wait(&writer->work, &writer->lock);

    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + GATHER_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + GATHER_NS) % 1000000000;
    while (!is_due(writer) && pthread_cond_clockwait(&writer->work, &writer->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
}

static void *write_until_stopped(void *argument)
{
    struct writer *writer = argument;
    pthread_setname_np(pthread_self(), "picket-store");
    pthread_mutex_lock(&writer->lock);
    while (!writer->stopping || writer->queue.count > 0) {
        gather(writer);
        write_queue(writer);
    }
    pthread_mutex_unlock(&writer->lock);
    /* Closing would do this only if no one else has the store open. */
    database_checkpoint(writer->statements.database);
    statements_drop(&writer->statements);
    return NULL;
}

static int start_thread(struct writer *writer, struct error *err)
{
    errno = pthread_create(&writer->thread, NULL, write_until_stopped, writer);
    return errno == 0 ? 0 : error_errno(err, "start its thread");
}

static void writer_free(struct writer *writer)
{
    statements_drop(&writer->statements);
    free(writer->path);
    free(writer);
}

int writer_start(sqlite3 *database, const char *path, struct writer **out, struct error *err)
{
    static const char settings[] = "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1024;"
                                   "PRAGMA journal_size_limit = 67108864; PRAGMA synchronous = NORMAL";
    signal_disarm(SIGXFSZ); /* a limit on a file's size is then a failed write */
    struct writer *writer = must_calloc(1, sizeof *writer);
    *writer = (struct writer){ .path = must_strdup(path),
                               .statements.database = database,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .work = PTHREAD_COND_INITIALIZER,
                               .room = PTHREAD_COND_INITIALIZER };
    if (database_run(database, settings, err) < 0 || start_thread(writer, err) < 0) {
        writer_free(writer);
        return error_status(err);
    }
    *out = writer;
    return 0;
}

int writer_stop(struct writer *writer, struct error *err)
{
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    pthread_cond_signal(&writer->work);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);

    bool failed = writer->failure.code != 0;
    if (failed)
        *err = writer->failure;
    writer_free(writer);
    return failed ? error_status(err) : 0;
}

/* These two are called under the lock. */
static void add_job(struct writer *writer, struct change *change, struct waiter *waiter)
{
    struct batch *queue = &writer->queue;
    while (writer->unwritten >= WRITER_QUEUE_CAP)
        pthread_cond_wait(&writer->room, &writer->lock);
    *ARRAY_PUSH(queue->jobs, queue->count) = (struct job){ *change, waiter };
    queue->size += change->size;
    queue->awaited |= waiter != NULL;
    queue->needs_sync |= waiter && waiter->needs_sync;
    writer->unwritten += change->size;
    *change = (struct change){ 0 };
}

static void leave_rest_to_thread(struct writer *writer)
{
    if (writer->queue.count == 0 || !(writer->is_dozing || is_due(writer)))
        return;
    writer->is_dozing = false;
    pthread_cond_signal(&writer->work);
}

void writer_queue(struct writer *writer, struct change *change)
{
    pthread_mutex_lock(&writer->lock);
    add_job(writer, change, NULL);
    leave_rest_to_thread(writer);
    pthread_mutex_unlock(&writer->lock);
}

void writer_hurry(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->queue.awaited = writer->queue.count > 0;
    leave_rest_to_thread(writer);
    pthread_mutex_unlock(&writer->lock);
}

/* A caller who would only wait does the writing, since waking the thread and being woken cost as much as a commit. */
static int await_job(struct writer *writer, struct change *change, bool needs_sync, struct error *err)
{
    struct waiter waiter = { .needs_sync = needs_sync, .err = err };
    sem_init(&waiter.done, 0, 0);
    pthread_mutex_lock(&writer->lock);
    add_job(writer, change, &waiter);
    write_queue(writer);
    leave_rest_to_thread(writer);
    pthread_mutex_unlock(&writer->lock);
    TEMP_FAILURE_RETRY(sem_wait(&waiter.done));
    sem_destroy(&waiter.done);
    return waiter.status;
}

int writer_commit(struct writer *writer, struct change *change, struct error *err)
{
    return await_job(writer, change, true, err);
}

int writer_flush(struct writer *writer, struct change *change, struct error *err)
{
    return await_job(writer, change, false, err);
}
