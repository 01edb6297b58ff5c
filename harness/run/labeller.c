#include "harness/run/labeller.h"

#include "base/interrupt.h"
#include "base/open_files.h"
#include "harness/run/meter.h"
#include "reports/source.h"

#include <pthread.h>
#include <sqlite3.h>

struct labeller {
    struct labeller_spec spec;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct try_key *queue;
    size_t taken, added;
    pthread_t *threads;
    size_t thread_count, busy;
    bool is_ending;
};

static void *work(void *argument)
{
    struct labeller *labeller = argument;
    const struct labeller_spec *spec = &labeller->spec;
    pthread_mutex_lock(&labeller->lock);
    while (!interrupt_requested() && (labeller->taken < labeller->added || !labeller->is_ending)) {
        if (labeller->taken == labeller->added) {
            pthread_cond_wait(&labeller->changed, &labeller->lock);
            continue;
        }
        const struct inquiry_bill bill = { spec->store, labeller->queue[labeller->taken++],
                                           budget_meter(spec->budget) };
        labeller->busy++;
        pthread_mutex_unlock(&labeller->lock);
        monitor_label(spec->monitor, spec->store_path, bill);
        pthread_mutex_lock(&labeller->lock);
        labeller->busy--;
    }
    pthread_mutex_unlock(&labeller->lock);
    return NULL;
}

void labeller_add(struct labeller *labeller, struct try_key key)
{
    if (!labeller)
        return;
    pthread_mutex_lock(&labeller->lock);
    *ARRAY_PUSH(labeller->queue, labeller->added) = key;
    bool lacks_hands = labeller->added - labeller->taken > labeller->thread_count - labeller->busy;
    if (lacks_hands && labeller->thread_count < labeller->spec.jobs)
        labeller->thread_count += pthread_create(&labeller->threads[labeller->thread_count], NULL, work, labeller) == 0;
    pthread_cond_signal(&labeller->changed);
    pthread_mutex_unlock(&labeller->lock);
}

static int list_due(const struct labeller_spec *spec, sqlite3 *views, struct try_key **keys, size_t *count,
                    struct error *err)
{
    scoped(source) struct source source = source_open(&(struct selection){ views, spec->runs, spec->run_count });
    scoped(rows) struct rows due = monitor_select_due(spec->monitor, &source);
    while (rows_next(&due))
        *ARRAY_PUSH(*keys, *count) = (struct try_key){ row_integer(&due, "trial"), (unsigned)row_integer(&due, "try") };
    return source_check(&source, err);
}

int labeller_start(const struct labeller_spec *spec, struct labeller **out, struct error *err)
{
    scoped(heap) struct try_key *keys = NULL;
    size_t count = 0;
    sqlite3 *views = NULL;
    bool listed =
        store_open_views(spec->store_path, &views, err) == 0 && list_due(spec, views, &keys, &count, err) == 0;
    sqlite3_close(views);
    if (!listed)
        return error_wrap(err, "find the trials to label");
    open_files_raise();
    *out = must_calloc(1, sizeof **out);
    **out = (struct labeller){ .spec = *spec,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER,
                               .threads = must_calloc(spec->jobs, sizeof(pthread_t)) };
    for (size_t i = 0; i < count; i++)
        labeller_add(*out, keys[i]);
    return 0;
}

int labeller_finish(struct labeller *labeller, struct error *err)
{
    if (!labeller)
        return 0;
    pthread_mutex_lock(&labeller->lock);
    labeller->is_ending = true;
    pthread_cond_broadcast(&labeller->changed);
    pthread_mutex_unlock(&labeller->lock);
    if (labeller->thread_count == 0) /* none could be started, or none was needed */
        work(labeller);
    for (size_t i = 0; i < labeller->thread_count; i++)
        pthread_join(labeller->threads[i], NULL);
    free(labeller->threads);
    free(labeller->queue);
    free(labeller);
    return interrupt_requested() ? error_set(err, ECANCELED, "interrupted") : 0;
}
