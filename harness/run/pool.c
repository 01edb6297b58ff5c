#include "harness/run/pool.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "base/open_files.h"

#include <pthread.h>
#include <stdatomic.h>

struct pool {
    size_t count;
    pool_job *job;
    void *context;
    atomic_size_t next;
    atomic_bool failed;
    struct error *failure;
};

static void fail(struct pool *pool, const struct error *err)
{
    if (!atomic_exchange(&pool->failed, true))
        *pool->failure = *err;
}

static bool may_go_on(const struct pool *pool)
{
    return !pool->failed && !interrupt_requested();
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    struct error err;
    for (size_t index; may_go_on(pool) && (index = pool->next++) < pool->count;) {
        int status = POOL_AGAIN;
        while (status == POOL_AGAIN && may_go_on(pool))
            status = pool->job(pool->context, index, &err);
        if (status < 0)
            fail(pool, &err);
    }
    return NULL;
}

int pool_run(size_t count, size_t threads, pool_job *job, void *context, struct error *err)
{
    struct pool pool = { .count = count, .job = job, .context = context, .failure = err };
    scoped(heap) pthread_t *workers = must_calloc(threads, sizeof *workers);
    size_t started = 0;
    open_files_raise();
    for (; started < threads && started < count; started++) {
        errno = pthread_create(&workers[started], NULL, work, &pool);
        if (errno != 0) {
            struct error failure;
            error_describe_errno(&failure, "start thread %zu of %zu", started + 1, threads);
            fail(&pool, &failure);
            break;
        }
    }
    while (started > 0)
        pthread_join(workers[--started], NULL);
    if (pool.failed)
        return error_status(err);
    return interrupt_requested() ? error_set(err, ECANCELED, "interrupted") : 0;
}
